"""Fit a method to a user's own labelled pictures, with the recipes of the shipped models."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from lipcore import files, methods, models, progress
from lipcore.errors import InputError
from lipcore.evaluation import labels, report
from lipcore.evaluation.examples import Example, Label
from lipcore.evaluation.labels import GivenNames
from lipcore.export.lips_files import Scheme
from lipcore.files import Arrays, StrPath
from lipcore.methods import TrainableMethod
from lipcore.models import color as color_model
from lipcore.models import networks
from lipcore.training import completion, own_pixels
from lipcore.training.color import fitting as color
from lipcore.training.data import mouths
from lipcore.training.data.banks import Bank, Row
from lipcore.training.dbn import fitting as dbn
from lipcore.windows import Window, as_complex, mouth_window

_ONE_HELD_OUT_IN = 5
_PART_STEPS = 0.5  # of the others' steps: each of its own teaches thousands of pixels
_WINDOWS_WITHOUT_LIPS = 3  # for each mouth: its surroundings teach what is not lips


def train(
    folder: StrPath,
    output: StrPath,
    *,
    method: TrainableMethod = "network",
    model: StrPath | None = None,
    scheme: Scheme | None = None,
    names: GivenNames = None,
    steps: int = 800,
    seed: int = 0,
) -> dict[str, Any]:
    """Fit a method to your own labelled pictures, and write its model.

    A fifth of the pictures is held out and scored. With five folders or more, whole folders are
    held out, so give each person their own.

    Parameters
    ----------
    folder : path
        Pictures with masks, label maps, or ``.pts``, LabelMe, COCO, CVAT or DeepLabCut labels.
    output : path
        The ``.npz`` file to write. Pass it as ``model`` to ``segment``, ``track`` and the rest.
    method : {"network", "color", "dbn"}
        What to fit. ``"network"`` needs the ``train`` extra, and its model also serves ``"fused"``.
    model : path, optional
        The model to start from, in place of the shipped one.
    scheme : {"celebamask", "face-parsing", "helen", "lapa", "lipcore"}, optional
        The numbers in label maps, if they follow one of these.
    names : dict, optional
        lipcore's name for each of your own label names, numbers or colors, as in ``evaluate``.
    steps : int
        How long ``"network"`` and ``"dbn"`` are fine-tuned. More steps follow the labels more
        closely, and forget more of what the model knew.
    seed : int
        The same seed holds out the same pictures, and gives the same model.

    Returns
    -------
    dict
        ``"trained_on"``, a number of mouths, and the held-out scores ``"before"`` and ``"after"``,
        as from ``evaluate``.

    Examples
    --------
    >>> import pathlib, shutil
    >>> from PIL import Image
    >>> pathlib.Path("ours").mkdir()
    >>> for name in "abcde":
    ...     _ = shutil.copy("face.jpg", f"ours/{name}.jpg")
    ...     Image.fromarray(lips.mask()).save(f"ours/{name}_mask.png")
    >>> report = lipcore.train("ours", "mine.npz", method="dbn", steps=10)
    >>> report["trained_on"], report["after"]["mouths"]
    (4, 1)
    """
    fit, start = methods.trainer(method), models.read(method, model)
    methods.named(method).load(model)
    if steps < 1:
        raise ValueError(f"steps must be at least 1, not {steps}")
    if Path(output).suffix.lower() != ".npz":
        raise InputError(f"{output}: a model's name ends in .npz")
    files.check_is_no_input(output, [model] if model else [])
    with files.replacing(output) as draft:  # first, so that a bad place costs no training
        draft.touch()
        fitting, held_out = split(labels.read_folder(folder, scheme, names).labels, seed)
        before, _ = report.run(held_out, method, model)
        helper = model if method == "network" else None
        examples = [completion.completed(x, helper) for x in progress.each(fitting, "preparing")]
        record = {"start": models.stamp(method, model), "mouths": len(examples)}
        record |= {"fine-tuned by": version("lipcore"), "steps": steps, "seed": seed}
        models.save(method, draft, models.stamped(fit(examples, start, steps, seed), record))
        after, _ = report.run(held_out, method, draft)
    return {"trained_on": len(fitting), "before": before, "after": after}


def split(found: Sequence[Label], seed: int) -> tuple[list[Label], list[Label]]:
    """Labels to train on, and a fifth to hold out: whole folders, if there are five or more."""
    by_folder = len({label.path.parent for label in found}) >= _ONE_HELD_OUT_IN
    groups = [label.path.parent if by_folder else label.path for label in found]
    distinct = sorted(set(groups))
    if len(distinct) < _ONE_HELD_OUT_IN:
        raise InputError(
            f"training needs at least {_ONE_HELD_OUT_IN} labelled pictures, not {len(distinct)}"
        )
    order = np.random.default_rng(seed).permutation(len(distinct))
    held = {distinct[index] for index in order[::_ONE_HELD_OUT_IN]}
    fitting = [label for label, group in zip(found, groups, strict=True) if group not in held]
    return fitting, [label for label, group in zip(found, groups, strict=True) if group in held]


def fit_color(examples: Sequence[Example], start: Arrays, steps: int, seed: int) -> Arrays:
    """The color method's trainer. It fits in one go, whatever ``steps`` is."""
    return color.train(_in_full_view(examples), color_model.migrated(start), seed)


def fit_dbn(examples: Sequence[Example], start: Arrays, steps: int, seed: int) -> Arrays:
    """The DBN method's trainer."""
    rng = np.random.default_rng(seed)
    with _bank(_rows(examples, rng)) as bank:
        arrays = start | dbn.train_observers(bank, start, 2 * steps, steps, rng)
        return arrays | dbn.train_pointwise(bank, arrays, steps, steps, rng)


def fit_network(examples: Sequence[Example], start: Arrays, steps: int, seed: int) -> Arrays:
    """The default method's trainer."""
    from lipcore.training.networks import edge_network, lip_network, part_network  # need torch

    rng, start = np.random.default_rng(seed), networks.completed(start)
    with _bank(_rows(examples, rng)) as bank:
        lips = lip_network.fine_tune(models.part(start, "lips"), bank, steps, rng)
        edges = edge_network.fine_tune(
            models.part(start, "edges"), networks.reader(lips), bank, steps, rng
        )
        with _bank(own_pixels.rows(examples, bank, rng)) as pixels:
            part_steps = max(round(_PART_STEPS * steps), 1)
            parts = part_network.fine_tune(models.part(start, "parts"), pixels, part_steps, rng)
    return start | models.joined(lips=lips, edges=edges, parts=parts)


@contextmanager
def _bank(rows: Iterable[Row]) -> Iterator[Bank]:
    with tempfile.TemporaryDirectory() as folder:
        Bank.write(Path(folder), rows)
        yield Bank.open(Path(folder))


def _rows(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[Row]:
    for example in _in_full_view(examples):
        rgb = mouths.read_rgb(example.path)
        lips = np.array([example.outer, example.inner])
        window = mouth_window(as_complex(example.outer))
        yield mouths.cut(
            rgb, window, mouths.shut(lips) if mouths.gap(lips) < mouths.SHUT_GAP else lips, "other"
        )
        for _ in range(_WINDOWS_WITHOUT_LIPS):
            away = rng.uniform(1, 2.5) * np.exp(1j * rng.uniform(0, 2 * np.pi))
            elsewhere = Window(window.center + away * window.axis, window.axis)
            yield mouths.cut(rgb, elsewhere, mouths.NO_LIPS, "nothing")


def _in_full_view(examples: Sequence[Example]) -> list[Example]:
    """The examples whose contours can be trusted."""
    if clear := [example for example in examples if not example.covered]:
        return clear
    raise InputError("training needs some mouths with no tongue or thing over the lips")
