"""The commands that align and compare images."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import mottle
from mottle.cli.output import Json, progress_bar, show, show_json, show_table
from mottle.cli.segmentation import Axes, BitDepth, NoData
from mottle.cli.table_options import Report, check_distinct
from mottle.errors import MottleError

Model = Annotated[
    Literal["shift", "resize", "rigid", "similarity", "affine"] | None,
    Option(help="What the alignment may do. Chosen from the images or points if not given."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an image that is already there.")]


def align(
    fixed: Annotated[Path, Argument(metavar="FIXED", help="The image that stays.")],
    moving: Annotated[Path, Argument(metavar="MOVING", help="The image to lay over it.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the aligned image as .tif or .png."),
    ] = None,
    points: Annotated[
        list[Path] | None,
        Option(
            metavar="TABLE",
            help="Control points: give it twice, with x and y of the fixed and then of the moving "
            "image; or once, with fixed_x, fixed_y, moving_x and moving_y.",
        ),
    ] = None,
    model: Model = None,
    interpolation: Annotated[
        Literal["linear", "cubic", "nearest"], Option(help="Labels need nearest.")
    ] = "linear",
    report: Report = None,
    overwrite: Overwrite = False,
    axes: Axes = None,
    bit_depth: BitDepth = None,
    nodata: NoData = None,
    json: Json = False,
) -> None:
    """Lay one image over another, automatically or by control points."""
    _check_outputs([fixed, moving, *(points or ())], output, report)
    found = mottle.compare.align(
        fixed,
        moving,
        points=points or None,
        model=model,
        axes=axes,
        bit_depth=bit_depth,
        nodata=nodata,
    )
    if output and not found.failed:
        mottle.io.write_image(output, found.warp_picture(None, interpolation), overwrite=overwrite)
    if report:
        mottle.report.write_alignment(report, found)
    if json:
        stages = {"before": found.before, "after": None if found.failed else found.after}
        show_json(found.as_dict() | {name: s and s.as_dict() for name, s in stages.items()})
    elif not found.failed:
        show(found.describe(), wrap=True)
        show("")
        header, *rows = found.table()
        show_table(header, rows)
    if found.failed:
        raise typer.Exit(1)


def compare(
    images: Annotated[
        list[Path],
        Argument(metavar="IMAGE", help="The reference first, then the others in their order."),
    ],
    region: Annotated[
        str | None,
        Option(metavar="X,Y,W,H|MASK", help="A box in the first image, or a mask of its size."),
    ] = None,
    aligning: Annotated[
        bool | None,
        Option("--align/--no-align", help="By default all are aligned but two of one size."),
    ] = None,
    model: Model = None,
    error_ratio: Annotated[
        float | None, Option(help="The ratio of the error variances; the published one is 1.")
    ] = None,
    map_file: Annotated[
        Path | None, Option("--map", metavar="TIFF", help="Write the score around each pixel.")
    ] = None,
    window: Annotated[int, Option(help="The side of the map's windows, an odd number.")] = 15,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Plot the scores as .png, .svg or .pdf.")
    ] = None,
    report: Report = None,
    codec: Annotated[
        Literal["jpeg", "webp"] | None,
        Option(case_sensitive=False, help="Find the strongest compression of one image."),
    ] = None,
    target: Annotated[
        float | None, Option("--quality", help="What the compression must keep.  [default: 0.995]")
    ] = None,
    measure: Annotated[
        Literal["quality", "score", "ssim", "psnr"], Option(help="What --quality is measured by.")
    ] = "quality",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the compressed image.")
    ] = None,
    overwrite: Overwrite = False,
    axes: Axes = None,
    bit_depth: BitDepth = None,
    nodata: NoData = None,
    json: Json = False,
) -> None:
    """Say how alike images are.

    It can also follow a region over visits, or choose a compression.
    """
    where = _box_or_path(region)
    facts: dict[str, Any] = {"axes": axes, "bit_depth": bit_depth, "nodata": nodata}
    inputs = [*images, *([where] if isinstance(where, Path) else [])]
    _check_outputs(inputs, map_file, report, plot, output)
    if codec:
        if len(images) > 1 or map_file or plot or aligning or model or error_ratio is not None:
            raise MottleError(
                "--codec takes one image, and no --map, --plot, --align, --model or "
                "--error-ratio; leave the rest out."
            )
        if target is None and measure == "psnr":
            raise MottleError("PSNR has no default target; give decibels with --quality.")
        target = 0.995 if target is None else target
        found = mottle.compare.compress(
            images[0], codec, target, measure=measure, region=where, **facts
        )
        if output:
            found.save(output, overwrite=overwrite)
        if report:
            mottle.report.write_compression(report, found)
        return show_json(found.as_dict()) if json else show(found.describe(), wrap=True)
    if len(images) == 1 and images[0].is_dir():
        raise MottleError(f"{images[0]} is a folder; name its images in their order.")
    if output or target is not None or measure != "quality" or len(images) == 1:
        raise MottleError(
            "Give two or more images to compare; or one with --codec, and any -o, --quality and "
            "--measure."
        )
    with progress_bar("Comparing") as progress:
        series = mottle.compare.follow(
            images,
            region=where,
            aligning=aligning,
            model=model,
            error_ratio=error_ratio,
            progress=progress,
            **facts,
        )
    if map_file:
        mottle.io.write_image(map_file, series.maps(window), overwrite=overwrite)
    if plot:
        mottle.report.plot_series(plot, series, overwrite=overwrite)
    if report:
        mottle.report.write_series(report, series)
    if json:
        show_json(series.as_dict())
    else:
        _show_series(series)
    if series.failed:
        raise typer.Exit(1)
    return None


def _show_series(series: mottle.compare.Series) -> None:
    from mottle.compare.visits import CAUTION

    show(series.finding, wrap=True)
    show("")
    header, *rows = series.table()
    show_table(header, rows)
    is_over_time = len(series.visits) > 1 or series.region is not None
    for remark in *series.remarks, *[CAUTION] * is_over_time:
        show("")
        show(remark, wrap=True)


def _box_or_path(text: str | None) -> Any:
    if text is None or Path(text).exists() or not re.fullmatch(r"[-+\d.,; ()\[\]]*", text):
        return None if text is None else Path(text)
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d*)?", text)]


def _check_outputs(
    inputs: list[Path],
    image: Path | None,
    report: Path | None,
    plot: Path | None = None,
    compressed: Path | None = None,
) -> None:
    """Before any work is done."""
    from mottle.io.atomic import check_page_name
    from mottle.io.writing import check_image_name

    check_distinct(*{path.resolve() for path in inputs}, image, report, plot, compressed)
    if image:
        check_image_name(image)
    if report:
        check_page_name(report)
    if plot:
        from mottle.report.comparison import check_plot_name

        check_plot_name(plot)
