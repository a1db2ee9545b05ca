"""The fused method: the default method's contours and masks, moved onto the edges of color."""

from collections.abc import Iterator

import numpy as np

from lipcore.kernels import Picture
from lipcore.methods import network
from lipcore.methods.method import Method
from lipcore.models import color, networks
from lipcore.models.networks import Networks
from lipcore.refine import fusion, sharpening
from lipcore.results.lips import Lips
from lipcore.settings import FusedSettings
from lipcore.windows import Window


def find(
    model: Networks, picture: Picture, hint: Window | None, settings: FusedSettings, seed: int
) -> Iterator[Lips]:
    """The lips at the user's ``hint``, or else of each face."""
    generic, rng = color.load().mixtures["opponent"], np.random.default_rng(seed)
    for lips in network.find(model, picture, hint, settings, seed):
        refined = fusion.refine(lips, picture, generic, settings, rng)
        yield sharpening.sharpened(refined, picture, settings)


METHOD = Method(name="fused", settings=FusedSettings, load=networks.load, in_photo=find)
