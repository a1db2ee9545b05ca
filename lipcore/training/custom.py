"""Fit a method to a user's own labelled pictures, with the recipes of the shipped models."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lipcore import methods, models, segmentation
from lipcore.errors import InputError
from lipcore.evaluation.examples import Example
from lipcore.files import Arrays, StrPath
from lipcore.geometry.contours import LOWER, UPPER, Points
from lipcore.methods import TrainableMethod
from lipcore.models import networks
from lipcore.training.color import fitting as color
from lipcore.training.data import mouths
from lipcore.training.data.banks import Bank
from lipcore.training.dbn import fitting as dbn
from lipcore.windows import Window, as_complex, mouth_window

_LEAST_PICTURES = 5


def split(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Examples to train on, and a fifth to hold out.

    With five folders or more, whole folders are held out: put each person in their own.
    """
    by_folder = len({example.path.parent for example in examples}) >= 5
    groups = [example.path.parent if by_folder else example.path for example in examples]
    distinct = sorted(set(groups))
    if len(distinct) < _LEAST_PICTURES:
        raise InputError(
            f"training needs at least {_LEAST_PICTURES} labelled pictures, not {len(distinct)}"
        )
    held = {
        distinct[index] for index in np.random.default_rng(seed).permutation(len(distinct))[::5]
    }
    pairs = list(zip(examples, groups, strict=True))
    return [e for e, group in pairs if group not in held], [
        e for e, group in pairs if group in held
    ]


def fit(
    examples: Sequence[Example],
    method: TrainableMethod,
    start: StrPath | None,
    steps: int,
    seed: int,
) -> Arrays:
    """A model's arrays. What lip labels cannot teach (faces, motion) is kept from ``start``."""
    return methods.trainer(method)(examples, models.read(method, start), steps, seed)


def fit_color(examples: Sequence[Example], start: Arrays, steps: int, seed: int) -> Arrays:
    """The color method's trainer. It fits in one go, whatever ``steps`` is."""
    return color.train(examples, models.part(start, "cascade"), seed)


def fit_dbn(examples: Sequence[Example], start: Arrays, steps: int, seed: int) -> Arrays:
    """The DBN method's trainer."""
    rng = np.random.default_rng(seed)
    with _bank(examples, rng) as bank:
        return start | dbn.train_observers(bank, start, 4 * steps, steps, rng)


def fit_network(examples: Sequence[Example], start: Arrays, steps: int, seed: int) -> Arrays:
    """The default method's trainer."""
    from lipcore.training.networks import edge_network, lip_network  # only these need torch

    rng, start = np.random.default_rng(seed), networks.completed(start)
    with _bank(examples, rng) as bank:
        lips = lip_network.fine_tune(models.part(start, "lips"), bank, steps, rng)
        edges = edge_network.fine_tune(
            models.part(start, "edges"), networks.reader(lips), bank, steps, rng
        )
    return start | models.joined(lips=lips, edges=edges)


@contextmanager
def _bank(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[Bank]:
    with tempfile.TemporaryDirectory() as folder:
        Bank.write(Path(folder), _rows(examples, rng))
        yield Bank.open(Path(folder))


def _rows(
    examples: Sequence[Example], rng: np.random.Generator
) -> Iterator[tuple[Any, dict[str, Any]]]:
    for example in examples:
        rgb = mouths.read_rgb(example.path)
        lips = np.stack([example.outer, _inner(example, rgb)])
        window = mouth_window(as_complex(example.outer))
        yield mouths.cut(
            rgb, window, mouths.shut(lips) if mouths.gap(lips) < mouths.SHUT_GAP else lips, "other"
        )
        for _ in range(3):  # the rest of the face and what is around it teach what is not lips
            away = rng.uniform(1, 2.5) * np.exp(1j * rng.uniform(0, 2 * np.pi))
            elsewhere = Window(window.center + away * window.axis, window.axis)
            yield mouths.cut(rgb, elsewhere, mouths.NO_LIPS, "nothing")


def _inner(example: Example, rgb: Any) -> Points:
    """The label's inner contour, or else the shipped network's, or else a shut one."""
    if example.inner is not None:
        return example.inner
    found = segmentation.segment(rgb, corners=example.outer[UPPER[[0, -1]]])
    if found and found.inner is not None:
        return found.inner
    inner = example.outer.copy()
    inner[UPPER] = inner[LOWER] = 0.6 * example.outer[UPPER] + 0.4 * example.outer[LOWER]
    return inner
