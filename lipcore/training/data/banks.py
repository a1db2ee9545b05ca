"""Banks: crops of the training pictures at one scale, cut once and memory-mapped in training."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore import kernels
from lipcore.geometry.contours import Points
from lipcore.windows import Window

Row = tuple[NDArray[np.uint8], dict[str, Any]]
"""A crop, and its row of the table."""


@dataclass
class Bank:
    """RGB crops (N, H, W, 3), and a table with a row for each."""

    crops: NDArray[np.uint8]
    table: dict[str, NDArray[Any]]

    @classmethod
    def write(cls, folder: Path, rows: Iterable[Row]) -> None:
        """Store crops of one size, each with its row of the table."""
        folder.mkdir(parents=True, exist_ok=True)
        table = []
        with (folder / "crops.rgb").open("wb") as file:
            for crop, row in rows:
                file.write(crop.tobytes())
                table.append(row)
        columns: dict[str, Any] = {key: [row[key] for row in table] for key in table[0]}
        np.savez(folder / "table.npz", shape=(len(table), *crop.shape), **columns)

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Bank":
        """A bank that stays in memory."""
        crops, table = zip(*rows, strict=True)
        return cls(
            np.stack(crops), {key: np.array([row[key] for row in table]) for key in table[0]}
        )

    @classmethod
    def open(cls, folder: Path) -> "Bank":
        """Map what ``write`` stored."""
        with np.load(folder / "table.npz") as file:
            table = dict(file)
        crops = np.memmap(folder / "crops.rgb", np.uint8, "r", shape=tuple(table.pop("shape")))
        return cls(np.asarray(crops), table)

    def part(self, rows: NDArray[np.integer[Any]]) -> "Bank":
        """A copy of some rows, from all of which ``draw`` draws."""
        table = {name: column[rows] for name, column in self.table.items()}
        return Bank(self.crops[rows], table | {"held_out": np.zeros(len(rows), bool)})

    def draw(self, shares: dict[str, float], count: int, rng: np.random.Generator) -> NDArray[Any]:
        """Rows of people who are not held out. ``shares`` weighs the table's ``group`` column."""
        odds = np.where(self.table["held_out"], 0.0, self.table["weight"])
        for group in np.unique(self.table["group"]):
            members = self.table["group"] == group
            odds[members] *= shares.get(group, 0) / max(odds[members].sum(), 1e-9)
        return rng.choice(len(odds), count, p=odds / odds.sum())


def cut(
    rgb: NDArray[np.uint8], center: complex, axis: complex, size: tuple[int, int]
) -> tuple[NDArray[np.uint8], Points]:
    """An anti-aliased (width, height) crop, one of whose pixels spans ``axis`` in the picture.

    Also returns the 2x3 matrix from the picture to the crop.
    """
    warp = Window(center, axis * size[0]).warp(*size, 1)
    to_crop = np.reshape(kernels.inverse(warp), (2, 3))
    factor = int(np.ceil(abs(axis)))
    enlarged = to_crop * factor
    enlarged[:, 2] += (factor - 1) / 2
    crop = cv2.warpAffine(
        rgb,
        enlarged,
        (size[0] * factor, size[1] * factor),
        flags=cv2.INTER_CUBIC if factor == 1 else cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(cv2.resize(crop, size, interpolation=cv2.INTER_AREA), np.uint8), to_crop
