"""The files that one image's results go to."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from mottle.errors import MottleError
from mottle.io.chunks import ChunkStore, Layer
from mottle.io.folders import as_text
from mottle.io.picture import Picture
from mottle.segment.drawing import Tinter
from mottle.segment.legend import Legend
from mottle.segment.overview import middle_plane
from mottle.segment.streaming import LABELS, PROBABILITIES, UNCERTAINTY

if TYPE_CHECKING:
    from mottle.segment.objects import Measurements

Format = Literal["tif", "zarr", "png"]


@dataclass(eq=False)
class Results:
    """An image's results in a store, and the ways to write them."""

    picture: Picture
    legend: Legend
    store: ChunkStore
    measuring: dict[str, Any]
    overwrite: bool

    def layer(self, name: str) -> Layer:
        dtype = {LABELS: self.legend.label_values.dtype, UNCERTAINTY: np.uint8}.get(
            name, np.float32
        )
        channels = len(self.legend.values) if name == PROBABILITIES else None
        return Layer.of(self.store, name, self.picture, dtype, channels)

    @cached_property
    def measurements(self) -> Measurements:
        from mottle.segment.objects import measure_pictures

        labels, doubt = self.layer(LABELS).picture, self.layer(UNCERTAINTY).picture
        return measure_pictures(self.picture, labels, doubt, self.legend, **self.measuring)

    def write(self, path: Path) -> None:
        """What the end of its name says."""
        *_, kind, suffix = path.name.split(".")
        if suffix == "csv":
            from mottle.io.tables import write_table

            table = getattr(self.measurements, kind).assign(
                image=as_text(Path(self.picture.name).name)
            )
            write_table(path, table, overwrite=self.overwrite)
        elif kind == "overlay":
            self._write_overlay(path)
        else:
            self._write_layer(path, self.layer(kind))

    def _write_layer(self, path: Path, layer: Layer) -> None:
        legend = self.legend
        palette = legend.palette if layer.name == LABELS else None
        if path.suffix == ".tif":
            from mottle.io.tiff_writing import write_tiff

            write_tiff(path, layer, palette, overwrite=self.overwrite)
        elif path.suffix == ".zarr":
            from mottle.io.zarr_writing import write_zarr

            colors = legend.palette[legend.label_values].tolist()
            classes = list(zip(legend.values, legend.names, colors, strict=True))
            write_zarr(path, layer, None if palette is None else classes, overwrite=self.overwrite)
        else:
            from mottle.io.png_jpeg import write_png

            write_png(path, layer.picture.pixels({})[..., 0], palette, overwrite=self.overwrite)

    def _write_overlay(self, path: Path) -> None:
        from mottle.io.png_jpeg import write_png
        from mottle.io.video import write_video

        picture, labels = self.picture, self.layer(LABELS).picture
        tinter, middle = Tinter(picture, self.legend), middle_plane(picture)
        if path.suffix == ".png":
            return write_png(path, tinter.plane(labels, middle), overwrite=self.overwrite)
        times = (slice(t, t + 1) for t in range(picture.grid["t"]))
        frames = (tinter.plane(labels, {**middle, "t": time}) for time in times)
        return write_video(path, frames, picture.frame_seconds, overwrite=self.overwrite)


class Wanted(NamedTuple):
    """As `segment_files` takes them."""

    format: Format
    probabilities: bool
    overlay: bool
    objects: bool

    def check(self, picture: Picture) -> None:
        if self.format == "png" and any(picture.grid.get(axis, 1) > 1 for axis in "tz"):
            raise MottleError(
                f"{picture.name} is a stack, which a PNG cannot hold; choose tif or zarr."
            )

    def endings(self, legend: Legend, is_film: bool) -> list[str]:
        endings = [f"{LABELS}.{self.format}"]
        if self.probabilities:
            endings.append(f"{PROBABILITIES}.{'zarr' if self.format == 'zarr' else 'tif'}")
        if self.overlay and is_film:
            endings.append("overlay.mp4")
        elif self.overlay or (legend.label_values.itemsize > 1 and self.format != "zarr"):
            endings.append("overlay.png")  # 16-bit labels have no colours of their own
        return endings + ["areas.csv", "objects.csv"] * self.objects
