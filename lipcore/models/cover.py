"""The network that finds what is in front of the lower face, further out than the part network.

Its recipe and its caller both read the layout here.
"""

from functools import cache

from lipcore import models
from lipcore.files import Arrays
from lipcore.kernels import Network
from lipcore.models.networks import network

WIDTH, HEIGHT = 80, 68
SPAN = 2.7
"""The window's width in mouth sizes. It is centered on the mouth."""
CELL, SPLIT = 4, 2
"""The network gives ``SPLIT`` x ``SPLIT`` logits for each cell of ``CELL`` x ``CELL`` pixels."""


@cache
def load() -> Network:
    """The shipped network."""
    return models.load("cover", None, build)


def build(arrays: Arrays) -> Network:
    """The network in a model's arrays."""
    return network(models.part(arrays, "cover"), standardize=True, fine_outputs=False)
