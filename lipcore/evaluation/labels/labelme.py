"""LabelMe's JSON: the shapes of one picture."""

import base64
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lipcore.evaluation.examples import Example
from lipcore.evaluation.labels import shapes
from lipcore.evaluation.labels.shapes import Shape
from lipcore.evaluation.meanings import Meaning, Names
from lipcore.evaluation.outlines import Mask
from lipcore.media import pictures


def read(document: dict[str, Any], picture: Path, names: Names) -> Iterator[Example]:
    """The mouths in a parsed file."""
    size = shapes.checked_shape(picture, document.get("imageHeight"), document.get("imageWidth"))
    named = [(names.meaning(drawn["label"]), drawn) for drawn in document["shapes"]]
    known = [_shape(meaning, drawn) for meaning, drawn in named if meaning is not None]
    return shapes.mouths(picture, size, known)


def _shape(meaning: Meaning, drawn: dict[str, Any]) -> Shape:
    kind, points = drawn.get("shape_type") or "polygon", drawn["points"]
    group = str(drawn.get("group_id"))
    if kind in ("polygon", "oriented_rectangle"):
        return Shape.polygon(meaning, points, group)
    if kind == "linestrip":
        return Shape.line(meaning, points, group)
    if kind == "mask":
        x, y = map(round, points[0])
        return Shape.patch(meaning, _decoded(drawn["mask"]), x, y, group)
    if kind == "rectangle":
        low, high = complex(*np.min(points, axis=0)), complex(*np.max(points, axis=0))
        return Shape.figure(meaning, kind, (low + high) / 2, (high - low) / 2)
    if kind == "circle":
        center, rim = (complex(*point) for point in points)
        return Shape.figure(meaning, kind, center, abs(rim - center) * (1 + 1j))
    return Shape.polygon(meaning, points, group)._replace(unfit=f"a {kind}")


def _decoded(text: str) -> Mask:
    with Image.open(io.BytesIO(base64.b64decode(text)), formats=["PNG"]) as image:
        pictures.check_size(*image.size)
        return np.asarray(image.convert("L")) > 0
