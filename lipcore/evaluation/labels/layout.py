"""Which files in a folder are pictures, which are labels, and which belong together."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from lipcore.errors import InputError
from lipcore.evaluation.meanings import Meaning, Names, usual_meaning
from lipcore.folders import Listing
from lipcore.media import photos

_LABEL_WORDS = {"mask", "masks", "label", "labels", "annotation", "annotations", "anno", "gt"}
_LABEL_WORDS |= {"segmentationclass", "segmentationclasspng"}
_PICTURE_WORDS = {"image", "images", "img", "imgs", "pictures", "photos", "jpegimages"}
# What LabelMe and CVAT write beside the pictures and the classes.
_BY_PRODUCT = re.compile(r"segmentationobject.*|(segmentationclass)?visualization", re.IGNORECASE)
_SEPARATOR = re.compile(r"[\s._-]+")
_TEXT_SUFFIXES = (".pts", ".json", ".xml", ".csv", ".h5")
_MOST_PART_WORDS = 2  # as in 00017_u_lip.png


class MapFile(NamedTuple):
    """A mask or a label map. ``part`` is what it shows, if its name says so."""

    path: Path
    part: Meaning | None


class Layout:
    """The files under a folder."""

    def __init__(self, root: Path, names: Names) -> None:
        if not root.is_dir():
            raise InputError(f"{root}: not a folder")
        self._root, self._names = root, names
        listing = Listing.of(root)
        if listing.locked:
            raise InputError(f"{min(listing.locked)}: the folder cannot be read")
        paths = [
            p for p in sorted(listing.files) if not any(map(_BY_PRODUCT.fullmatch, self._in(p)))
        ]
        self.texts = [path for path in paths if path.suffix.lower() in _TEXT_SUFFIXES]
        """The files that may be labels written as text."""
        self.pictures: list[Path] = []
        self.maps: dict[Path, list[MapFile]] = defaultdict(list)
        """For each picture, its masks."""
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_place: dict[tuple[tuple[str, ...], str], list[Path]] = defaultdict(list)
        self._sort_out([path for path in paths if path.suffix.lower() in photos.SUFFIXES])

    def namesakes(self, label: Path, stem: str | None = None) -> list[Path]:
        """The pictures that have a label's name, beside it or in a folder that mirrors its own."""
        name = _name(label.stem if stem is None else stem)
        found = self._by_place.get((self._place(label), name), [])
        if not found and self._is_in_label_folder(label):
            found = self._by_name.get(name, [])
        return _narrowed(found, [path for path in found if path.parent == label.parent])

    def picture_of(self, label: Path, stem: str | None = None) -> Path:
        """A label's one namesake."""
        found = self.namesakes(label, stem)
        spelled = (label.stem if stem is None else stem).casefold()
        found = _narrowed(
            found, [p for p in found if spelled in (p.stem.casefold(), p.name.casefold())]
        )
        if len(found) != 1:
            others = ", ".join(map(str, found[:5])) or "none"
            raise ValueError(f"a label needs one picture; of this name there are: {others}")
        return found[0]

    def named_in(self, label: Path, text: str) -> Path:
        """The picture that a label file calls ``text``, which may be a path on another machine."""
        path = PureWindowsPath(text)
        if (beside := label.parent / path.as_posix()).is_file():
            return beside
        found = self._by_name.get(_name(path.name), [])
        if len(found) > 1:
            found = _narrowed(
                found, [p for p in found if p.name.casefold() == path.name.casefold()]
            )
            found = _narrowed(found, [p for p in found if p.parent == label.parent])
            found = _narrowed(
                found, [p for p in found if p.parts[-len(path.parts) :] == path.parts]
            )
            found = _narrowed(found, [p for p in found if self._place(p) == self._place(label)])
            subset = label.stem.rpartition("_")[2]  # COCO's instances_train.json
            found = _narrowed(found, [p for p in found if subset in self._in(p)])
        elif found and label.suffix.lower() == ".csv" and found[0].parent != label.parent:
            # Every video has an img001.png, so only the folder tells that it is the same.
            found = [p for p in found if p.parts[-2:] == path.parts[-2:]]
        if len(found) != 1:
            others = f"could be {' or '.join(map(str, found[:5]))}" if found else "is missing"
            raise ValueError(f"its picture {text} {others}")
        return found[0]

    def _sort_out(self, images: list[Path]) -> None:
        """An image is a mask if its name or its folder's says so, and it has a picture."""
        in_folders = set(filter(self._is_in_label_folder, images))
        stems = {(path.parent, _name(path.stem)) for path in images}
        splits = {path: self._split(path.stem) for path in images}
        marked = {
            path
            for path, (stem, part) in splits.items()
            if stem != path.stem and (part is None or (path.parent, _name(stem)) in stems)
        }
        self._add(path for path in images if path not in in_folders and path not in marked)
        # Where nothing else is a picture, or a label has its name, the folder's name misleads.
        labelled = {path.with_suffix("") for path in self.texts}
        doubtful = sorted(in_folders - marked)
        misnamed = [p for p in doubtful if not self.pictures or p.with_suffix("") in labelled]
        self._add(misnamed)
        masks = sorted((in_folders | marked) - set(misnamed))
        if not masks and not any(path.suffix.lower() != ".csv" for path in self.texts):
            masks = self._take_twins()
        for path in masks:
            self._add_map(path, *splits[path])

    def _add_map(self, path: Path, stem: str, part: Meaning | None) -> None:
        if self.namesakes(path) and (part is not None or not self.namesakes(path, stem)):
            stem, part = path.stem, None  # the picture's own name ends that way
        is_said = stem != path.stem or _LABEL_WORDS & {name.casefold() for name in self._in(path)}
        if self.namesakes(path, stem):
            try:
                self.maps[self.picture_of(path, stem)].append(MapFile(path, part))
            except ValueError as error:
                raise InputError(f"{path}: {error}") from None
        elif is_said and not self._is_other_part(path):
            raise InputError(f"{path}: a label needs one picture; of this name there are: none")

    def _is_other_part(self, path: Path) -> bool:
        """Whether a mask is of something like ``00017_hair``, which has nothing to do with lips."""
        return any(
            self.namesakes(path, path.stem[: gap.start()]) for gap in _SEPARATOR.finditer(path.stem)
        )

    def _take_twins(self) -> list[Path]:
        """Each ``a.png`` beside an ``a.jpg``, as ``segment photos -o photos`` writes them."""
        twins = [
            path
            for path in self.pictures
            if path.suffix.lower() == ".png" and len(self.namesakes(path)) == 2
        ]
        pictures = sorted(set(self.pictures) - set(twins))
        self.pictures = []
        self._by_name.clear()
        self._by_place.clear()
        self._add(pictures)
        return twins

    def _add(self, pictures: Iterable[Path]) -> None:
        for path in pictures:
            self.pictures.append(path)
            self._by_name[_name(path.stem)].append(path)
            self._by_place[self._place(path), _name(path.stem)].append(path)

    def _split(self, stem: str) -> tuple[str, Meaning | None]:
        """A mask's name without an ending such as ``_mask`` or ``_teeth``, and its part."""
        gaps = [gap for gap in _SEPARATOR.finditer(stem) if gap.start()]
        if gaps and stem[gaps[-1].end() :].casefold() in _LABEL_WORDS:
            return stem[: gaps[-1].start()], None
        for gap in gaps[-_MOST_PART_WORDS:]:
            ending = stem[gap.end() :]
            if not ending.isdecimal() and (part := usual_meaning(self._names.translated(ending))):
                return stem[: gap.start()], part
        return stem, None

    def _in(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self._root.parts) : -1]

    def _is_in_label_folder(self, path: Path) -> bool:
        return any(_LABEL_WORDS & set(_SEPARATOR.split(name.casefold())) for name in self._in(path))

    def _place(self, path: Path) -> tuple[str, ...]:
        """The same for ``train/images`` and ``train/masks``, or ``val_img`` and ``val_label``."""
        words = (word for name in self._in(path) for word in _SEPARATOR.split(name.casefold()))
        return tuple(
            word for word in words if word not in _LABEL_WORDS and word not in _PICTURE_WORDS
        )


def _name(stem: str) -> str:
    """Without case, a picture's suffix, or a number's leading zeros."""
    name, dot, suffix = stem.casefold().rpartition(".")
    name = name if dot + suffix in photos.SUFFIXES else stem.casefold()
    return name.lstrip("0") or "0" if name.isdecimal() else name


def _narrowed(found: list[Path], better: list[Path]) -> list[Path]:
    return better or found
