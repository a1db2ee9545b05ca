"""Rendered heads: a source of exact labels, with skin from the training photos."""

from lipcore.training.synthetic.heads.close_ups import RenderedMouth, mouths
from lipcore.training.synthetic.heads.tracing import Shown

__all__ = ["RenderedMouth", "Shown", "mouths"]
