"""What a label's names and numbers stand for."""

import re
from collections.abc import Mapping
from enum import IntEnum

from lipcore.models.part_layout import Class


class Meaning(IntEnum):
    """What a labelled pixel shows: the part network's classes, and what labels say besides."""

    OTHER = Class.OTHER
    UPPER = Class.UPPER
    LOWER = Class.LOWER
    TEETH = Class.TEETH
    TONGUE = Class.TONGUE
    OPENING = Class.HOLLOW
    FRONT = Class.FRONT
    LIPS = 7
    """Either lip."""
    MOUTH = 8
    """All inside the outer contour; but beside labelled lips, what lies between them."""
    IGNORE = 9
    """Not labelled, and not scored."""


LIPS = (Meaning.UPPER, Meaning.LOWER, Meaning.LIPS)
INSIDE = (Meaning.OPENING, Meaning.TEETH, Meaning.TONGUE)

_SYNONYMS = {
    Meaning.OTHER: "background",
    Meaning.UPPER: "upperlip ulip toplip lipupper lipsupper upperlips",
    Meaning.LOWER: "lowerlip llip bottomlip liplower lipslower lowerlips",
    Meaning.TEETH: "tooth upperteeth lowerteeth",
    Meaning.OPENING: "inner innerlip innerlips innermouth imouth mouthopening cavity gum gums",
    Meaning.FRONT: "infront occluder occlusion hand finger microphone",
    Meaning.LIPS: "lip",
    Meaning.MOUTH: "outer outerlip outerlips",
    Meaning.IGNORE: "ignored void",
}
_BY_NAME = {meaning.name.lower(): meaning for meaning in Meaning} | {
    word: meaning for meaning, words in _SYNONYMS.items() for word in words.split()
}
CHOICES = ", ".join(meaning.name.lower() for meaning in Meaning)


def plain(name: object) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[^\w#]|_", "", str(name).casefold())


def usual_meaning(name: str) -> Meaning | None:
    """What a name stands for in anybody's labels."""
    return _BY_NAME.get(plain(name))


class Names:
    """A user's own names, numbers and ``#rrggbb`` colors, each with lipcore's name for it."""

    def __init__(self, given: Mapping[str, str] | Mapping[int, str] | str | None = None) -> None:
        pairs = _pairs(given) if isinstance(given, str) else (given or {}).items()
        self.given = {plain(theirs): ours for theirs, ours in pairs}
        self.unknown: set[str] = set()
        """The names that were asked for, and mean nothing to lipcore."""

    def translated(self, name: object) -> str:
        """lipcore's name for one of the user's, or else that name."""
        return self.given.get(plain(name), str(name))

    def meaning(self, name: object) -> Meaning | None:
        """What a region of this name shows; ``None`` if it is nothing that lipcore knows."""
        meaning = usual_meaning(self.translated(name))
        if meaning is None and plain(name) in self.given:
            raise ValueError(f"--names: {self.translated(name)!r} is none of {CHOICES}")
        if meaning is None:
            self.unknown.add(str(name))
        return meaning


def _pairs(text: str) -> list[tuple[str, str]]:
    pairs = []
    for item in filter(str.strip, text.split(",")):
        theirs, _, ours = item.rpartition("=")
        if not (theirs.strip() and ours.strip()):
            raise ValueError(f"--names takes pairs such as 1=upper,2=lower, not {item!r}")
        pairs.append((theirs, ours.strip()))
    return pairs
