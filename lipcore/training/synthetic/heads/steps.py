"""The recipe's steps that render heads. They do nothing if the 3D head is left out."""

from collections.abc import Iterator
from dataclasses import fields
from itertools import islice
from typing import Any

import numpy as np

from lipcore import progress
from lipcore.training.data.banks import Bank, Row
from lipcore.training.synthetic.heads import close_ups, ict, whole
from lipcore.training.synthetic.heads.people import Photos
from lipcore.training.workshop import Workshop

_SHARD = 1000


def render_mouths(shop: Workshop, rng: np.random.Generator) -> None:
    """Write ``heads/train-NN.npz`` and ``heads/held-out-NN.npz``: ``RenderedMouth``'s fields."""
    if "ict" not in shop.used:
        return
    model, folder = ict.load(shop.data), shop.output / "heads"
    folder.mkdir(exist_ok=True)
    for name, held_out, count in (("train", False, 12_000), ("held-out", True, 600)):
        photos = Photos(shop.data, held_out, shop.sets)
        endless = close_ups.render(model, photos.random_skins(model, rng), photos.backgrounds, rng)
        mouths = islice(endless, shop.scaled(count))
        for index in progress.each(range(-(-shop.scaled(count) // _SHARD)), name):
            shard = list(islice(mouths, _SHARD))
            columns: dict[str, Any] = {
                field.name: [getattr(mouth, field.name) for mouth in shard]
                for field in fields(close_ups.RenderedMouth)
            }
            np.savez(folder / f"{name}-{index:02}.npz", **columns)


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
