"""The base of every estimator.

An estimator is a dataclass. Its ordinary fields are its options. Its `learned()` fields are all
that `fit` leaves behind, and all that a model file holds.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cache
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Self, cast, dataclass_transform

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from mottle.compute.memory import Doubles
from mottle.errors import MottleError
from mottle.estimator.docstrings import inherited_docstring
from mottle.estimator.geometry import Geometry, learn_geometry
from mottle.estimator.parameters import Within, check_option
from mottle.estimator.schema import Schema, as_table, learn_schema
from mottle.estimator.storage import Decoder, encoded, hints_of
from mottle.io.model_file import MISFITS, StoredModel, write_model
from mottle.io.reading import FilePath

Seed = Annotated[int, Within(0, 2**32 - 1)] | np.random.RandomState | None


def learned() -> Any:
    return field(init=False)


@dataclass_transform(eq_default=False)
def estimator[Class: type](cls: Class) -> Class:
    dataclass(eq=False, repr=False)(cls)
    cls.__doc__ = inherited_docstring(cls, list(signature(cls).parameters))
    return cls


@estimator
class Estimator(BaseEstimator):
    """Takes arrays and pandas or Polars frames, with categories and missing values.

    Args:
        categorical: The names or places of columns that are categories though they hold numbers.
            Text, yes/no and categorical columns always are.

    Attributes:
        n_features_in_: The number of columns in training.
        feature_names_in_: Their names, if they had any. A frame's columns are then matched by name.
    """

    _: KW_ONLY
    categorical: Sequence[str | int] | None = None
    schema_: Schema = learned()

    @property
    def n_features_in_(self) -> int:
        """The number of columns in training."""
        return len(self.schema_.names)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the columns in training."""
        if not self.schema_.named:
            raise AttributeError("The training data had no column names.")
        return np.array(self.schema_.names, object)

    def save(self, path: FilePath) -> None:
        """Write a model file, for `mottle.load`."""
        self.check_options()
        stored = self.to_stored()
        try:
            self.from_stored(stored)
        except MISFITS as error:
            raise MottleError(
                f"This {type(self).__name__} was changed after it was fitted, so its file would "
                "not open; fit it again."
            ) from error
        write_model(Path(path), stored)

    def to_stored(self) -> StoredModel:
        arrays: dict[str, NDArray[Any]] = {}
        options = {name: _plain(getattr(self, name)) for name in self._fields(True)}
        state = {name: getattr(self, name) for name in self._fields(False)}
        settings = {
            part: {name: encoded(value, name, arrays) for name, value in values.items()}
            for part, values in (("options", options), ("learned", state))
        }
        return StoredModel(type(self).__name__, settings, arrays)

    @classmethod
    def from_stored(cls, stored: StoredModel) -> Self:
        model, decoded = cls(**stored.settings["options"]), Decoder(stored.arrays)
        model.check_options()
        for name, hint in cls._fields(False).items():
            setattr(model, name, decoded(stored.settings["learned"][name], hint))
        model._check()
        model._prepare()
        return model

    @classmethod
    @cache
    def _fields(cls, options: bool) -> dict[str, Any]:
        """The annotations of the options, or of what is learned."""
        hints = hints_of(cast(Any, cls))
        return {f.name: hints[f.name] for f in fields(cls) if f.init == options}

    def _check(self) -> None:
        """Require of the fields from a file whatever their annotations cannot say."""

    def _prepare(self) -> None:
        """Derive from the learned fields whatever prediction relies on."""

    def check_options(self) -> None:
        """Raise a `MottleError` for an option that cannot be used, as `fit` does."""
        for name, hint in self._fields(True).items():
            check_option(type(self).__name__, name, getattr(self, name), hint)

    def _start_fit(self, X: Any) -> Doubles:
        """Forget any earlier fit, so that a failed one cannot leave parts of two."""
        self.check_options()
        for name in self._fields(False):
            self.__dict__.pop(name, None)
        table = as_table(X)[0]
        self.schema_ = learn_schema(table, self.categorical)
        return self.schema_.read(table, type(self).__name__)

    def _read(self, X: Any) -> Doubles:
        return self.schema_.read(X, type(self).__name__)

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_"):
            check_is_fitted(self)
        return object.__getattribute__(self, name)

    def __sklearn_is_fitted__(self) -> bool:
        return all(name in vars(self) for name in self._fields(False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _plain(option: Any) -> Any:
    """A generator's state is not kept, and any sequence is a list."""
    if isinstance(option, np.random.RandomState):
        return None
    return list(option) if np.ndim(option) else option


@estimator
class Geometric(Estimator):
    """Sees rows as points, and gives each column of numbers a spread of 1.

    Attributes:
        axis_names_: A name for each column of numbers and for each category.
    """

    geometry_: Geometry = learned()

    @property
    def axis_names_(self) -> list[str]:
        """A name for each column of numbers and for each category."""
        return self.geometry_.axis_names(self.schema_)

    def _start_fit(self, X: Any) -> Doubles:
        values = super()._start_fit(X)
        self.geometry_ = learn_geometry(values, self.schema_, getattr(self, "standardize", True))
        return self.geometry_.place(values)

    def _check(self) -> None:
        super()._check()
        self.geometry_.check(self.schema_)

    def _read(self, X: Any) -> Doubles:
        values = super()._read(X)
        return self.geometry_.place(values)


@estimator
class Measuring(Geometric):
    """Measures distances, for which a table's own units may be the right ones.

    Args:
        standardize: Whether each column of numbers gets a spread of 1, or keeps its units.
    """

    _: KW_ONLY
    standardize: bool = True


@estimator
class Seeded(Estimator):
    """Draws random numbers.

    Args:
        random_state: The seed, or a `RandomState`. With None each fit differs.
    """

    _: KW_ONLY
    random_state: Seed = 0

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
