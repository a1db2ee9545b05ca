"""The training sets: where their pictures lie, who is in them, and who is held out.

``root`` is a folder laid out as docs/training.md describes.
"""

import csv
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

CLIP_SETS = ("grid", "hdtf", "cremad")
_ADULT_AGES = {"20-29", "30-39", "40-49", "50-59", "60-69", "more than 70"}
_UNWANTED_PORTRAIT = re.compile(
    r"\b(boy|girl|child|children|little|teenager|chota|ai|generated|istockphoto)\b"
)


@dataclass(frozen=True)
class Photo:
    """One picture of a training set."""

    dataset: str
    path: Path
    person: str

    @property
    def name(self) -> str:
        """A name that is unique within the set."""
        return f"{self.path.parent.name}/{self.path.name}"

    @property
    def held_out(self) -> bool:
        """Whether this person is kept out of all training."""
        return is_held_out(self.dataset, self.person)


def is_held_out(dataset: str, person: str) -> bool:
    """Split by person, the same way on every machine."""
    people = "london" if dataset == "london-sides" else dataset
    return zlib.crc32(f"{people}/{person}".encode()) % _SETS[dataset][1] == 0


def photos(root: Path, dataset: str) -> list[Photo]:
    """List a set's pictures. For clips these are the frames that ``teachers`` wrote."""
    return [Photo(dataset, path, person) for path, person in sorted(_SETS[dataset][0](root))]


def clips(root: Path, dataset: str) -> list[tuple[Path, str]]:
    """List the video files of one of ``CLIP_SETS``, each with its speaker."""
    return [(path, _speaker(path.stem)) for path in sorted((root / dataset).iterdir())]


def frames_folder(root: Path, dataset: str) -> Path:
    """Where a clip set's frames lie, as ``<clip>/<frame number>.jpg``."""
    return root / "frames" / dataset


def _speaker(clip: str) -> str:
    first, second = clip.split("_")[:2]
    return second if first in ("RD", "WDA") else first


_Listing = Callable[[Path], Iterable[tuple[Path, str]]]


def _files(pattern: str, person: Callable[[str], str] = str) -> _Listing:
    return lambda root: ((path, person(path.stem)) for path in root.glob(pattern))


def _frames(dataset: str) -> _Listing:
    return lambda root: (
        (path, _speaker(path.parent.name)) for path in frames_folder(root, dataset).glob("*/*.jpg")
    )


def _fairface(root: Path) -> Iterator[tuple[Path, str]]:
    for table in (root / "EthnicityDetection").glob("fairface_label_*.csv"):
        with table.open(newline="", encoding="utf-8") as file:
            for row in csv.DictReader(file):
                if row["age"] in _ADULT_AGES:
                    yield table.parent / "fair_face" / row["file"], row["file"]


def _portraits(root: Path) -> Iterator[tuple[Path, str]]:
    for path in root.glob("gender-classification-doe/data/*/*.jpg"):
        if not _UNWANTED_PORTRAIT.search(path.stem.replace("_", "-").lower()):
            yield path, path.stem


# Each set's listing, and one person in how many is held out.
_SETS: dict[str, tuple[_Listing, int]] = {
    "london": (_files("london/*/*.jpg", lambda stem: stem[:3]), 4),
    "london-sides": (_files("BeautyML/*/*.jpg", lambda stem: stem[:3]), 4),
    "canada": (_files("canada/*.jpg"), 4),
    "helen": (_files("Face-alignement/helen/trainset/*.jpg", lambda stem: stem.split("_")[0]), 8),
    "muct": (_files("cs143_clmtools/pdm_builder/data/images/i[0-9]*.jpg", lambda s: s[1:4]), 8),
    "portraits": (_portraits, 8),
    "house": (_files("cse151a/images/*.jpg"), 8),
    "flickr": (_files("Targeted-Transfer/dataset/images/*.png"), 3),
    "open-images": (_files("Pemrograman-Mobile-5-UAS/open-images-v7/validation/data/*.jpg"), 3),
    **{name: (_frames(name), 4) for name in ("grid", "hdtf")},
    "cremad": (_frames("cremad"), 1000),
    "fairface": (_fairface, 25),
    "hands": (_files("kaust-dsa299-rps-dataset/*/*/*", lambda stem: stem.split("_")[0]), 8),
}
DATASETS = tuple(_SETS)
BACKGROUND_SETS = ("flickr", "open-images")
