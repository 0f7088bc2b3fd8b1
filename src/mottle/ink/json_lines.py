"""Inks as JSON: a line each, or one file each as in hanzi-writer-data."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mottle.errors import MottleError
from mottle.ink.strokes import Ink, Label, Sample, checked_example, fields_of
from mottle.io.atomic import replacing

_NEXT = re.compile(r"[^\s,\ufeff\x1a]")  # files that were joined keep their byte-order marks
_BASELINE = 900  # hanzi-writer-data measures y upwards from here
_FORM = '{"label": "十", "strokes": [[[x, y], ...], ...]}'


def _text(content: bytes, name: str) -> str:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeError as error:
        raise MottleError(f"{name} is not JSON Lines or InkML in UTF-8; save it so.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def json_samples(content: bytes, name: str) -> Iterator[Sample]:
    """The values may also be spread over lines, or gathered in one list."""
    text = _text(content, name)
    decoder, line, counted, end = json.JSONDecoder(), 1, 0, 0
    while found := _NEXT.search(text, end):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        origin = f"{name}, line {line}"
        try:
            value, end = decoder.raw_decode(text, counted)
        except (ValueError, RecursionError) as error:
            cause = f" ({error.msg})" if isinstance(error, json.JSONDecodeError) else ""
            raise MottleError(f"{origin} is not whole JSON{cause}; write it as {_FORM}.") from error
        if isinstance(value, list) and value and _is_record(value[0]):
            for number, record in enumerate(value, 1):
                yield _sample(record, name, f"{origin}, item {number}")
        else:
            yield _sample(value, name, origin)


def _is_record(value: Any) -> bool:
    """And not the first stroke of a bare ink."""
    if not isinstance(value, dict):
        return False
    return "strokes" in (fields := fields_of(value)) or fields.keys().isdisjoint({"points", "x"})


def _sample(record: Any, name: str, origin: str) -> Sample:
    if isinstance(record, list):
        return Sample.of(None, record, origin)
    fields = fields_of(record) if isinstance(record, dict) else {}
    if "medians" in fields:
        sample = Sample.of(fields.get("character", Path(name).stem), fields["medians"], origin)
        for stroke in sample.strokes:
            stroke[:, 1] = _BASELINE - stroke[:, 1]
        return sample
    if "strokes" not in fields:
        raise MottleError(f'{origin} has no "strokes"; write it as {_FORM}.')
    return Sample.of(fields.get("label"), fields["strokes"], origin)


def is_blank(path: Path) -> bool:
    """Whether it is absent, or all its lines were deleted."""
    try:
        return not _NEXT.search(_text(path.read_bytes(), str(path)))
    except FileNotFoundError:
        return True
    except OSError:
        return False  # reading it will say why


def append_sample(path: Path, label: Label, ink: Ink) -> None:
    """Add a line. The file stays as it was until the longer one is whole."""
    label, strokes = checked_example(label, ink)
    record = {"label": label, "strokes": [stroke.tolist() for stroke in strokes]}
    with replacing(path) as file:
        earlier = "" if is_blank(path) else _text(path.read_bytes(), str(path))
        lines = f"{earlier.rstrip()}\n{json.dumps(record, ensure_ascii=False)}\n"
        file.write(lines.lstrip().encode())
