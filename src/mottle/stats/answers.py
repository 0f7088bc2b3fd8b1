"""Reading one column of answers as yes/no, or as categories."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mottle.words import NO, TICKS, YES

_NO_ANSWER = {"", "?", "na", "n/a", "nan", "unknown", "don't know", "no answer", "missing"}
_LETTER_PAIRS = ({"y", "n"}, {"t", "f"}, {"x"})
_MISSING_CODES = {"-9", "-99", "-999", "9", "77", "88", "98", "99", "999"}
_MOST_STRAYS = 0.05  # of the answers; more than this is a third category


class Answers(NamedTuple):
    """`codes` index `levels`, and are -1 where there is no answer."""

    codes: NDArray[np.intp]
    levels: list[Any]
    yes_no: bool = False  # then the codes are 0 for no and 1 for yes
    strays: tuple[Any, ...] = ()  # values among the answers that were taken for missing


def read_categories(column: Any) -> Answers:
    """Any values as categories, in sorted order."""
    values = column if isinstance(column, pd.Series) else pd.Series(column)
    codes, levels = _factorized(values)
    shown = [int(v) if isinstance(v, float) and v.is_integer() else v for v in levels]
    keys = [(0, v, "") if isinstance(v, int | float) else (1, 0, str(v)) for v in shown]
    order = sorted(range(len(shown)), key=keys.__getitem__)
    return Answers(np.append(np.argsort(order), -1)[codes], [shown[k] for k in order])


def _factorized(values: pd.Series) -> tuple[NDArray[np.intp], list[Any]]:
    if isinstance(array := values.array, pd.Categorical):
        used = (
            np.bincount(array.codes.astype(np.intp) + 1, minlength=len(array.categories) + 1)[1:]
            > 0
        )
        codes = np.append(np.cumsum(used) - 1, -1)[array.codes]
        return codes, list(compress(array.categories.tolist(), used))
    try:
        codes, levels = array.factorize()
    except TypeError:  # cells that hold lists
        codes, levels = values.map(str).array.factorize()
    return codes, levels.tolist()


def read_answers(column: Any) -> Answers:
    codes, levels, *_ = read_categories(column)
    words = [str(level).strip().casefold() for level in levels]
    # A dash is no beside a plus, and a blank otherwise.
    blank = _NO_ANSWER if "+" in words else _NO_ANSWER | {"-"}
    said = set(words) - blank
    strays = _strays(said, words, np.bincount(codes[codes >= 0], minlength=len(words)))
    said -= strays
    kept = [word in said for word in words]
    odd = tuple(level for level, word in zip(levels, words, strict=True) if word in strays)
    letters = {word for word in said if len(word) == 1 and word.isalpha()}
    if not (said <= YES | NO and any(letters <= pair for pair in _LETTER_PAIRS)):
        places = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return Answers(
            places[codes], [v for v, k in zip(levels, kept, strict=True) if k], False, odd
        )
    meanings = [int(word in YES) if word in said else -1 for word in words]
    ticked = bool(said) and said <= TICKS  # so a blank is the only way to say no
    return Answers(
        np.array([*meanings, -1]).clip(0 if ticked else -1)[codes], ["no", "yes"], True, odd
    )


def _strays(said: set[str], words: list[str], counts: NDArray[np.intp]) -> set[str]:
    """Codes for a missing answer, or a few typing slips, in an otherwise two-valued column."""
    if said - _MISSING_CODES in ({"0", "1"}, {"1", "2"}):
        return said & _MISSING_CODES
    others = said - YES - NO if said & YES and said & NO else set()
    share = counts[[word in others for word in words]].sum() / max(int(counts.sum()), 1)
    return others if share <= _MOST_STRAYS and not any(map(str.isdigit, others)) else set()
