"""What all reports share: one file, nothing fetched, and users' text only ever as text."""

import base64
import io
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import jinja2
import matplotlib
from matplotlib.figure import Figure

from mottle.io.atomic import check_page_name, replacing
from mottle.io.reading import FilePath

# Names are not mathematics, and stay text so that the browser finds a font for any script.
PLOT_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mottle",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("mottle.report"), autoescape=True, undefined=jinja2.StrictUndefined
)


class Section(NamedTuple):
    title: str
    note: str
    figure: Figure | None = None
    rows: Sequence[Sequence[str]] = ()  # the first is the header
    text: str = ""


def picture_address(figure: Figure) -> str:
    """For an `img`, inside which an SVG can run nothing."""
    svg = io.BytesIO()
    save_figure(figure, svg, "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def save_figure(figure: Figure, file: BinaryIO, kind: str) -> None:
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with matplotlib.rc_context(PLOT_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=kind, dpi=160, bbox_inches="tight", metadata=undated)


def short_label(name: object, most: int = 30) -> str:
    text = "".join(c if c.isprintable() else " " for c in str(name))
    return text if len(text) <= most else text[: most - 1] + "…"


def write_sections(
    path: FilePath, title: str, verdict: str, notes: Iterable[str], sections: Iterable[Section]
) -> None:
    content = {"title": title, "verdict": verdict, "notes": notes, "sections": sections}
    write_page(path, "sections.html", address=picture_address, **content)


def write_page(path: FilePath, template: str, **content: Any) -> None:
    check_page_name(path)
    page = _TEMPLATES.get_template(template).render(content)
    with replacing(Path(path)) as file:
        file.write(page.encode(errors="replace"))
