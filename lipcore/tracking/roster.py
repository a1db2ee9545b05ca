"""Who is who: ids that last through gaps and crossings, and when to search for more people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from lipcore.kernels import Glance, Picture
from lipcore.methods.protocol import Finder, Follower
from lipcore.tracking.appearance import BLANK, Scene, looks_at, unit
from lipcore.tracking.lookout import Lookout
from lipcore.windows import Window

MEMORY = 2.0
"""Seconds for which someone who is out of sight keeps their id and their turn."""

_REVIEW = 0.4  # seconds between looks for passers-by, and between updates of looks
_SIZING_UP = 0.06  # seconds for which a passer-by is followed to see where they are going
_TOUCHING, _CROWDED = 1.2, 1.5  # in face sizes
# Products of looks. Another face in the same place gives 0.6 as a rule, and 0.9 now and then.
_ALIKE = 0.8
_ALIKE_HALF_HIDDEN, _ALIKE_IN_PLACE, _ALIKE_ELSEWHERE = -0.5, 0.72, 0.92
_MORE_ALIKE = 0.1
_FRESH_LOOKS = 0.3  # the weight of each review in someone's looks
_KEEPS_GOING, _VELOCITY_MEMORY = 1.0, 0.2  # seconds
_LEFT_HOME = 1  # face sizes after which it is checked that a follower still has its person
_OTHER_PLACE = 0.2  # in face sizes: nearer than that, one look covers both places
_ELSEWHERE = 1.5  # in face sizes
_STRIDE, _RUNNING = 2, 6  # how far someone out of sight can get: face sizes, and more a second


@dataclass(eq=False, slots=True)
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

    def catch_up(self, time: float) -> None:
        """Note where their follower is now, if they have one."""
        if self.follower:
            place, elapsed = self.follower.place, time - self.last_seen
            velocity = (place.center - self.place.center) / elapsed
            self.velocity += (velocity - self.velocity) * (
                elapsed / _VELOCITY_MEMORY if elapsed < _VELOCITY_MEMORY else 1
            )
            self.place, self.last_seen = place, time

    def expected(self, time: float) -> Window:
        """Where they would be, had they kept going."""
        travel = self.velocity * min(time - self.last_seen, _KEEPS_GOING)
        return Window(self.place.center + travel, self.place.axis)

    def meets(self, other: "Person") -> bool:
        """Whether their faces touch, or are on course to within ``MEMORY``."""
        apart, closing = other.place.center - self.place.center, other.velocity - self.velocity
        soonest = min(max(-(apart / closing).real, 0), MEMORY) if closing else 0
        return abs(apart + closing * soonest) < _TOUCHING * abs(self.place.axis)

    def unlikeness(
        self, place: Window, looks: NDArray[np.float32], time: float, *, is_crowded: bool
    ) -> float:
        """Below 1 for a face that may be theirs. In a crowd, another may hide part of it."""
        distance = min(known.mismatch(place) for known in (self.place, self.expected(time)))
        if distance > _STRIDE + _RUNNING * (time - self.last_seen):
            return math.inf
        away = min(distance / _ELSEWHERE, 1)
        in_place = _ALIKE_HALF_HIDDEN if is_crowded else _ALIKE_IN_PLACE
        needed = in_place + away * (_ALIKE_ELSEWHERE - in_place)
        return (1 - float(self.looks @ looks)) / (1 - needed)


def _untangle(picture: Picture, people: list[Person]) -> None:
    """When one face passes before another, both followers end up on it. Looks tell whose it is."""
    for one, other in combinations(people, 2):
        if one.follower and other.follower and one.follower.place.overlaps(other.follower.place):
            ours = one.looks @ looks_at(picture, one.follower.place)
            theirs = other.looks @ looks_at(picture, other.follower.place)
            (one if ours < theirs else other).follower = None


class Roster:
    """Follows up to ``size`` people."""

    def __init__(self, finder: Finder, size: int) -> None:
        self._finder, self._size = finder, size
        self._lookout = Lookout(finder)
        self._next_id = self._first_new_id = 0
        self.end_shot()

    def end_shot(self, hints: Sequence[Window] = ()) -> None:
        """Forget everyone. The next step looks first at ``hints``, and gives new ids."""
        self._hints = list(hints)
        self.present: list[Person] = []
        """The people in sight, in the order of their ids."""
        self.lips_at: list[Window] = []
        """The places of those whose lips were seen in the latest frame that was not blank."""
        self._people: list[Person] = []
        self._passing: list[Person] = []
        self._standing: list[Person] = []  # passers-by who were no danger when last seen
        self._lookout.forget()
        self._reviewed = -math.inf
        self._scene: Scene | None = None

    def start_over(self, picture: Picture, glance: Glance, time: float) -> None:
        """Take the latest ``step`` again, as a shot's first."""
        self._next_id = self._first_new_id
        self.end_shot(self.lips_at)
        self.step(picture, glance, time)

    def step(self, picture: Picture, glance: Glance, time: float) -> None:
        """Go on to the next frame."""
        self._first_new_id = self._next_id
        followed = self.present + self._passing
        for person in followed:
            if person.follower and not person.follower.step(picture, time - person.last_seen):
                person.follower = None
        if len(followed) > 1:
            _untangle(picture, followed)
        for person in followed:
            person.catch_up(time)
        if self._passing:
            self._keep_passing(time)
        present = []
        for person in self.present:
            if person.follower:
                present.append(person)
                if person.home and person.home.mismatch(person.place) > _LEFT_HOME:
                    self._look_back(picture, person, person.home)
        if len(present) < self._size:
            self._search(picture, glance, time)
            present = [person for person in self._people if person.follower]
        else:
            self._lookout.forget()
        if time - self._reviewed >= _REVIEW:
            self._review(picture, glance, time, present)
        self.present = present
        if glance.contrast > BLANK:
            self.lips_at = [p.place for p in present if p.follower and p.follower.lips]

    def _look_back(self, picture: Picture, person: Person, home: Window) -> None:
        """Someone who darts past can carry a follower off. Take it back if its person stayed."""
        likeness = float(person.looks @ looks_at(picture, person.place))
        if likeness < _ALIKE:
            for stayed in self._finder.find(picture, [home], self._known(), []):
                if person.looks @ looks_at(picture, stayed.place) > max(
                    likeness + _MORE_ALIKE, _ALIKE
                ):
                    person.follower, person.place, person.velocity = stayed, stayed.place, 0j
        if likeness >= _ALIKE or home.mismatch(person.place) > 2 * _LEFT_HOME:
            person.home = person.place

    def _known(self) -> list[Window]:
        return [person.place for person in self._people + self._passing if person.follower]

    def _is_crowded(self, place: Window) -> bool:
        """Whether someone else's head may cover part of a face."""
        return any(
            0 < abs(other.center - place.center) < _CROWDED * abs(other.axis)
            for other in self._known()
        )

    def _absent(self, time: float) -> list[Person]:
        """Those who are out of sight. Any who have been for too long are forgotten."""
        absent = []
        for person in self._people.copy():
            if person.follower is None and time - person.last_seen < MEMORY:
                absent.append(person)
            elif person.follower is None:
                self._people.remove(person)
        return absent

    def _search(self, picture: Picture, glance: Glance, time: float) -> None:
        absent = self._absent(time)
        expected = [person.expected(time) for person in absent]
        # A face that is being covered seems to move, so they may also have stayed.
        for person, place in zip(absent, expected.copy(), strict=True):
            if person.place.mismatch(place) > _OTHER_PLACE:
                expected.append(person.place)
        hints, self._hints = self._hints + expected, []
        known, is_missed = self._known(), bool(absent) or not self._people
        parts = self._lookout.due(picture, glance, time, known, urgent=is_missed)
        if not (hints or parts):
            return
        for follower in self._finder.find(picture, hints, known, parts):
            place, looks = follower.place, looks_at(picture, follower.place)
            is_crowded = self._is_crowded(place)
            costs = [
                person.unlikeness(place, looks, time, is_crowded=is_crowded) for person in absent
            ]
            is_awaited = any(map(place.overlaps, expected)) and min(costs) < 1
            if (
                absent
                and not is_awaited
                and self._scene
                and self._scene.had_unfollowed(glance, place)
            ):
                if len(self._people) >= self._size:
                    continue
                costs = []
            if costs and min(costs) < 1:
                person = absent.pop(costs.index(min(costs)))
                person.follower, person.place, person.last_seen = follower, place, time
                person.home = place
            else:
                self._people.append(Person(self._next_id, follower, place, looks, time, home=place))
                self._next_id += 1
            if len(self._people) - len(absent) == self._size:
                break

    def _review(self, picture: Picture, glance: Glance, time: float, present: list[Person]) -> None:
        self._reviewed = time
        for person in present:
            if self._is_crowded(person.place):
                continue
            looks = looks_at(picture, person.place)
            if person.looks.dot(looks) > _ALIKE:
                person.home = person.place
            person.looks = unit(person.looks + _FRESH_LOOKS * looks)
        if len(present) < min(self._size, len(self._people)):
            return
        before, self._scene = self._scene, Scene(glance, [person.place for person in present])
        self._standing = [
            other
            for other in self._standing
            if time - other.last_seen < MEMORY and not any(p.meets(other) for p in present)
        ]
        standing = [other.place for other in self._standing]
        if len(present) == self._size and before and self._scene.stirred_since(before, standing):
            parts = self._lookout.coarsest(picture)
            for follower in self._finder.find(picture, [], self._known() + standing, parts):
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
