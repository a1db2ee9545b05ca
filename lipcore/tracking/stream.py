"""One pass over a video that serves every output: frames go in, and come out with their lips."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeVar

from lipcore.filter import smoothing
from lipcore.kernels import Picture
from lipcore.results.lips import Lips

if TYPE_CHECKING:
    from lipcore.tracking.tracker import Tracker


class Timed(Protocol):
    """What the pass needs of a frame."""

    @property
    def picture(self) -> Picture:
        """The upright picture."""

    @property
    def time(self) -> float:
        """Seconds. They must not go back."""


_Frame = TypeVar("_Frame", bound=Timed)


class Tracked(NamedTuple, Generic[_Frame]):
    """A frame as it went in, with what the tracker saw in it."""

    frame: _Frame
    lips: list[Lips]
    """In the order of their ids. An id belongs to one shot, and is never used again."""
    cut: bool
    """Whether this is the first frame of a new shot. False for the video's first frame."""


def follow(
    frames: Iterable[_Frame], tracker: "Tracker", *, smooth: bool = False
) -> Iterator[Tracked[_Frame]]:
    """Every frame once, in order, with its final lips.

    Frames come out a few frames late, so their pixels must stay valid while they are held. If
    ``frames`` raises, the frames before that come out first.
    """
    held: deque[Tracked[_Frame]] = deque()
    smoother = smoothing.Smoother()
    try:
        for frame in frames:
            held.append(Tracked(frame, tracker.step(frame.picture, frame.time), cut=False))
            if smooth:
                smoother.add(held[-1].lips, tracker.revisions())
            if not smooth or len(held) > smoothing.LAG:
                yield _released(held, smoother if smooth else None)
    except Exception:
        while held:
            yield _released(held, smoother if smooth else None)
        raise
    while held:
        yield _released(held, smoother if smooth else None)


def _released(held: deque[Tracked[_Frame]], smoother: smoothing.Smoother | None) -> Tracked[_Frame]:
    oldest = held.popleft()
    return oldest._replace(lips=smoother.release()) if smoother else oldest
