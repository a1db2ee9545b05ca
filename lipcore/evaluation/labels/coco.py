"""COCO's JSON: polygons and run-length masks, for any number of pictures."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lipcore.evaluation.examples import Example
from lipcore.evaluation.labels import shapes
from lipcore.evaluation.labels.shapes import Shape
from lipcore.evaluation.meanings import Meaning, Names

# A compressed count is a string of 6-bit letters, the lowest first: 5 bits of it, and "more".
_FIRST_LETTER, _BITS, _MORE, _SIGN = ord("0"), 5, 0x20, 0x10


def read(document: dict[str, Any], find: Callable[[str], Path], names: Names) -> Iterator[Example]:
    """The mouths in a parsed file. ``find`` gives the picture for a ``file_name``."""
    meanings = {each["id"]: names.meaning(each["name"]) for each in document["categories"]}
    images = {image["id"]: image for image in document["images"]}
    by_image = defaultdict(list)
    for annotation in document["annotations"]:
        if (meaning := meanings[annotation["category_id"]]) is not None:
            by_image[annotation["image_id"]].append((meaning, annotation))
    for image_id, annotations in by_image.items():
        image = images[image_id]
        picture = find(image["file_name"])
        size = shapes.checked_shape(picture, image.get("height"), image.get("width"))
        drawn = [shape for meaning, each in annotations for shape in _shapes(meaning, each, size)]
        yield from shapes.mouths(picture, size, drawn)


def _shapes(meaning: Meaning, annotation: dict[str, Any], size: tuple[int, int]) -> list[Shape]:
    segmentation = annotation.get("segmentation")
    if not segmentation:
        x, y, width, height = annotation["bbox"]
        radii = complex(width, height) / 2
        return [Shape.figure(meaning, "rectangle", complex(x, y) + radii, radii)]
    if isinstance(segmentation, list):
        # Two polygons of "lips" are a whole mouth. Anything else may be a part of one.
        is_mouth = meaning == Meaning.LIPS and len(segmentation) == 2
        group = annotation.get("id") if is_mouth else None
        return [Shape.polygon(meaning, np.reshape(each, (-1, 2)), group) for each in segmentation]
    if tuple(segmentation["size"]) != size:
        raise ValueError(f"a mask's height and width are {segmentation['size']}, not {list(size)}")
    counts = segmentation["counts"]
    runs = _uncompressed(counts) if isinstance(counts, str) else counts
    by_column = shapes.from_runs(runs, size[0] * size[1]).reshape(size[::-1])
    return [Shape.patch(meaning, by_column.T, 0, 0)]


def _uncompressed(text: str) -> list[int]:
    runs: list[int] = []
    value = shift = 0
    for letter in text:
        code = ord(letter) - _FIRST_LETTER
        value |= (code % _MORE) << shift
        shift += _BITS
        if not code & _MORE:
            if code & _SIGN:
                value -= 1 << shift
            # From the fourth on, a count is stored as its difference from the last of its kind.
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = shift = 0
    return runs
