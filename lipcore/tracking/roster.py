"""Who is who: ids that last through gaps and crossings, and when to search for more people."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lipcore.kernels._native import Picture
from lipcore.tracking.protocol import Finder, Follower
from lipcore.windows import Window

_MEMORY = 2.0  # seconds for which someone who is out of sight keeps their id and their turn
_REVIEW = 0.4  # seconds between searches for newcomers, and between updates of looks
_LOOKS_SIDE = 10
_SCENE_SIDE = 16
_UNCHANGED = 0.35


@dataclass(eq=False)
class Person:
    """Someone with an id. Without a follower they are out of sight."""

    id: int
    follower: Follower | None
    place: Window
    looks: NDArray[np.float32]
    last_seen: float
    velocity: complex = 0j

    def expected(self, time: float) -> Window:
        """Where they would be, had they kept going."""
        return Window(
            self.place.center + self.velocity * min(time - self.last_seen, 1), self.place.axis
        )


class Roster:
    """Follows up to ``size`` people."""

    def __init__(self, finder: Finder, size: int) -> None:
        self._finder, self._size = finder, size
        self._people: list[Person] = []
        self._next_id = 0
        self._searched_harder = False
        self._reviewed = -math.inf
        self._scene: NDArray[np.float32] | None = None
        self._in_scene: list[Window] = []

    def step(self, picture: Picture, time: float) -> list[Person]:
        """Go on to the next frame, and return the people in sight."""
        present, lost = [], False
        for person in self._people:
            if person.follower is None:
                continue
            if person.follower.step(picture, time - person.last_seen):
                present.append(person)
            else:
                person.follower, lost = None, True
        if len(present) > 1:
            present = self._without_doubles(picture, present)
        for person in present:
            place = _place(person)
            step = (place.center - person.place.center) / (time - person.last_seen)
            person.velocity += (step - person.velocity) * min(5 * (time - person.last_seen), 1)
            person.place, person.last_seen = place, time

        review = time - self._reviewed >= _REVIEW
        if len(present) < self._size:
            self._people = [p for p in self._people if time - p.last_seen < _MEMORY]
            missing = not present or len(self._people) > len(present)
            self._searched_harder = missing and not self._searched_harder  # every other frame
            effort = 3 if review or lost else missing + self._searched_harder
            present = self._search(picture, time, present, effort)
        if review:
            self._review(picture, time, present)
        return present

    def _without_doubles(self, picture: Picture, present: list[Person]) -> list[Person]:
        """When one face passes before another, both followers end up on it. Its looks tell
        whose it is."""
        for index, one in enumerate(present):
            for other in present[:index]:
                if one.follower and other.follower and _place(one).overlaps(_place(other)):
                    min(
                        one, other, key=lambda p: p.looks @ _looks(picture, _place(p))
                    ).follower = None
        return [person for person in present if person.follower]

    def _search(
        self, picture: Picture, time: float, present: list[Person], effort: int
    ) -> list[Person]:
        absent = [person for person in self._people if person.follower is None]
        hints = [person.expected(time) for person in absent]
        for follower in self._finder.find(picture, hints, [p.place for p in present], effort):
            waiting = len(present) + len(absent) >= self._size
            if absent and waiting and self._is_bystander(picture, follower.place, hints):
                continue
            looks = _looks(picture, follower.place)
            costs = [_unlikeness(person, follower.place, looks, time) for person in absent]
            if costs and min(costs) < 1:
                person = absent.pop(costs.index(min(costs)))
                person.follower, person.place, person.last_seen = follower, follower.place, time
            else:
                person = Person(self._next_id, follower, follower.place, looks, time)
                self._people.append(person)
                self._next_id += 1
            present.append(person)
            if len(present) == self._size:
                break
        return sorted(present, key=lambda person: person.id)

    def _is_bystander(self, picture: Picture, place: Window, expected: list[Window]) -> bool:
        """Whether a face was already there, unfollowed, when everyone was last in sight."""
        if self._scene is None or any(place.overlaps(other) for other in self._in_scene + expected):
            return False
        center, reach = place.center, 0.6 * abs(place.axis)
        columns, rows = (
            slice(
                max(int((at - reach) / side * _SCENE_SIDE), 0),
                max(int((at + reach) / side * _SCENE_SIDE), 0) + 1,
            )
            for at, side in ((center.real, picture.width), (center.imag, picture.height))
        )
        before, now = self._scene[rows, columns], _scene(picture)[rows, columns]
        return bool(now.size and np.abs(now - before).mean() < _UNCHANGED * (now.std() + 30))

    def _review(self, picture: Picture, time: float, present: list[Person]) -> None:
        self._reviewed = time
        for person in present:
            person.looks = _unit(person.looks + 0.3 * _looks(picture, person.place))
        if len(present) >= min(self._size, len(self._people)):
            self._scene, self._in_scene = _scene(picture), [person.place for person in present]


def _place(person: Person) -> Window:
    return person.follower.place if person.follower else person.place


def _unlikeness(person: Person, place: Window, looks: NDArray[np.float32], time: float) -> float:
    """Below 1 for a face that may be this person's."""
    distance = min(known.mismatch(place) for known in (person.place, person.expected(time)))
    return distance / (2 + 6 * (time - person.last_seen)) + 1.2 * (1 - float(person.looks @ looks))


def _looks(picture: Picture, place: Window) -> NDArray[np.float32]:
    pixels = picture.sample(place.warp(_LOOKS_SIDE, _LOOKS_SIDE, 1), _LOOKS_SIDE, _LOOKS_SIDE)
    return _unit(pixels.ravel() - pixels.mean())


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / np.float32(math.sqrt(vector @ vector) + 1e-6)


def _scene(picture: Picture) -> NDArray[np.float32]:
    across, down = picture.width / _SCENE_SIDE, picture.height / _SCENE_SIDE
    return picture.sample((across, 0, across / 2, 0, down, down / 2), _SCENE_SIDE, _SCENE_SIDE)
