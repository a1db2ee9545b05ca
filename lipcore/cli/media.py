"""The commands that find and track lips."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from lipcore import segmentation
from lipcore.batch import jobs as work
from lipcore.cli import cropping, options, running
from lipcore.export import lips_files, overlay, track_files
from lipcore.media import photos
from lipcore.methods import PhotoMethod, VideoMethod
from lipcore.results import measures
from lipcore.results.parts import Part


def segment(
    inputs: options.Inputs,
    output: options.Output,
    format: Annotated[
        lips_files.Format | None,
        Option(help="By default json for .json, pts for .pts, and else mask."),
    ] = None,
    part: Annotated[Part, Option(help="What a mask or an alpha shows.")] = "lips",
    scheme: Annotated[
        lips_files.Scheme, Option(help="The numbers in --format labels.")
    ] = "celebamask",
    everyone: Annotated[
        bool, Option("--all", help="Every face, not only the most prominent.")
    ] = False,
    drawing: Annotated[
        Path | None, Option("--overlay", help="Also draw the contours on the photo.")
    ] = None,
    method: PhotoMethod = "network",
    box: options.Box = None,
    model: options.Model = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the lips in photos.

    \b
    lipcore segment face.jpg -o lips.png --overlay check.jpg
    lipcore segment group.jpg --all -o lips.json
    lipcore segment photos/ -o labels/ --format labels --scheme lapa --jobs 4
    """
    if everyone and box:
        raise typer.BadParameter("--box is about one mouth, so it cannot go with --all")
    by_suffix: dict[str, lips_files.Format] = {".json": "json", ".pts": "pts"}
    format = format or by_suffix.get(Path(output).suffix.lower(), "mask")
    keywords = {"method": method, "model": model, "seed": seed} | ({"box": box} if box else {})
    outputs = {
        "output": (output, [lips_files.SUFFIXES[format]]),
        "overlay": (drawing, overlay.PICTURE_SUFFIXES),
    }
    job = work.Segment(keywords, everyone, format, part, scheme)
    running.run(job, inputs, photos.SUFFIXES, outputs, running.How(jobs, scheduler, overwrite))


def track(
    inputs: options.Inputs,
    output: options.Output,
    format: Annotated[
        Literal["csv", "npz", "TextGrid", "Collection", "eaf", "pkl"] | None,
        Option(help="By default the output's suffix, and csv in a folder."),
    ] = None,
    unit: Annotated[
        measures.Unit | None,
        Option(help="Of the measures. By default px, or mm with --mm-per-pixel."),
    ] = None,
    mm_per_pixel: Annotated[float | None, Option(help="The scale at the mouth.")] = None,
    drawing: Annotated[
        Path | None, Option("--overlay", help="Also write the video with contours.")
    ] = None,
    plot: Annotated[Path | None, Option(help="Also plot the measures over time.")] = None,
    masks: Annotated[
        Path | None, Option(help="Also write a lossless gray video of the alpha of --part.")
    ] = None,
    part: Annotated[Part, Option(help="What --masks shows.")] = "lips",
    areas: Annotated[
        bool, Option("--areas", help="Also measure the visible teeth and tongue.")
    ] = False,
    points: cropping.Points = 4,
    smooth: options.Smooth = False,
    max_faces: Annotated[int, Option(help="How many people to follow.", min=1)] = 1,
    method: VideoMethod = "network",
    box: options.Box = None,
    fps: options.FrameRate = 25,
    model: options.Model = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Track the lips in videos, and measure them in every frame.

    \b
    lipcore track talk.mp4 -o lips.csv --overlay check.mp4
    lipcore track talk.mp4 -o lips.TextGrid --smooth --plot lips.png
    lipcore track talk.mp4 -o lips.npz --masks teeth.mkv --part teeth
    lipcore track 'corpus/**/*.mp4' -o tracks/ --format npz --jobs 4
    """
    from lipcore.media import encoding, video

    if areas and method != "network":
        raise typer.BadParameter("--areas needs the pixels, which only --method network looks at")
    unit = unit or ("px" if mm_per_pixel is None else "mm")
    measures.check_unit(unit, mm_per_pixel)  # refuse a bad scale before the work
    keywords: dict[str, Any] = {
        "method": method,
        "smooth": smooth,
        "max_faces": max_faces,
        "box": box,
    }
    keywords |= {"fps": fps, "model": model, "seed": seed}
    outputs = {
        "output": (output, [f".{format}"] if format else track_files.SUFFIXES),
        "overlay": (drawing, tuple(encoding.CONTAINERS)),
        "masks": (masks, tuple(encoding.CONTAINERS)),
        "plot": (plot, (".png", ".pdf", ".svg")),
    }
    running.run(
        work.Tracking(keywords, unit, mm_per_pixel, part, points, areas=areas),
        inputs,
        video.SUFFIXES,
        outputs,
        running.How(jobs, scheduler, overwrite),
    )


def demo(
    output: Annotated[Path, Option("--output", "-o", help="The picture to write.")] = Path(
        "lipcore-demo.png"
    ),
) -> None:
    """Find the lips in NASA's portrait of Eileen Collins, which scikit-image ships.

    \b
    lipcore demo
    """
    from skimage.data import astronaut

    photo = astronaut()
    found = segmentation.segment_all(photo)
    overlay.save_photo(photo, found, output)
    typer.echo("\n".join([*map(repr, found), f"Wrote {output}"]))
