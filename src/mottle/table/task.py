"""What a method is given, and what the results of jobs share."""

import logging
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import pandas as pd

from mottle.compute.memory import Doubles, Indices
from mottle.estimator.schema import Schema
from mottle.table.source import Source

Kind = Literal["classes", "numbers"]


@dataclass(frozen=True, eq=False)
class Task:
    """Rows keep their places in the source as their index."""

    source: Source
    all_features: pd.DataFrame  # also of the rows that have no target
    features: pd.DataFrame
    values: Doubles  # the features, as the schema reads them
    schema: Schema
    target: pd.Series
    kind: Kind | None  # None if there is no target
    subjects: list[str]  # columns that seem to name who gave several rows
    labels: list[str]  # columns that were left out, since they identify rows or subjects
    notes: list[str]
    groups: Indices | None = None  # the rows of one are never parted into training and testing
    group_name: str | None = None

    @property
    def categorical(self) -> list[str]:
        return list(compress(self.schema.names, self.schema.levels))

    def only(self, places: Indices) -> Task:
        groups = None if self.groups is None else self.groups[places]
        rows, target = self.features.iloc[places], self.target.iloc[places]
        return replace(
            self, features=rows, values=self.values[places], target=target, groups=groups
        )

    def note(self, text: str) -> None:
        note(self.notes, text)


@dataclass(frozen=True, eq=False)
class Result:
    task: Task

    @property
    def notes(self) -> list[str]:
        """What was assumed about the table."""
        return self.task.notes

    @property
    def source(self) -> Source:
        """The table that was worked on."""
        return self.task.source


def note(notes: list[str], text: str) -> None:
    """Say it now, and keep it for the report."""
    notes.append(text)
    logging.getLogger("mottle").warning("%s", text)
