"""Which folders the page may run a model on."""

import os
from collections.abc import Iterable
from itertools import count, islice
from pathlib import Path

from mottle.io.formats import file_format
from mottle.paint.database import is_project

_MOST_FOLDERS = 500


def folders_within(roots: Iterable[Path]) -> dict[str, Path]:
    """Each root and the folders directly in it, by distinct names. Links are not followed."""
    found: dict[str, Path] = {}
    for root in dict.fromkeys(path.resolve() for path in roots):
        if not root.is_dir():
            continue
        names = (root.name + f" ({n})" * (n > 1) for n in count(1))
        found[name := next(name for name in names if name not in found)] = root
        inner = (path for path in sorted(root.iterdir()) if _is_plain_folder(path))
        found |= {f"{name}/{path.name}": path for path in islice(inner, _MOST_FOLDERS)}
    return found


def _is_plain_folder(path: Path) -> bool:
    if path.is_symlink() or path.name.startswith(".") or not os.access(path, os.R_OK | os.X_OK):
        return False
    return path.is_dir() and file_format(path) == "folder" and not is_project(path)
