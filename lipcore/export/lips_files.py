"""A photo's lips as masks, label maps and annotation files."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lipcore import files
from lipcore.export import overlay
from lipcore.geometry import contours
from lipcore.geometry.contours import Points
from lipcore.results.lips import Lips
from lipcore.results.parts import Part

Format = Literal["mask", "alpha", "labels", "json", "coco", "labelme", "pts"]
SUFFIXES: dict[Format, str] = {
    "mask": ".png",
    "alpha": ".png",
    "labels": ".png",
    "json": ".json",
    "coco": ".json",
    "labelme": ".json",
    "pts": ".pts",
}

Scheme = Literal["celebamask", "face-parsing", "helen", "lapa", "lipcore"]
SCHEMES: dict[Scheme, dict[Part, int]] = {
    "celebamask": {"upper": 11, "opening": 10, "lower": 12},
    "face-parsing": {"upper": 12, "opening": 11, "lower": 13},
    "helen": {"upper": 7, "opening": 8, "lower": 9},
    "lapa": {"upper": 7, "opening": 8, "lower": 9},
    "lipcore": {"upper": 1, "lower": 2, "opening": 5, "teeth": 3, "tongue": 4, "front": 6},
}
_ONLY_IN_PIXELS = "teeth", "tongue", "front"

# Where points 48-67 of the 68-point scheme lie along the outer and the inner contour.
_OUTER_68 = (0, 3.2, 6.2, 8, 9.8, 12.8, 16, 19.1, 21.9, 24, 26.1, 28.9)
_INNER_68 = (0, 5.8, 8, 10.2, 16, 21.8, 24, 26.2)


def save(
    found: Sequence[Lips],
    photo: Path,
    shape: tuple[int, int],
    path: Path,
    format: Format,
    part: Part = "lips",
    scheme: Scheme = "celebamask",
) -> None:
    """Write a photo's lips as a mask, a label map or an annotation file.

    Parameters
    ----------
    found : sequence of Lips
        The lips of each face. With none, the mask or the list is empty.
    photo : Path
        The photo, which annotation files name.
    shape : (int, int)
        Its upright height and width.
    path : Path
        The file to write, whose suffix should be ``SUFFIXES[format]``.
    format : {"mask", "alpha", "labels", "json", "coco", "labelme", "pts"}
        What to write.
    part : str
        What a mask or an alpha shows, as in ``Lips.mask``.
    scheme : {"celebamask", "face-parsing", "helen", "lapa", "lipcore"}
        The numbers in a label map.

    Examples
    --------
    >>> from pathlib import Path
    >>> from lipcore.export import lips_files
    >>> lips_files.save([lips], Path("face.jpg"), lips.shape, Path("face.pts"), "pts")
    >>> Path("face.pts").read_text().splitlines()[1]
    'n_points: 20'
    """
    if SUFFIXES[format] == ".png":
        pixels = np.zeros(shape, np.uint8)
        for lips in found:
            np.maximum(pixels, _layer(lips, format, part, scheme), out=pixels)
        return overlay.save_picture(pixels, path)
    if format == "pts":
        text = pts(found)
    elif format == "labelme":
        text = json.dumps(labelme(found, os.path.relpath(photo, path.parent), shape))
    else:
        text = json.dumps((coco if format == "coco" else plain)(found, photo.name, shape))
    with files.replacing(path) as partial:
        partial.write_text(text + "\n", encoding="utf-8")


def _layer(lips: Lips, format: Format, part: Part, scheme: Scheme) -> NDArray[np.uint8]:
    if format == "labels":
        return label_map(lips, scheme)
    if format == "mask":
        return lips.mask(part) * np.uint8(255)
    return (lips.alpha(part) * 255 + 0.5).astype(np.uint8)


def label_map(lips: Lips, scheme: Scheme = "celebamask") -> NDArray[np.uint8]:
    """A face-parsing scheme's numbers on the parts of a mouth, and 0 elsewhere.

    Parameters
    ----------
    lips : Lips
        With an inner contour.
    scheme : {"celebamask", "face-parsing", "helen", "lapa", "lipcore"}
        Only ``"lipcore"`` has numbers for teeth, tongue and things in front.

    Returns
    -------
    (H, W) uint8 array

    Examples
    --------
    >>> from lipcore.export import lips_files
    >>> np.unique(lips_files.label_map(lips, "lapa")).tolist()
    [0, 7, 8, 9]
    """
    labels = np.zeros(lips.shape, np.uint8)
    for part, number in SCHEMES[scheme].items():
        if lips.pixels or part not in _ONLY_IN_PIXELS:
            labels[lips.mask(part)] = number
    return labels


def points_68(lips: Lips) -> Points:
    """Points 48 to 67 of the 68-point scheme.

    Parameters
    ----------
    lips : Lips
        With an inner contour.

    Returns
    -------
    (20, 2) array
        x, y with pixel centers at integers, like all of lipcore's points.

    Examples
    --------
    >>> from lipcore.export import lips_files
    >>> bool(np.allclose(lips_files.points_68(lips)[[0, 6]], lips.corners, atol=0.01))
    True
    """
    lines = [contours.outline(each) for each in (lips.outer, _inner(lips))]
    steps = np.arange(len(lines[0])) * contours.POINTS / len(lines[0])
    return np.concatenate(
        [
            np.stack([np.interp(places, steps, axis) for axis in line.T], axis=1)
            for line, places in zip(lines, (_OUTER_68, _INNER_68), strict=True)
        ]
    )


def pts(found: Sequence[Lips]) -> str:
    """An ibug file, which is 1-based, with 20 points for each face."""
    lines = [f"{x:.3f} {y:.3f}" for lips in found for x, y in points_68(lips) + 1]
    return "\n".join(["version: 1", f"n_points: {len(lines)}", "{", *lines, "}"])


def plain(found: Sequence[Lips], name: str, shape: tuple[int, int]) -> dict[str, Any]:
    """lipcore's own JSON."""
    entries = [
        {
            "confidence": round(lips.confidence, 3),
            "stage": lips.stage,
            "outer": _listed(lips.outer),
            "inner": None if lips.inner is None else _listed(lips.inner),
            "face": lips.face
            and {key: _listed(getattr(lips.face, key)) for key in ("box", "eyes", "nose")},
            "measures": {key: _listed(np.array(value)) for key, value in lips.measures.items()},
        }
        for lips in found
    ]
    return {"image": name, "height": shape[0], "width": shape[1], "lips": entries}


def coco(found: Sequence[Lips], name: str, shape: tuple[int, int]) -> dict[str, Any]:
    """A COCO data set of one picture. A polygon has no holes, so lips are two polygons."""
    annotations = []
    for number, lips in enumerate(found, 1):
        polygons = [polygon + 0.5 for polygon in _polygons(lips).values()]
        low, high = np.concatenate(polygons).min(axis=0), np.concatenate(polygons).max(axis=0)
        annotations.append(
            {
                "id": number,
                "image_id": 1,
                "category_id": 1,
                "iscrowd": 0,
                "segmentation": [_listed(polygon.ravel()) for polygon in polygons],
                "area": round(sum(abs(float(contours.area(polygon))) for polygon in polygons), 2),
                "bbox": _listed(np.r_[low, high - low]),
                "score": round(lips.confidence, 3),
            }
        )
    return {
        "info": {"description": "model-labelled by lipcore"},
        "images": [{"id": 1, "file_name": name, "height": shape[0], "width": shape[1]}],
        "categories": [{"id": 1, "name": "lips"}],
        "annotations": annotations,
    }


def labelme(found: Sequence[Lips], image_path: str, shape: tuple[int, int]) -> dict[str, Any]:
    """A LabelMe file with an ``upper_lip`` and a ``lower_lip`` polygon for each face."""
    shapes = [
        {
            "label": label,
            "points": _listed(polygon + 0.5),
            "group_id": group,
            "shape_type": "polygon",
            "flags": {},
        }
        for group, lips in enumerate(found)
        for label, polygon in _polygons(lips).items()
    ]
    return {
        "version": "5.0.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": image_path,
        "imageData": None,
        "imageHeight": shape[0],
        "imageWidth": shape[1],
    }


def _polygons(lips: Lips) -> dict[str, Points]:
    if lips.inner is None:
        return {"mouth": lips.outer}
    arcs = {"upper_lip": contours.UPPER, "lower_lip": contours.LOWER}
    return {label: np.r_[lips.outer[arc], lips.inner[arc[::-1]]] for label, arc in arcs.items()}


def _inner(lips: Lips) -> Points:
    if lips.inner is None:
        raise ValueError("the 68-point scheme needs an inner contour, which the color method lacks")
    return lips.inner


def _listed(values: Points) -> Any:
    return np.where(np.isnan(values), None, values.astype(float).round(2)).tolist()  # type: ignore[call-overload]
