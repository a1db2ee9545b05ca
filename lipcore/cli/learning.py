"""The commands that read labelled pictures."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import lipcore
from lipcore.cli import options
from lipcore.export.lips_files import Scheme
from lipcore.methods import AnyMethod, TrainableMethod

Folder = Annotated[
    Path,
    Argument(
        help="Pictures with masks, or .pts, LabelMe, COCO, CVAT or DeepLabCut labels.",
        show_default=False,
    ),
]
LabelScheme = Annotated[
    Scheme | None, Option(help="The numbers in label maps, if they follow one of these.")
]
Names = Annotated[
    str | None,
    Option(
        help="What your label names, numbers or colors mean: 1=upper,2=lower or LC=left_corner.",
        metavar="YOURS=OURS,...",
    ),
]


def evaluate(
    folder: Folder,
    method: AnyMethod = "network",
    model: options.Model = None,
    scheme: LabelScheme = None,
    names: Names = None,
    sheet: Annotated[
        Path | None, Option(help="Also draw the worst cases into this picture.")
    ] = None,
) -> None:
    """Score a method on labelled pictures, and print the scores as JSON.

    \b
    lipcore evaluate labelled/ --sheet worst.jpg
    lipcore evaluate maps/ --names 1=upper,2=lower,3=teeth
    lipcore evaluate labelled/ --method color --model mine.npz
    """
    with _telling():
        scores = lipcore.evaluate(
            folder, method=method, model=model, scheme=scheme, names=names, sheet=sheet
        )
    typer.echo(json.dumps(scores))


def train(
    folder: Folder,
    output: Annotated[Path, Option("--output", "-o", help="The .npz model to write.")],
    method: TrainableMethod = "network",
    model: Annotated[
        Path | None, Option(help="Start from this model, not the shipped one.", exists=True)
    ] = None,
    scheme: LabelScheme = None,
    names: Names = None,
    steps: Annotated[int, Option(help="How long network and dbn are fine-tuned.", min=10)] = 800,
    seed: options.Seed = 0,
) -> None:
    """Fit a method to your own pictures. Prints the held-out scores before and after, as JSON.

    \b
    lipcore train labelled/ -o mine.npz
    lipcore track talk.mp4 -o lips.csv --model mine.npz
    """
    with _telling():
        report = lipcore.train(
            folder,
            output,
            method=method,
            model=model,
            scheme=scheme,
            names=names,
            steps=steps,
            seed=seed,
        )
    typer.echo(json.dumps(report))


@contextmanager
def _telling() -> Iterator[None]:
    """Show what the label readers inferred or left out."""
    logger, handler = logging.getLogger("lipcore"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("lipcore: %(message)s"))
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
