"""Everything that a fitted segmenter knows, and how that is stored."""

import re
from dataclasses import asdict, dataclass
from typing import Any, get_args

import numpy as np
from msgspec import convert

from mottle.features.catalogue import Feature, Features, can_be_read
from mottle.io.model_file import SEGMENTER, StoredModel
from mottle.segment.classify import OWN_NETWORK, PixelNetwork
from mottle.segment.engine import PixelClassifier
from mottle.segment.intensity import Intensity, Normalization
from mottle.segment.keepsake import Keepsake
from mottle.segment.legend import HIGHEST_VALUE, Legend
from mottle.segment.novelty import Familiar
from mottle.segment.smoothing import MOST_SMOOTHING
from mottle.segment.units import Units


@dataclass(frozen=True)
class HeldOut:
    """How well held-out paint was predicted.

    Attributes:
        accuracy: The share of a class's held-out pixels that was right, averaged over classes.
        per_class: That share for each class.
        parts: What was held out: "images", or "blocks" of the same images.
    """

    accuracy: float
    per_class: tuple[float, ...]
    parts: str


@dataclass(frozen=True, eq=False)
class Model:
    legend: Legend
    intensity: Intensity
    classifier: PixelClassifier
    smoothing: int
    sharpness: float
    held_out: HeldOut | None
    familiar: Familiar | None  # None if no paint could be held out to set its limits
    keepsake: Keepsake
    candidate: int = 0  # which way of training won, for a later preview; it is not stored

    @property
    def feature_names(self) -> list[str]:
        return [feature.name(len(self.intensity.mix)) for feature in self.classifier.features]

    def stored(self, parameters: dict[str, Any]) -> StoredModel:
        intensity, familiar, classifier = self.intensity, self.familiar, self.classifier.stored()
        settings = {
            "parameters": parameters,
            "legend": asdict(self.legend),
            "units": asdict(intensity.units),
            "normalization": intensity.normalization,
            "gain_limits": intensity.gain_limits,
            "depth": intensity.depth,
            "features": self.classifier.features,
            "classifier": [classifier.kind, classifier.settings],
            "smoothing": self.smoothing,
            "sharpness": self.sharpness,
            "held_out": self.held_out and asdict(self.held_out),
            "familiar": familiar and familiar.features,
            "stroke_features": self.keepsake.stroke_features,
        }
        parts = {
            "intensity": {name: getattr(intensity, name) for name in ("mean", "spread", "mix")},
            "classifier": classifier.arrays,
            "familiar": familiar and _arrays_of(familiar),
            "keepsake": _arrays_of(self.keepsake),
        }
        arrays = {f"{p}.{name}": a for p, own in parts.items() for name, a in (own or {}).items()}
        return StoredModel(SEGMENTER, settings, arrays)

    @classmethod
    def restored(cls, stored: StoredModel) -> Model:
        """Raises one of `MISFITS` if the parts do not fit together."""

        def read(name: str, dtype: Any = np.float32) -> Any:
            return np.asarray_chkfinite(stored.arrays[name], dtype, "C")

        settings = stored.settings
        lowest, highest = map(float, settings["gain_limits"])
        familiar = settings["familiar"]
        model = cls(
            convert(settings["legend"], Legend),
            Intensity(
                convert(settings["units"], Units),
                read("intensity.mean", float),
                read("intensity.spread", float),
                read("intensity.mix"),
                settings["normalization"],
                (lowest, highest),
                float(settings["depth"]),
            ),
            _restored_classifier(stored),
            settings["smoothing"],
            float(settings["sharpness"]),
            convert(settings["held_out"], HeldOut | None),
            None
            if familiar is None
            else Familiar(
                _features(familiar), *(read(f"familiar.{n}") for n in Familiar._fields[1:])
            ),
            Keepsake(
                _features(settings["stroke_features"]),
                read("keepsake.rows", np.float16),
                read("keepsake.targets", np.int32),
                read("keepsake.stroke_means"),
                read("keepsake.stroke_targets", np.int32),
            ),
        )
        if not model._is_consistent():
            raise ValueError("inconsistent model")
        return model

    def _is_consistent(self) -> bool:
        """Kernels do not check bounds, so every size that they rely on is checked here."""
        legend, intensity, familiar = self.legend, self.intensity, self.familiar
        colors = legend.colors + legend.painted_colors
        bands, channels = intensity.mix.shape
        features, classes = self.classifier.features, self.classifier.classes
        return (
            can_be_read(features, bands)
            and (
                not familiar or (familiar.is_consistent() and can_be_read(familiar.features, bands))
            )
            and can_be_read(self.keepsake.stroke_features, bands)
            and self.keepsake.is_consistent(len(features), classes)
            and min(bands, channels, classes) > 0
            and intensity.mean.shape == intensity.spread.shape == (channels,)
            and bool((intensity.spread > 0).all())
            and intensity.normalization in get_args(Normalization)
            and intensity.depth > 0
            and 0 < self.sharpness <= 4
            and type(self.smoothing) is int
            and 0 <= self.smoothing <= MOST_SMOOTHING
            and len(legend.values) == len(legend.names) == len(legend.colors) == classes
            and len(legend.painted_colors) in {0, classes}
            and legend.background in (None, *legend.values)
            and all(0 < value <= HIGHEST_VALUE for value in legend.values)
            and list(legend.values) == sorted(set(legend.values))
            and (not self.held_out or len(self.held_out.per_class) == classes)
            and all(re.fullmatch("#[0-9a-f]{6}", color) for color in colors)
        )


def _arrays_of(part: Familiar | Keepsake) -> dict[str, Any]:
    """All but its first field, which lists features."""
    return dict(zip(part._fields[1:], part[1:], strict=True))


def _features(stored: list[list[Any]]) -> Features:
    return tuple(Feature(*entry) for entry in stored)


def _restored_classifier(model: StoredModel) -> PixelClassifier:
    start, (kind, settings) = "classifier.", model.settings["classifier"]
    arrays = {name.removeprefix(start): a for name, a in model.arrays.items() if start in name}
    parts = _features(model.settings["features"]), StoredModel(kind, settings, arrays)
    if kind == OWN_NETWORK:
        return PixelNetwork.restored(*parts)
    from mottle.segment.estimators import PixelEstimator

    return PixelEstimator.restored(*parts)
