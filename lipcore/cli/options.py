"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Inputs = Annotated[list[str], Argument(help="Files, folders or quoted globs.", show_default=False)]
Output = Annotated[
    str,  # a Path would lose the slash that marks a folder
    Option(
        "--output",
        "-o",
        help="A file for one input, or a folder in which the inputs' tree is mirrored.",
        metavar="PATH",
    ),
]
Model = Annotated[
    Path | None, Option(help="A model file from `lipcore train`.", exists=True, resolve_path=True)
]
Box = Annotated[
    tuple[float, float, float, float] | None,
    Option(help="The mouth is here, and no face is needed.", metavar="X0 Y0 X1 Y1"),
]
Seed = Annotated[int, Option(help="The same seed gives the same result.", min=0)]
Smooth = Annotated[bool, Option("--smooth", help="Add a backward pass; closures are kept.")]
FrameRate = Annotated[float, Option(help="The frame rate of a folder of numbered frames.")]
Jobs = Annotated[int, Option("--jobs", "-j", help="Local processes to use for many inputs.", min=1)]
Scheduler = Annotated[
    str | None,
    Option(help="Use this Dask scheduler, whose workers see the same paths.", metavar="ADDRESS"),
]
Overwrite = Annotated[
    bool,
    Option(
        "--overwrite", help="In a folder, also replace what lipcore did not write, or you edited."
    ),
]
