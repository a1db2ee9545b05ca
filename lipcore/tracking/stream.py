"""One pass over a video that serves every output: frames go in, and come out with their lips."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeVar

from lipcore.filter import smoothing
from lipcore.kernels import Picture
from lipcore.results.lips import Lips
from lipcore.tracking import shots
from lipcore.tracking.engine import Engine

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
_Item = TypeVar("_Item")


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
    tracked = _tracked(frames, tracker.engine)
    return _smoothed(tracked, tracker.engine) if smooth else tracked


def _tracked(frames: Iterable[_Frame], engine: Engine) -> Iterator[Tracked[_Frame]]:
    def foresee(frame: _Frame) -> None:
        engine.foresee(frame.picture, frame.time)

    for frame in _delayed(frames, shots.AHEAD, foresee):
        cuts = len(engine.cuts)
        lips = engine.step(frame.picture, frame.time)
        yield Tracked(frame, lips, len(engine.cuts) > cuts)


def _smoothed(tracked: Iterable[Tracked[_Frame]], engine: Engine) -> Iterator[Tracked[_Frame]]:
    smoother = smoothing.Smoother()

    def queue(each: Tracked[_Frame]) -> None:
        smoother.add(each.lips, engine.revisions())

    for frame, _, cut in _delayed(tracked, smoothing.LAG, queue):
        yield Tracked(frame, smoother.release(), cut)


def _delayed(
    items: Iterable[_Item], count: int, on_arrival: Callable[[_Item], None]
) -> Iterator[_Item]:
    """Each item once ``count`` more have arrived, or no more will."""
    held: deque[_Item] = deque()
    try:
        for item in items:
            on_arrival(item)
            held.append(item)
            if len(held) > count:
                yield held.popleft()
    except Exception:
        yield from held
        raise
    yield from held
