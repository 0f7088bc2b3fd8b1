"""The options that the commands on tables share."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from mottle.errors import MottleError
from mottle.io.atomic import check_page_name


def _columns(purpose: str) -> Any:
    return Option(metavar="COLUMNS", help=f"{purpose} Repeat it, or list them with commas.")


File = Annotated[Path, Argument(metavar="FILE", help="A CSV, TSV, Excel or Parquet table.")]
Sheet = Annotated[str | None, Option(help="Which sheet of a workbook.")]
Decimal = Annotated[Literal[".", ","] | None, Option(help="The decimal mark, if it is unclear.")]


def _page(path: Path | None) -> Path | None:
    if path:
        check_page_name(path)
    return path


Report = Annotated[
    Path | None, Option(metavar="HTML", help="Write a page with plots.", callback=_page)
]
Output = Annotated[Path | None, Option("--output", "-o", metavar="CSV", help="Write the table.")]
Seed = Annotated[int, Option(help="The same input and seed give the same result.")]
Target = Annotated[str, Option(metavar="COLUMN", help="The column to predict.")]
Columns = Annotated[list[str] | None, _columns("Use only these columns.")]
Drop = Annotated[list[str] | None, _columns("Leave columns out.")]
Keep = Annotated[list[str] | None, _columns("Use columns that look like identifiers.")]
Categorical = Annotated[list[str] | None, _columns("Take numbers as codes for categories.")]
Task = Annotated[
    Literal["classes", "numbers"] | None,
    Option(help="What the target holds. Told from its values if not given."),
]
Group = Annotated[
    str | None,
    Option(
        metavar="COLUMN", help="Test only on other subjects, batches or sites than were learned."
    ),
]
Folds = Annotated[int, Option(min=2, help="How many parts to cross-validate on.")]
MaxRows = Annotated[int, Option(min=10, help="Cross-validate on a sample of at most this many.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="An option of the method, such as alpha=0.01."),
]


def read_settings(entries: Sequence[str] | None) -> dict[str, Any]:
    settings = {}
    for entry in entries or ():
        name, equals, text = (part.strip() for part in entry.partition("="))
        if not equals:
            raise MottleError(f"The setting {entry!r} has no value; write it as NAME=VALUE.")
        settings[name.replace("-", "_")] = read_value(text)
    return settings


def read_value(text: str) -> Any:
    """A number, a list of them, true, false or none; failing those, the word itself."""
    for read in float, json.loads:
        with suppress(ValueError, RecursionError):
            value = read(text.lower().replace("none", "null"))
            return (
                int(value)
                if isinstance(value, float) and text.isdigit() and value < 1e18
                else value
            )
    return text


def check_outputs(table: Path | None, report: Path | None, *inputs: Path) -> None:
    """Before any work is done."""
    from mottle.io.tables import check_csv_name

    check_distinct(*inputs, table, report)
    if table:
        check_csv_name(table)


def check_distinct(*paths: Path | None) -> None:
    places = [path.resolve() for path in paths if path]
    for place in places:
        if places.count(place) > 1:
            raise MottleError(f"{place} would be overwritten; give each file its own name.")
