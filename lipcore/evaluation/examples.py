"""Pictures with labelled lips, and the reader for a user's folder of them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipcore.errors import InputError
from lipcore.evaluation.scores import Truth
from lipcore.export.lips_files import SCHEMES, Scheme
from lipcore.folders import Listing
from lipcore.geometry import contours
from lipcore.geometry.contours import LEFT, RIGHT, Points
from lipcore.media import photos
from lipcore.windows import Window, as_complex

MAX_LABEL_BYTES = 256 * 2**20

_MASK_NAME = re.compile(r"(.+)[._-](mask|label)s?", re.IGNORECASE)
_LABEL_FOLDERS = {"masks", "labels", "annotations"}
_PICTURE_FOLDERS = {"images", "pictures", "photos"}
_LABELME_PARTS = {
    **dict.fromkeys(("upperlip", "upper", "ulip"), "upper"),
    **dict.fromkeys(("lowerlip", "lower", "llip"), "lower"),
    **dict.fromkeys(("mouth", "lips", "lip", "outer", "outerlip", "outerlips"), "mouth"),
    **dict.fromkeys(("opening", "inner", "innerlip", "innerlips", "innermouth"), "opening"),
}
_ARCS_68 = (range(7), (0, 11, 10, 9, 8, 7, 6), range(12, 17), (12, 19, 18, 17, 16))


class Example(NamedTuple):
    """One labelled mouth. Contours are (32, 2); some labels have no inner one."""

    path: Path
    outer: Points
    inner: Points | None
    truth: Truth

    @classmethod
    def from_contours(cls, path: Path, outer: Points, inner: Points | None = None) -> "Example":
        """From contours in the upright picture."""
        shape = photos.upright_shape(path)
        if not (np.abs(outer - np.array(shape[::-1]) / 2) < shape[::-1]).all():
            raise ValueError("the lips lie outside the picture")
        truth = Truth.from_contours(outer, inner, shape)
        if truth.mouth.sum() < 8:
            raise ValueError("the lips enclose next to nothing of the picture")
        return cls(path, outer, inner, truth)

    @property
    def corners(self) -> Window:
        """The window whose axis runs from the left corner to the right."""
        left, right = as_complex(self.outer[[LEFT, RIGHT]]).tolist()
        return Window((left + right) / 2, right - left)


def read_folder(folder: Path, scheme: Scheme | None = None) -> list[Example]:
    """Every labelled mouth under a folder; docs/training.md has the formats."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    shown: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    labels: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path in sorted(Listing.of(folder).files):
        *parents, stem = (
            part.casefold() for part in path.relative_to(folder).with_suffix("").parts
        )
        suffix, named = path.suffix.lower(), _MASK_NAME.fullmatch(stem)
        key = (
            *(p for p in parents if p not in _LABEL_FOLDERS | _PICTURE_FOLDERS),
            named[1] if named else stem,
        )
        if suffix in (".pts", ".json") or (
            suffix in photos.SUFFIXES and (named or _LABEL_FOLDERS & set(parents))
        ):
            labels[key].append(path)
        elif suffix in photos.SUFFIXES:
            shown[key].append(path)

    examples: list[Example] = []
    for key, (label, *more) in labels.items():
        if key not in shown and label.suffix.lower() == ".json":
            continue
        if more or len(shown[key]) != 1:
            others = ", ".join(map(str, more + shown[key])) or "none"
            raise InputError(
                f"{label}: a label needs one picture and no rival; of this name there are: {others}"
            )
        try:
            examples += read_label(label, shown[key][0], scheme)
        except (KeyError, TypeError, AttributeError, RecursionError, OverflowError) as error:
            raise InputError(f"{label}: not a LabelMe file ({error!r})") from None
        except (ValueError, OSError) as error:
            raise InputError(f"{label}: {error}") from None
    if not examples:
        raise InputError(
            f"{folder}: no picture there has a .pts, LabelMe .json or mask label with lips"
        )
    return examples


def read_label(label: Path, picture: Path, scheme: Scheme | None) -> Iterator[Example]:
    """The mouths in one label file."""
    if label.stat().st_size > MAX_LABEL_BYTES:
        raise ValueError(f"a label file may have {MAX_LABEL_BYTES // 2**20} MiB")
    if label.suffix.lower() == ".pts":
        for points in _read_pts(label):
            arcs = [points[list(arc)] for arc in _ARCS_68]
            yield Example.from_contours(
                picture, contours.from_arcs(*arcs[:2]), contours.from_arcs(*arcs[2:])
            )
    elif label.suffix.lower() == ".json":
        for parts in _read_labelme(label, photos.upright_shape(picture)):
            yield Example.from_contours(picture, *from_polygons(parts))
    else:
        yield from _read_mask(label, picture, scheme)


def _read_pts(path: Path) -> NDArray[Any]:
    """(faces, 20, 2), 0-based."""
    try:
        head, brace, rest = path.read_text(encoding="utf-8-sig").partition("{")
    except UnicodeDecodeError:
        raise ValueError("not plain text; save it as UTF-8") from None
    body, closed, after = rest.partition("}")
    if not (brace and closed) or "{" in after:
        raise ValueError("a .pts file has one list of points between { and }")
    points = []
    for line in filter(str.strip, body.splitlines()):
        words = re.split(r"\s*[,;]?\s+[,;]?\s*|;", line.strip(" \t,;"))
        words = (
            words[0].split(",") if len(words) == 1 else [word.replace(",", ".") for word in words]
        )
        if len(words) != 2 or not all(
            re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", w) for w in words
        ):
            raise ValueError(f"expected x and y, but a line reads {line.strip()[:60]!r}")
        points.append([float(word) - 1 for word in words])
    if (declared := re.search(r"n_points\W*(\d{1,9})", head, re.IGNORECASE)) and int(
        declared[1]
    ) != len(points):
        raise ValueError(f"n_points is {declared[1]}, but there are {len(points)} points")
    if len(points) != 68 and len(points) % 20:
        raise ValueError(
            f"expected the 68 points of a face or the 20 of its lips, not {len(points)}"
        )
    return np.reshape(points[48:] if len(points) == 68 else points, (-1, 20, 2))


def _read_labelme(path: Path, shape: tuple[int, int]) -> Iterator[dict[str, Points]]:
    document = json.loads(path.read_bytes())
    stated = document.get("imageHeight") or shape[0], document.get("imageWidth") or shape[1]
    if tuple(map(int, stated)) != shape:
        raise ValueError(
            f"it was drawn on {stated[1]} x {stated[0]} pixels, "
            f"but the picture has {shape[1]} x {shape[0]}"
        )
    faces: dict[str, dict[str, Points]] = defaultdict(dict)
    for drawn in document["shapes"]:
        if part := _LABELME_PARTS.get(re.sub(r"[\W_]", "", drawn["label"].lower())):
            polygon, face = np.array(drawn["points"], float), faces[str(drawn.get("group_id"))]
            if (
                polygon.ndim != 2
                or polygon.shape[1] != 2
                or len(polygon) < 3
                or not (np.abs(polygon) < 1e6).all()
            ):
                raise ValueError(f"{drawn['label']!r} is not a polygon")
            if part in face:
                raise ValueError(
                    f"there are two {drawn['label']!r}; give each face its own group id"
                )
            face[part] = polygon - 0.5
    if document["shapes"] and not faces:
        raise ValueError("no shape is labelled upper_lip, lower_lip, outer or inner")
    yield from faces.values()


def _read_mask(path: Path, picture: Path, scheme: Scheme | None) -> Iterator[Example]:
    if photos.upright_shape(path) != photos.upright_shape(picture):
        raise ValueError("the mask's size is not the picture's")
    values = photos.label_values(path)
    if scheme:
        masks = {part: values == number for part, number in SCHEMES[scheme].items()}
        lips = masks["upper"] | masks["lower"]
        mouth = lips | masks["opening"]
    elif values.max() < 128 and len(np.unique(values)) > 2:
        raise ValueError(f"this is a label map; name its scheme, one of {', '.join(SCHEMES)}")
    else:
        masks, lips = {}, values > values.max() / 2
        mouth = lips
    if not lips.any():
        return
    polygons: dict[str, Points] = {
        part: outline_of(mask) for part, mask in masks.items() if part != "opening" and mask.any()
    }
    if len(polygons) < 2:
        polygons = {"mouth": outline_of(mouth)}
        mouth = contours.coverage(polygons["mouth"], values.shape[:2]) > 0.5
        if (mouth & ~lips).sum() > 0.02 * mouth.sum():
            polygons["opening"] = outline_of(mouth & ~lips)
    outer, inner = from_polygons(polygons)
    yield Example(
        picture, outer, inner, Truth.from_masks(mouth, None if inner is None else lips & mouth)
    )


def outline_of(mask: NDArray[np.bool_]) -> Points:
    """The clockwise outline of the largest piece, along its pixels' outer edges."""
    origin, region, _ = contours.bounds(np.argwhere(mask)[:, ::-1], mask.shape[:2], 1)
    fine = cv2.resize(mask[region] * np.uint8(255), None, fx=4, fy=4) > 110
    outlines = cv2.findContours(fine.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return (max(outlines, key=cv2.contourArea)[::-1, 0] + 0.5) / 4 - 0.5 + origin


def from_polygons(parts: dict[str, Points]) -> tuple[Points, Points | None]:
    """Contours from both lips, or from the mouth and perhaps its opening."""
    everything = np.concatenate(list(parts.values()))
    across = np.linalg.eigh(np.cov(contours.evenly_spaced(everything, 200).T))[1][:, 1]
    across = across * np.sign(across[0]) if abs(across[0]) > 0.6 else np.array([1, 0])  # wide open
    if "upper" in parts and "lower" in parts:
        (top, inner_top), (inner_bottom, bottom) = (
            _edges(parts[lip], across) for lip in ("upper", "lower")
        )
        outer = _edges(np.r_[top, bottom[::-1]], across)
        ends = outer[0][:1], outer[0][-1:]
        inner_edges = (np.r_[ends[0], edge, ends[1]] for edge in (inner_top, inner_bottom))
        return contours.from_lines(*outer), contours.from_lines(*inner_edges)
    if "mouth" not in parts:
        raise ValueError("lips need both upper_lip and lower_lip, or an outer contour")
    inner = contours.from_lines(*_edges(parts["opening"], across)) if "opening" in parts else None
    return contours.from_lines(*_edges(parts["mouth"], across)), inner


def _edges(polygon: Points, across: Points) -> tuple[Points, Points]:
    """A polygon's upper and lower edge, from its left end to its right."""
    polygon = polygon if contours.area(polygon) >= 0 else polygon[::-1]
    polygon = contours.evenly_spaced(np.r_[polygon, polygon[:1]], 1001)[:-1]
    along = polygon @ across

    def end(reach: Points) -> int:
        """The middle of an end, which pixels make blunt."""
        tip = np.flatnonzero(reach > reach.max() - 0.01 * np.ptp(reach))
        return int(tip[np.linalg.norm(polygon[tip] - polygon[tip].mean(axis=0), axis=1).argmin()])

    left, right = end(-along), end(along)
    polygon, right = np.roll(polygon, -left, axis=0), (right - left) % len(polygon)
    return polygon[: right + 1], np.r_[polygon[right:], polygon[:1]][::-1]
