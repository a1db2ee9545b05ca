"""The recipe's steps that render heads. They do nothing if their 3D head is left out."""

from collections.abc import Iterator
from dataclasses import fields
from itertools import islice
from typing import Any

import numpy as np

from lipcore import progress
from lipcore.training.data.banks import Bank, Row
from lipcore.training.synthetic.heads import close_ups, ict, makehuman, whole
from lipcore.training.synthetic.heads.model import HeadModel
from lipcore.training.synthetic.heads.people import Photos
from lipcore.training.workshop import Workshop

_SHARD = 1000


def render_mouths(shop: Workshop, rng: np.random.Generator) -> None:
    """Write ``heads/train-*.npz`` and ``heads/held-out-*.npz``: ``RenderedMouth``'s fields."""
    if "ict" in shop.used:
        _write_mouths(shop, ict.load(shop.data), "ict", 12_000, rng)


def render_second_head(shop: Workshop, rng: np.random.Generator) -> None:
    """The same with MakeHuman's head, which borrows the first one's teeth."""
    if {"ict", "anny"} <= set(shop.used):
        _write_mouths(shop, makehuman.load(shop.data), "makehuman", 5000, rng)


def _write_mouths(
    shop: Workshop, model: HeadModel, head: str, count: int, rng: np.random.Generator
) -> None:
    folder = shop.output / "heads"
    folder.mkdir(exist_ok=True)
    for name, held_out, wanted in (("train", False, count), ("held-out", True, count // 20)):
        photos = Photos(shop.data, held_out, shop.sets)
        endless = close_ups.render(model, photos.random_skins(model, rng), photos.backgrounds, rng)
        mouths = islice(endless, shop.scaled(wanted))
        for index in progress.each(range(-(-shop.scaled(wanted) // _SHARD)), name):
            shard = list(islice(mouths, _SHARD))
            columns: dict[str, Any] = {
                field.name: [getattr(mouth, field.name) for mouth in shard]
                for field in fields(close_ups.RenderedMouth)
            }
            np.savez(folder / f"{name}-{head}-{index:02}.npz", **columns)


def render_faces(shop: Workshop, rng: np.random.Generator) -> None:
    """Write the bank ``head-faces``: RGBA crops, with ``face`` values, ``pose`` and ``lips``."""

    def rows() -> Iterator[Row]:
        for held_out, count in ((False, 8000), (True, 400)):
            stills = whole.stills(Photos(shop.data, held_out, shop.sets), rng)
            for head in islice(stills, shop.scaled(count)):
                labels = {"face": head.face.values, "pose": head.face.pose, "lips": head.lips}
                row = labels | {"held_out": held_out, "group": "rendered", "weight": 1.0}
                yield np.dstack([head.pixels, head.alpha]), row

    if "ict" in shop.used:
        Bank.write(shop.output / "head-faces", rows())
