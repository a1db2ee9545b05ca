"""What the steps of the recipe share: the data, the folder of results, and the record of who made
what."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lipcore import files, models
from lipcore.files import Arrays
from lipcore.training.data import datasets, sources
from lipcore.training.data.banks import Bank

_MAX_BYTES = 2**32


@dataclass(frozen=True)
class Workshop:
    """One run of the recipe, which may be spread over several commands."""

    data: Path
    output: Path
    used: Sequence[str]
    """The names of the ``sources`` that are not left out."""
    length: float
    """Scales how long everything trains, and how much is drawn and rendered."""
    pretrain: bool
    """Whether the DBNs start from RBMs."""
    commit: str
    seed: int

    @property
    def sets(self) -> list[str]:
        """The sets of photos and clips that are used."""
        return [name for name in datasets.DATASETS if name in self.used]

    def scaled(self, count: int) -> int:
        """A number of steps or pictures at this run's length."""
        return max(round(count * self.length), 1)

    def bank(self, name: str) -> Bank:
        """A bank that an earlier step wrote."""
        return Bank.open(self.output / name)

    def loaded(self, name: str) -> Bank:
        """A bank in memory, for long training: the system may drop the pages of a mapped one."""
        bank = self.bank(name)
        return Bank(np.array(bank.crops), bank.table)

    def keep(self, name: str, arrays: Arrays) -> None:
        """Store arrays for later steps."""
        files.save_arrays(self.output / f"{name}.step.npz", "step", 1, arrays, compress=False)

    def kept(self, name: str) -> Arrays:
        """What ``keep`` stored."""
        path = self.output / f"{name}.step.npz"
        return files.load_arrays(path, "step", versions=(1,), max_bytes=_MAX_BYTES)[1]

    def record(self, step: str) -> None:
        """Note how a step is run, for the stamps of the models that come of it."""
        self.output.mkdir(parents=True, exist_ok=True)
        how = {"commit": self.commit, "seed": self.seed, "length": self.length, "used": self.used}
        (self.output / f"{step}.json").write_text(json.dumps(how))

    def ship(self, kind: str, arrays: Arrays, steps: Sequence[str], name: str = "") -> None:
        """Write a model file, stamped with how ``steps`` were run and with their sources' pins."""
        how = {step: json.loads((self.output / f"{step}.json").read_text()) for step in steps}
        used = {name for each in how.values() for name in each.pop("used")}
        stamp = {"steps": how, "sources": sources.pins(used)}
        models.save(kind, self.output / f"{name or kind}.npz", models.stamped(arrays, stamp))
