"""Columns by the names that users give them, and things named in messages."""

import difflib
from typing import Any

import numpy as np

from mottle.errors import MottleError


def column_named(wanted: Any, names: list[Any]) -> Any:
    if wanted in names:
        return wanted
    if isinstance(wanted, int | np.integer) and -len(names) <= wanted < len(names):
        return names[wanted]
    alike = [name for name in names if str(name).casefold() == str(wanted).strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    near = difflib.get_close_matches(str(wanted), map(str, names)) or names
    raise MottleError(f"The table has no column {wanted!r}; choose one such as {listed(near)}.")


def listed(names: Any) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(map(str, names[:5])) + more


def count_of(count: int, thing: str) -> str:
    return f"{count:,} {thing}" + ("" if count == 1 else "es" if thing.endswith("s") else "s")
