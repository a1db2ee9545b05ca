"""The commands that read labelled pictures."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from lipcore import models
from lipcore.batch import plan
from lipcore.batch.work import Job
from lipcore.cli import options
from lipcore.errors import InputError
from lipcore.evaluation import examples, report, scores
from lipcore.export.lips_files import Scheme
from lipcore.folders import Listing
from lipcore.methods import AnyMethod, TrainableMethod

Folder = Annotated[
    Path, Argument(help="Pictures with .pts, LabelMe or mask labels.", show_default=False)
]
LabelScheme = Annotated[
    Scheme | None, Option(help="The numbers in label maps, if the masks are such.")
]


def evaluate(
    folder: Folder,
    method: AnyMethod = "network",
    model: options.Model = None,
    scheme: LabelScheme = None,
    sheet: Annotated[
        Path | None, Option(help="Also draw the worst cases into this picture.")
    ] = None,
) -> None:
    """Score a method on labelled pictures, and print the scores as JSON.

    \b
    lipcore evaluate labelled/ --sheet worst.jpg
    lipcore evaluate labelled/ --method color --model mine.npz
    """
    labelled = examples.read_folder(folder, scheme)
    if sheet:
        plan.check([Job(folder, {"sheet": sheet})], Listing.of(folder).files)
    results = report.evaluate(labelled, method, model)
    typer.echo(json.dumps(_summary(results)))
    if sheet:
        report.save_sheet(results, sheet)


def train(
    folder: Folder,
    output: Annotated[Path, Option("--output", "-o", help="The .npz model to write.")],
    method: TrainableMethod = "network",
    model: Annotated[
        Path | None, Option(help="Start from this model, not the shipped one.", exists=True)
    ] = None,
    scheme: LabelScheme = None,
    steps: Annotated[int, Option(help="How long network and dbn are fine-tuned.", min=10)] = 800,
    seed: options.Seed = 0,
) -> None:
    """Fit a method to your own pictures. Prints the held-out scores before and after, as JSON.

    \b
    lipcore train labelled/ -o mine.npz
    lipcore track talk.mp4 -o lips.csv --model mine.npz
    """
    from lipcore.training import custom  # scikit-learn takes a second to import

    if output.suffix.lower() != ".npz":
        raise InputError(f"{output}: a model's name ends in .npz")
    plan.check([Job(folder, {"output": output})], [model] if model else [])
    fitting, held_out = custom.split(examples.read_folder(folder, scheme), seed)
    before = _summary(report.evaluate(held_out, method, model))
    models.save(method, output, custom.fit(fitting, method, model, steps, seed))
    after = _summary(report.evaluate(held_out, method, output))
    typer.echo(json.dumps({"trained_on": len(fitting), "before": before, "after": after}))


def _summary(results: Sequence[report.Result]) -> dict[str, Any]:
    means = scores.summary([result.score for result in results])
    return {"mouths": len(results)} | {
        key: None if math.isnan(x) else round(x, 4) for key, x in means.items()
    }
