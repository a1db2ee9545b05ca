"""CVAT's own XML, "CVAT for images"."""

from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from lipcore.evaluation.examples import Example
from lipcore.evaluation.labels import shapes
from lipcore.evaluation.labels.shapes import Shape
from lipcore.evaluation.meanings import Meaning, Names
from lipcore.media import pictures


def read(root: Element, find: Callable[[str], Path], names: Names) -> Iterator[Example]:
    """The mouths in a parsed file. ``find`` gives the picture for a name."""
    if root.find("track") is not None:
        raise ValueError('it has tracks; export it as "CVAT for images", with the images')
    for image in root.iterfind("image"):
        named = [(names.meaning(each.get("label")), each) for each in image if each.tag != "tag"]
        drawn = [_shape(meaning, each) for meaning, each in named if meaning is not None]
        if drawn:
            picture = find(image.attrib["name"])
            size = shapes.checked_shape(picture, image.get("height"), image.get("width"))
            yield from shapes.mouths(picture, size, drawn)


def _shape(meaning: Meaning, element: Element) -> Shape:
    kind, values, group = element.tag, element.attrib, element.get("group_id")

    def point(x: str, y: str) -> complex:
        return complex(float(values[x]), float(values[y]))

    degrees = float(values.get("rotation", 0))
    if kind == "mask":
        x, y, width, height = (int(values[key]) for key in ("left", "top", "width", "height"))
        pictures.check_size(width, height)
        by_row = shapes.from_runs([int(run) for run in values["rle"].split(",")], width * height)
        return Shape.patch(meaning, by_row.reshape(height, width), x, y, group)
    if kind == "box":
        low, high = point("xtl", "ytl"), point("xbr", "ybr")
        return Shape.figure(meaning, "rectangle", (low + high) / 2, (high - low) / 2, degrees)
    if kind == "ellipse":
        return Shape.figure(meaning, "plain ellipse", point("cx", "cy"), point("rx", "ry"), degrees)
    points = [list(map(float, pair.split(","))) for pair in values.get("points", "0,0").split(";")]
    if kind == "polyline":
        return Shape.line(meaning, points, group)
    shape = Shape.polygon(meaning, points, group)
    return shape if kind == "polygon" else shape._replace(unfit=kind)
