"""The recipe's steps that cut and draw the banks."""

from itertools import chain

import numpy as np

from lipcore.training.data import cutouts, hands, mouths, parts, scenes
from lipcore.training.data.banks import Bank
from lipcore.training.synthetic import things
from lipcore.training.workshop import Workshop


def cut(shop: Workshop, rng: np.random.Generator) -> None:
    """Cut the mouths out, with people's labels or else MediaPipe's, mapped to people's."""
    Bank.write(shop.output / "mouths", mouths.rows(shop.data, shop.sets))


def cut_scenes(shop: Workshop, rng: np.random.Generator) -> None:
    """Cut the faces out."""
    Bank.write(shop.output / "scenes", scenes.rows(shop.data, shop.sets))


def draw_things(shop: Workshop, rng: np.random.Generator) -> None:
    """Collect what gets in front of mouths: real hands, objects and masks, and drawn things."""
    textures, real = shop.bank("mouths"), hands.rows(shop.data, shop.sets)
    if "sam" in shop.used:
        cutter = cutouts.Cutter()
        objects = cutouts.objects(cutter, shop.data, shop.sets, rng)
        real = chain(cutouts.hands(cutter, real), objects)
    rows = chain(
        things.drawn(textures, shop.scaled(700), rng),
        real,
        things.masks(shop.data, textures, shop.scaled(15), rng) if "masks" in shop.used else (),
    )
    Bank.write(shop.output / "things", rows)


def draw_mouths(shop: Workshop, rng: np.random.Generator) -> None:
    """Label the real mouths' pixels, and draw openings and tongues into some."""
    bank = shop.bank("mouths")
    Bank.write(shop.output / "real", parts.real(bank, rng))
    Bank.write(shop.output / "drawn", parts.drawn(bank, shop.scaled(20_000), rng))


def cut_rendered(shop: Workshop, rng: np.random.Generator) -> None:
    """Cut the rendered heads' mouths as the real ones are cut."""
    if "ict" in shop.used:
        Bank.write(shop.output / "rendered", parts.rendered(shop.output / "heads"))
