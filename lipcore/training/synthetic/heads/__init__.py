"""Rendered heads: a source of exact labels, with skin from the training photos."""

from lipcore.training.synthetic.heads.close_ups import RenderedMouth, mouths
from lipcore.training.synthetic.heads.shapes import Expression, Gap
from lipcore.training.synthetic.heads.tracing import Shown
from lipcore.training.synthetic.heads.whole import RenderedFace, Sitter, faces, sitters

__all__ = [
    "Expression",
    "Gap",
    "RenderedFace",
    "RenderedMouth",
    "Shown",
    "Sitter",
    "faces",
    "mouths",
    "sitters",
]
