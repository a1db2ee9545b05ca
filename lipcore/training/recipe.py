"""Train the shipped models from the public sets, after ``teachers`` has labelled them::

    python -P -m lipcore.training.recipe DATA OUTPUT [STEP ...] [--leave-out SET]

Each step keeps its result under OUTPUT, so steps can be run one at a time.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
import typer

from lipcore import files, models
from lipcore.evaluation.examples import Example
from lipcore.files import Arrays
from lipcore.models import networks
from lipcore.training import motion
from lipcore.training.color import cascade
from lipcore.training.color import fitting as color
from lipcore.training.data import datasets, formats, hands, labels, mouths, scenes
from lipcore.training.data.banks import Bank
from lipcore.training.dbn import fitting as dbn
from lipcore.training.networks import (
    conventions,
    detector,
    edge_network,
    lip_network,
    mistakes,
    relabel,
)
from lipcore.training.networks.convnet import ConvNet

STEPS = (
    "banks",
    "detector",
    "teacher",
    "mine",
    "relabel",
    "lips",
    "sharpen",
    "polish",
    "edges",
    "network",
    "cascade",
    "color",
    "dbn",
)


class Recipe:
    """A method for each of ``STEPS``."""

    def __init__(
        self, data: Path, output: Path, sets: Sequence[str], length: float, pretrain: bool
    ) -> None:
        self._data, self._output, self._sets = data, output, sets
        self._length, self._pretrain = length, pretrain

    def banks(self, rng: np.random.Generator) -> None:
        Bank.write(self._output / "mouths", mouths.rows(self._data, self._sets))
        Bank.write(self._output / "scenes", scenes.rows(self._data, self._sets))
        Bank.write(self._output / "hands", hands.rows(self._data, self._sets))

    def detector(self, rng: np.random.Generator) -> None:
        faces, close_ups = self._bank("scenes"), self._bank("mouths")
        proposals = detector.train_proposals(faces, close_ups, self._steps(13_000), rng)
        face, lips = ConvNet(detector.FACE_LAYERS), lip_network.new_network(lip_network.LAYERS)
        detector.train_faces(face, faces, close_ups, proposals, self._steps(22_000), 3e-3, rng)
        lip_network.train(lips, close_ups, self._steps(6000), rng)
        self._keep(
            "first",
            models.joined(proposals=proposals.arrays(), face=face.arrays(), lips=lips.arrays()),
        )

    def mine(self, rng: np.random.Generator) -> None:
        first = self._kept("first")
        found = mistakes.mine(
            self._data, self._sets, networks.build(first, with_edges=False), -1, rng
        )
        for name, rows in zip(("scenes", "mouths"), found, strict=True):
            Bank.replace_group(self._output / name, mistakes.GROUP, rows)
        proposals = ConvNet.from_arrays(detector.PROPOSAL_LAYERS, models.part(first, "proposals"))
        face = ConvNet.from_arrays(detector.FACE_LAYERS, models.part(first, "face"))
        banks = self._bank("scenes"), self._bank("mouths")
        detector.train_faces(face, *banks, proposals, self._steps(12_000), 8e-4, rng)
        self._keep("detector", first | models.joined(face=face.arrays()))

    def teacher(self, rng: np.random.Generator) -> None:
        network, bank = lip_network.new_network(lip_network.TEACHER_LAYERS), self._bank("mouths")
        lip_network.train(network, bank, self._steps(14_000), rng)
        lip_network.train(network, bank, self._steps(22_000), rng, lip_network.TEACHER_SHARES, 2e-3)
        self._keep("teacher", network.arrays())

    def relabel(self, rng: np.random.Generator) -> None:
        teacher = networks.reader(self._kept("teacher"))
        self._keep("relabelled", relabel.relabelled(self._bank("mouths"), teacher, rng, True).table)

    def lips(self, rng: np.random.Generator) -> None:
        network = lip_network.new_network(lip_network.LAYERS)
        lip_network.train(network, self._relabelled(), self._steps(92_000), rng)
        self._keep("lips", network.arrays())

    def sharpen(self, rng: np.random.Generator) -> None:
        parts = models.joined(lips=self._kept("lips"), edges=self._edges("lips", 6000, 3e-3, rng))
        so_far = networks.build(self._kept("detector") | parts)
        _, false_mouths = mistakes.mine(self._data, self._sets, so_far, -2.5, rng)
        Bank.replace_group(self._output / "mouths", mistakes.GROUP, false_mouths)
        self._keep(
            "relabelled", relabel.relabelled(self._bank("mouths"), so_far.lips, rng, False).table
        )

    def polish(self, rng: np.random.Generator) -> None:
        network = ConvNet.from_arrays(lip_network.LAYERS, self._kept("lips"))
        bank, steps = self._relabelled(), self._steps(32_000)
        lip_network.train(network, bank, steps, rng, rate=7e-4, hands=self._bank("hands"))
        self._keep("polished", network.arrays())

    def edges(self, rng: np.random.Generator) -> None:
        self._keep("edges", self._edges("polished", 14_000, 6e-3, rng))

    def network(self, rng: np.random.Generator) -> None:
        lips = self._kept("polished")
        edges = conventions.centered(lips, self._kept("edges"), self._data, self._sets)
        arrays = self._kept("detector") | models.joined(lips=lips, edges=edges)
        models.save("network", self._output / "network.npz", arrays)

    def cascade(self, rng: np.random.Generator) -> None:
        self._keep("cascade", cascade.train(self._bank("scenes"), self._steps(16), rng))

    def color(self, rng: np.random.Generator) -> None:
        examples = []
        for dataset in self._sets:
            copies = (
                5 if dataset in ("london", "canada") else 1
            )  # few people, and the finest labels
            for photo, arcs in labels.people_labels(self._data, dataset).items():
                if not photo.held_out:
                    examples += [
                        Example.from_contours(photo.path, *formats.to_contours(arcs))
                    ] * copies
        models.save(
            "color", self._output / "color.npz", color.train(examples, self._kept("cascade"), 0)
        )

    def dbn(self, rng: np.random.Generator) -> None:
        bank, views, steps = self._relabelled(), self._steps(120_000), self._steps(20_000)
        arrays = dbn.shape_arrays(bank) | motion.prior(self._data, self._sets)
        arrays |= dbn.train_coarse(self._bank("scenes"), views, steps // 2, rng, self._pretrain)
        arrays |= dbn.train_observers(bank, arrays, views, steps, rng, self._pretrain)
        arrays |= motion.train(self._data, self._sets, arrays, rng)
        arrays |= dbn.harden(bank, arrays, views, steps, rng)
        models.save(
            "dbn", self._output / ("dbn.npz" if self._pretrain else "dbn-unpretrained.npz"), arrays
        )

    def _edges(self, lips: str, count: int, rate: float, rng: np.random.Generator) -> Arrays:
        network, reader = ConvNet(edge_network.LAYERS), networks.reader(self._kept(lips))
        bank, steps = self._bank("mouths"), self._steps(count)
        edge_network.train(network, reader, bank, steps, rng, rate, hands=self._bank("hands"))
        return network.arrays()

    def _steps(self, count: int) -> int:
        return max(round(count * self._length), 1)

    def _bank(self, name: str) -> Bank:
        return Bank.open(self._output / name)

    def _relabelled(self) -> Bank:
        return Bank(self._bank("mouths").crops, self._kept("relabelled"))

    def _keep(self, name: str, arrays: Arrays) -> None:
        files.save_arrays(self._output / f"{name}.step.npz", "step", 1, arrays, compress=False)

    def _kept(self, name: str) -> Arrays:
        path = self._output / f"{name}.step.npz"
        return files.load_arrays(path, "step", versions=[1], max_bytes=2**32)[1]


def main(
    data: Path,
    output: Path,
    steps: Annotated[
        list[str] | None, typer.Argument(help=f"Of {', '.join(STEPS)}. Default: all.")
    ] = None,
    leave_out: Annotated[list[str] | None, typer.Option(help="A set not to use.")] = None,
    length: Annotated[float, typer.Option(help="Scales how long everything trains.")] = 1,
    pretrain: Annotated[bool, typer.Option(help="Whether the DBNs start from RBMs.")] = True,
    seed: int = 0,
) -> None:
    """Write network.npz, color.npz and dbn.npz."""
    for given, known in ((steps, STEPS), (leave_out, datasets.DATASETS)):
        if unknown := set(given or ()) - set(known):
            raise typer.BadParameter(f"{', '.join(unknown)}: not one of {', '.join(known)}")
    cv2.setNumThreads(1)  # the crops are too small to share out
    torch.set_flush_denormal(True)
    recipe = Recipe(
        data, output, [s for s in datasets.DATASETS if s not in (leave_out or ())], length, pretrain
    )
    for step in steps or STEPS:
        torch.manual_seed(seed)
        getattr(recipe, step)(np.random.default_rng(seed))


if __name__ == "__main__":
    typer.run(main)
