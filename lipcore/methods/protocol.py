"""What the tracker asks of a method."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from lipcore.filter.smoothing import Revision
from lipcore.kernels import Picture
from lipcore.locate.pyramid import Part
from lipcore.results.lips import Lips
from lipcore.windows import Window


class Follower(Protocol):
    """Follows one person from frame to frame, until it loses them."""

    place: Window
    """Where their face is, or would be."""
    lips: Lips | None
    """Their lips in the latest frame; ``None`` while these are hidden."""

    def step(self, picture: Picture, elapsed: float) -> bool:
        """Go on to the next frame. Returns whether the person is still there."""

    def revision(self) -> Revision | None:
        """What the latest frame says of the one before; ``None`` if the lips started anew."""


class Finder(Protocol):
    """Starts followers."""

    def parts(self, picture: Picture) -> list[Part]:
        """The pieces of a whole search in pictures of this size, those for large faces first."""

    def find(
        self,
        picture: Picture,
        hints: Sequence[Window],
        known: Sequence[Window],
        parts: Sequence[Part],
    ) -> Iterator[Follower]:
        """People who are not at ``known``: at the ``hints``, and then in some of its ``parts``.

        The most prominent come first, and work is done only as they are asked for.
        """
