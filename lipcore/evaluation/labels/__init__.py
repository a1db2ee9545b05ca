"""A user's folder of labelled pictures. A label is read rightly or refused with the cause."""

import csv
import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from lipcore import errors, files, progress
from lipcore.errors import InputError
from lipcore.evaluation.examples import Example, Label
from lipcore.evaluation.labels import coco, cvat, deeplabcut, labelme, maps, pts, shapes
from lipcore.evaluation.labels.layout import Layout, MapFile
from lipcore.evaluation.meanings import Names
from lipcore.export.lips_files import SCHEMES, Scheme
from lipcore.geometry.contours import POINTS

GivenNames = Mapping[str, str] | Mapping[int, str] | str | None

MAX_LABEL_BYTES = 256 * 2**20

_LOG = logging.getLogger(__name__)
_MALFORMED = (KeyError, IndexError, TypeError, AttributeError, RecursionError, OverflowError)
_NAMED_UNKNOWNS = 12


class Labelled(NamedTuple):
    """A folder's mouths, and the pictures and masks that they come from."""

    labels: list[Label]
    files: list[Path]


def read_folder(
    folder: files.StrPath, scheme: Scheme | None = None, names: GivenNames = None
) -> Labelled:
    """Every labelled mouth under a folder; docs/labels.md has the formats."""
    if scheme is not None and scheme not in SCHEMES:
        raise ValueError(f"scheme must be one of {', '.join(SCHEMES)}, not {scheme!r}")
    root, known = Path(folder), Names(names)
    layout = Layout(root, known)
    whole_maps = [each.path for found in layout.maps.values() for each in found if not each.part]
    reader = maps.Reader(whole_maps, root, scheme, known)
    sources: list[tuple[Path, Iterable[Label]]] = [
        *((path, _in_text(path, layout, known)) for path in layout.texts),
        *(
            (found[0].path, _in_maps(found, picture, reader))
            for picture, found in layout.maps.items()
        ),
    ]
    labels: list[Label] = []
    labelled_in: dict[Path, Path] = {}
    for path, mouths in progress.each(sources, "reading labels"):
        with _blaming(path):
            for mouth in mouths:
                if (rival := labelled_in.setdefault(files.absolute(mouth.path), path)) != path:
                    raise ValueError(f"{mouth.path} is labelled in {rival} too; keep one of them")
                labels.append(mouth)
    if reader.upside_down[True] > reader.upside_down[False]:
        raise InputError(
            f"{root}: the maps' upper lip lies below the lower one, so --scheme or --names is wrong"
        )
    unknown = ", ".join(sorted(known.unknown)[:_NAMED_UNKNOWNS])
    if not labels:
        hint = f"; no shape is called upper_lip, lower_lip or lips, but {unknown} (see --names)"
        raise InputError(
            f"{root}: no picture there has a label with lips (.pts, LabelMe, COCO, CVAT, "
            f"DeepLabCut, or a mask){hint if unknown else ''}"
        )
    if unknown:
        _LOG.info("not used, as no parts of the mouth: %s", unknown)
    if unlabelled := {files.absolute(path) for path in layout.pictures} - set(labelled_in):
        _LOG.info("%d pictures have no labelled lips, such as %s", len(unlabelled), min(unlabelled))
    return Labelled(
        labels, [*labelled_in, *(each.path for found in layout.maps.values() for each in found)]
    )


def read_map(label: Path, picture: Path, scheme: Scheme | None) -> Iterator[Example]:
    """The mouths in one mask or label map."""
    return maps.Reader([label], label.parent, scheme, Names()).read(label, picture)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path}: not plain text; save it as UTF-8") from None
    except _MALFORMED as error:
        raise InputError(f"{path}: the label file is malformed ({error!r})") from None
    except (ValueError, OSError, ElementTree.ParseError, csv.Error) as error:
        cause = errors.one_line(error)
        raise InputError(cause if cause.startswith(str(path)) else f"{path}: {cause}") from None


def _in_maps(found: list[MapFile], picture: Path, reader: maps.Reader) -> Iterator[Example]:
    parts = [(each.part, each.path) for each in found if each.part]
    if len(parts) == len(found):
        yield from maps.from_parts(parts, picture)
    elif len(found) == 1:
        yield from reader.read(found[0].path, picture)
    else:
        raise ValueError(f"{picture} is labelled in {found[1].path} too; keep one of them")


def _in_text(path: Path, layout: Layout, names: Names) -> Iterator[Label]:
    suffix, find = path.suffix.lower(), partial(layout.named_in, path)
    if suffix in (".csv", ".h5") and not path.name.casefold().startswith("collecteddata"):
        return
    if suffix == ".h5":
        if not path.with_suffix(".csv").exists():
            raise ValueError("lipcore reads the .csv that DeepLabCut saves beside this file")
        return
    if files.existing(path).stat().st_size > MAX_LABEL_BYTES:
        raise ValueError(f"a label file may have {MAX_LABEL_BYTES // 2**20} MiB")
    if suffix == ".pts":
        yield from pts.read(path.read_text(encoding="utf-8-sig"), layout.picture_of(path))
    elif suffix == ".csv":
        yield from deeplabcut.read(path.read_text(encoding="utf-8-sig"), find, names)
    elif suffix == ".xml":
        if (root := ElementTree.parse(path).getroot()).tag == "annotations":
            yield from cvat.read(root, find, names)
    else:
        yield from _in_json(json.loads(path.read_bytes()), path, layout, names)


def _in_json(document: Any, path: Path, layout: Layout, names: Names) -> Iterator[Example]:
    def picture(stated: str) -> Path:
        """Its namesake, because people rename a picture and its label together."""
        if len(layout.namesakes(path)) == 1:
            return layout.picture_of(path)
        return layout.named_in(path, document.get(stated) or path.stem)

    keys = set(document) if isinstance(document, dict) else set()
    if "shapes" in keys:
        yield from labelme.read(document, picture("imagePath"), names)
    elif {"images", "annotations", "categories"} <= keys:
        yield from coco.read(document, partial(layout.named_in, path), names)
    elif {"image", "lips"} <= keys:
        yield from _in_own_json(document, picture("image"))
    elif layout.namesakes(path):
        raise ValueError("not a LabelMe, COCO or lipcore file")


def _in_own_json(document: dict[str, Any], picture: Path) -> Iterator[Example]:
    shapes.checked_shape(picture, document.get("height"), document.get("width"))
    for lips in document["lips"]:
        outer = np.array(lips["outer"], np.float32).reshape(POINTS, 2)
        inner = lips["inner"] and np.array(lips["inner"], np.float32).reshape(POINTS, 2)
        yield Example.from_contours(picture, outer, inner)
