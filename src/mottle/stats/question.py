"""From a table and a target to the pairs of columns that a screen tests."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mottle.errors import MottleError
from mottle.stats.answers import Answers
from mottle.stats.bits import full_column
from mottle.stats.columns import TARGET, Columns, Unused, as_frame, indicators, joined, read_columns
from mottle.stats.naming import column_named, listed
from mottle.stats.scan import Counts, every_pair
from mottle.stats.targets import with_known_target

_RARE_SHARE = 0.1


class Question(NamedTuple):
    columns: Columns  # any target's come first
    partners: Counts
    features: Columns
    target: Any  # its name
    classes: NDArray[np.intp] | None
    warnings: tuple[str, ...]


def pose(table: Any, target: Any) -> Question:
    features, unused, values, name = _split_off(table, target)
    features, ticked = _with_blanks_as_no(features)
    strays: tuple[Any, ...] = ()
    if values is not None:
        features, answers = with_known_target(features, values, name)
        strays = answers.strays
    varies = (features.totals > 0) & (features.totals < features.answered)
    constant, features = features.names[~varies], features.take(varies)
    remarks: dict[str, Any] = {
        "Left out, as neither yes/no nor a few categories": unused.columns,
        "Left out, as the answer never varies": constant,
        "Taken as missing answers": unused.values,
        f"Left out, the rows where {name} is one of these stray values": strays,
        "Blanks were taken as no where only yes is written": ticked,
    }
    warnings = [f"{remark}: {listed(names)}." for remark, names in remarks.items() if len(names)]
    if len(np.unique(features.sources)) < (2 if values is None else 1):
        names = [*unused.columns, *constant]
        reason = f", as these are measurements, names or constant: {listed(names)}" if names else ""
        raise MottleError(f"The table has too few columns to test{reason}; give yes/no columns.")
    if values is None:
        return Question(features, every_pair(features), features, None, None, tuple(warnings))
    own = indicators(answers, name, TARGET)
    warnings += _rarity(answers, name)
    partners = np.full(len(own), len(own))
    return Question(
        joined([own, features]), partners, features, name, answers.codes, tuple(warnings)
    )


def _with_blanks_as_no(columns: Columns) -> tuple[Columns, NDArray[np.object_]]:
    """Where only yes is written, and is the exception or no column says no, a blank means no."""
    only_yes = columns.yes_no & (columns.totals == columns.answered)
    ticked = only_yes & (columns.totals > 0) & (columns.answered < columns.rows)
    if not only_yes[columns.yes_no].all():
        ticked &= columns.answered < 0.75 * columns.rows
    if columns.known is None:
        return columns, columns.names[:0]
    known = np.where(ticked, full_column(columns.rows), columns.known)
    return replace(columns, known=known), columns.names[ticked]


def _split_off(table: Any, target: Any) -> tuple[Columns, Unused, Any, Any]:
    """The other columns, what was not used, and the target's values and name."""
    frame = as_frame(table)
    if target is None or np.ndim(target) > 0:
        name = getattr(target, "name", None)
        index = getattr(target, "index", None)
        if frame is not None and isinstance(index, pd.Index) and index.is_unique:
            same_rows = len(index) == len(frame) and frame.index.isin(index).all()
            target = target.loc[frame.index] if same_rows else target
        if frame is not None and name in frame.columns and frame[name].equals(target):
            table = frame.drop(columns=name)
        return *read_columns(table), target, "the target" if name is None else name
    if frame is not None:
        name = column_named(target, list(frame.columns))
        if frame.shape[1] == 1:
            raise MottleError(f"The table has no column but {name}; give some to predict it from.")
        return *read_columns(frame.drop(columns=name)), np.asarray(frame[name]), name
    columns, unused = read_columns(table)
    matrix = table.tocsc() if hasattr(table, "tocsc") else np.asarray(table)
    place = column_named(target, list(range(matrix.shape[1])))
    values = matrix[:, [place]]
    values = values.toarray() if hasattr(values, "toarray") else values
    unused = unused._replace(columns=[name for name in unused.columns if name != place])
    return columns.take(columns.sources != place), unused, values[:, 0], f"column {place}"


def _rarity(answers: Answers, name: object) -> list[str]:
    shares = np.bincount(answers.codes) / len(answers.codes)
    if shares.min() >= _RARE_SHARE * 2 / len(shares) and shares.max() < 1 - _RARE_SHARE:
        return []
    rarest, commonest = answers.levels[shares.argmin()], answers.levels[shares.argmax()]
    return [
        f"Beware: {name} is {rarest} in only {shares.min():.1%} of rows. Always guessing "
        f"{commonest} is already {shares.max():.1%} right, so high accuracy means little; judge a "
        "model by how many of the rare rows it finds."
    ]
