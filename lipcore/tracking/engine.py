"""One frame's work: its cut, its people and their lips. ``Tracker`` and ``stream`` drive it."""

from lipcore.filter.smoothing import Revision
from lipcore.kernels import Picture
from lipcore.methods.protocol import Finder
from lipcore.results.lips import Lips
from lipcore.tracking.roster import Roster
from lipcore.tracking.shots import Shots

_LEAST_STEP = 1e-4  # seconds; the followers' clock always moves, even if the caller's stalls


class Engine:
    """Follows up to ``max_faces`` people through pictures and times that are known to be good."""

    def __init__(self, finder: Finder, max_faces: int) -> None:
        self._roster, self._shots = Roster(finder, max_faces), Shots()
        self._clock = 0.0
        self.time: float | None = None
        self.cuts = self._shots.cuts

    def foresee(self, picture: Picture, time: float) -> None:
        """Show a frame a few frames before ``step`` gets it, so that cuts are known in time."""
        self._shots.foresee(picture, time)

    def step(self, picture: Picture, time: float) -> list[Lips]:
        """The lips in the next frame, in the order of their ids."""
        if self.time is not None:
            self._clock += max(time - self.time, _LEAST_STEP)
        self.time, roster = time, self._roster
        glance, is_cut = self._shots.advance(picture, time)
        if is_cut:
            roster.end_shot()
        roster.step(picture, glance, self._clock)
        found = self._found()
        while self._shots.has_jumped(roster.lips_at, found):
            roster.start_over(picture, glance, self._clock)
            found = self._found()
        return found

    def _found(self) -> list[Lips]:
        found = []
        for person in self._roster.present:
            if person.follower and (lips := person.follower.lips):
                lips.track_id = person.id
                found.append(lips)
        return found

    def revisions(self) -> dict[int, Revision]:
        """By id, what the latest frame says of the one before."""
        return {
            person.id: revision
            for person in self._roster.present
            if person.id is not None
            and person.follower
            and person.follower.lips
            and (revision := person.follower.revision())
        }
