"""The category that columns are tested against."""

from typing import Any

import numpy as np

from mottle.errors import MottleError
from mottle.stats.answers import Answers, read_answers
from mottle.stats.columns import Columns, has_few_levels

MOST_CATEGORIES = 50


def with_known_target(
    columns: Columns, target: Any, name: object = "The target"
) -> tuple[Columns, Answers]:
    """The rows whose category is known, and those categories."""
    if not len(columns):
        raise MottleError("The table has no column of yes/no or a few categories; give some.")
    if np.shape(target) != (columns.rows,):
        raise MottleError(
            f"{name} has shape {np.shape(target)} but the table has {columns.rows} rows; give one "
            "category for each row."
        )
    answers = read_answers(target)
    known = answers.codes >= 0
    count = len(np.unique(answers.codes[known]))
    if count < 2:
        remedy = "choose another" if known.all() else "if its blanks mean no, write that in"
        raise MottleError(f"{name} never varies, so nothing can predict it; {remedy}.")
    numeric = all(isinstance(level, int | float) for level in answers.levels)
    measured = numeric and count > 2 and not has_few_levels(answers)
    if measured or count > min(MOST_CATEGORIES, max(known.sum() / 2, 2)):
        raise MottleError(
            f"{name} has {count} different values, so it is not a category; group them into a few "
            "that each have several rows."
        )
    if known.all():
        return columns, answers
    return columns.with_codes(columns.codes()[:, known]), answers._replace(
        codes=answers.codes[known]
    )
