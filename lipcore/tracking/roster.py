"""Who is who: ids that last through gaps and crossings, and when to search for more people."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Picture
from lipcore.methods.protocol import Finder, Follower
from lipcore.tracking.appearance import Scene, looks_at, unit
from lipcore.windows import Window

_MEMORY = 2.0  # seconds for which someone who is out of sight keeps their id and their turn
_REVIEW = 0.4  # seconds between searches for newcomers, and between updates of looks
_SIZING_UP = 0.06  # seconds for which a passer-by is followed to see where they are going
_TOUCHING = 1.2  # in face sizes
_ALIKE = 0.8  # a product of looks


@dataclass(eq=False)
class Person:
    """Without a follower they are out of sight.

    Without an id they are a passer-by: followed only so as not to be taken for someone they hide.
    """

    id: int | None
    follower: Follower | None
    place: Window
    looks: NDArray[np.float32]
    last_seen: float
    velocity: complex = 0j
    home: Window | None = None
    """Where they last looked like themselves."""

    def expected(self, time: float) -> Window:
        """Where they would be, had they kept going."""
        travel = self.velocity * min(time - self.last_seen, 1)
        return Window(self.place.center + travel, self.place.axis)

    def meets(self, other: "Person") -> bool:
        """Whether their faces touch, or are on course to within two seconds."""
        apart, closing = other.place.center - self.place.center, other.velocity - self.velocity
        soonest = min(max(-(apart / closing).real, 0), 2) if closing else 0
        return abs(apart + closing * soonest) < _TOUCHING * abs(self.place.axis)

    def unlikeness(self, place: Window, looks: NDArray[np.float32], time: float) -> float:
        """Below 1 for a face that may be theirs."""
        distance = min(known.mismatch(place) for known in (self.place, self.expected(time)))
        return distance / (2 + 6 * (time - self.last_seen)) + 1.2 * (1 - float(self.looks @ looks))


class Roster:
    """Follows up to ``size`` people."""

    def __init__(self, finder: Finder, size: int) -> None:
        self._finder, self._size = finder, size
        self._people: list[Person] = []
        self._passing: list[Person] = []
        self._standing: list[Person] = []  # passers-by who were no danger when last seen
        self._next_id = 0
        self._searched_harder = False
        self._reviewed = -math.inf
        self._scene: Scene | None = None

    def step(self, picture: Picture, time: float) -> list[Person]:
        """Go on to the next frame, and return the people in sight, in the order of their ids."""
        lost = self._follow(picture, time)
        if self._passing:
            self._keep_passing(time)
        present = [person for person in self._people if person.follower]
        for person in present:
            if person.home and person.home.mismatch(person.place) > 1:
                self._look_back(picture, person, person.home)
        review = time - self._reviewed >= _REVIEW
        if len(present) < self._size:
            self._people = [p for p in self._people if time - p.last_seen < _MEMORY]
            missing = not present or len(self._people) > len(present)
            self._searched_harder = missing and not self._searched_harder  # every other frame
            self._search(picture, time, 3 if review or lost else missing + self._searched_harder)
            present = [person for person in self._people if person.follower]
        if review:
            self._review(picture, time, present)
        return present

    def _follow(self, picture: Picture, time: float) -> bool:
        """Step every follower. Returns whether one was lost."""
        followed = [person for person in self._people + self._passing if person.follower]
        for person in followed:
            if person.follower and not person.follower.step(picture, time - person.last_seen):
                person.follower = None
        # When one face passes before another, both followers end up on it. Looks tell whose it is.
        for one, other in combinations(followed, 2):
            if (
                one.follower
                and other.follower
                and one.follower.place.overlaps(other.follower.place)
            ):
                likeness = [
                    p.looks @ looks_at(picture, f.place)
                    for p, f in ((one, one.follower), (other, other.follower))
                ]
                (one if likeness[0] < likeness[1] else other).follower = None
        lost = False
        for person in followed:
            if person.follower is None:
                lost = True
                continue
            place, elapsed = person.follower.place, time - person.last_seen
            velocity = (place.center - person.place.center) / elapsed
            person.velocity += (velocity - person.velocity) * min(5 * elapsed, 1)
            person.place, person.last_seen = place, time
        return lost

    def _look_back(self, picture: Picture, person: Person, home: Window) -> None:
        """Someone who darts past can carry a follower off. Take it back if its person stayed."""
        likeness = float(person.looks @ looks_at(picture, person.place))
        if likeness < _ALIKE:
            for stayed in self._finder.find(picture, [home], self._known(), 0):
                if person.looks @ looks_at(picture, stayed.place) > max(likeness + 0.1, _ALIKE):
                    person.follower, person.place, person.velocity = stayed, stayed.place, 0j
        if likeness >= _ALIKE or home.mismatch(person.place) > 2:
            person.home = person.place

    def _known(self) -> list[Window]:
        return [person.place for person in self._people + self._passing if person.follower]

    def _search(self, picture: Picture, time: float, effort: int) -> None:
        absent = [person for person in self._people if person.follower is None]
        hints = [person.expected(time) for person in absent]
        for follower in self._finder.find(picture, hints, self._known(), effort):
            place, looks = follower.place, looks_at(picture, follower.place)
            no_room = absent and len(self._people) >= self._size
            if no_room and self._scene and self._scene.had_unfollowed(picture, place, hints):
                continue
            costs = [person.unlikeness(place, looks, time) for person in absent]
            if costs and min(costs) < 1:
                person = absent.pop(costs.index(min(costs)))
                person.follower, person.place, person.last_seen = follower, place, time
                person.home = place
            else:
                self._people.append(Person(self._next_id, follower, place, looks, time, home=place))
                self._next_id += 1
            if len(self._people) - len(absent) == self._size:
                break

    def _review(self, picture: Picture, time: float, present: list[Person]) -> None:
        self._reviewed = time
        for person in present:
            looks = looks_at(picture, person.place)
            if person.looks @ looks > _ALIKE:
                person.home = person.place
            person.looks = unit(person.looks + 0.3 * looks)
        if len(present) < min(self._size, len(self._people)):
            return
        before, self._scene = self._scene, Scene(picture, [person.place for person in present])
        self._standing = [
            other
            for other in self._standing
            if time - other.last_seen < _MEMORY and not any(p.meets(other) for p in present)
        ]
        standing = [other.place for other in self._standing]
        if len(present) == self._size and before and self._scene.stirred_since(before, standing):
            for follower in self._finder.find(picture, [], self._known() + standing, 1):
                self._passing.append(
                    Person(None, follower, follower.place, looks_at(picture, follower.place), time)
                )

    def _keep_passing(self, time: float) -> None:
        """Only passers-by who are about to hide someone, or just did, are worth their cost."""
        is_new = time - self._reviewed < _SIZING_UP
        followed, self._passing = [other for other in self._passing if other.follower], []
        for other in followed:
            matters = is_new or any(person.meets(other) for person in self._people)
            (self._passing if matters else self._standing).append(other)
