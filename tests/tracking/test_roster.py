"""Who gets which id. A scripted finder stands in for the networks."""

from typing import NamedTuple

import numpy as np
import pytest

import samples
from lipcore.kernels import Glance
from lipcore.locate.pyramid import Part
from lipcore.media import pictures
from lipcore.tracking.roster import Roster
from lipcore.windows import Window

SIZE = 40
FACES = {
    name: np.random.default_rng(seed).integers(0, 256, (5, 5), np.uint8).repeat(8, 0).repeat(8, 1)
    for seed, name in enumerate("abc")
}
HALVES = [Part(64, (0, 0, 200, 100)), Part(64, (200, 0, 400, 100))]


class Follower(NamedTuple):
    """Stays on its face for as long as that is in the cast."""

    script: "Script"
    name: str
    lips = True

    @property
    def place(self):
        return Window(complex(self.script.cast[self.name], 50), SIZE)

    def step(self, picture, elapsed):
        return self.name in self.script.cast


class Script:
    """A finder, and a roster that it drives at 25 fps. A cast maps faces to their x."""

    def __init__(self, size):
        self.roster, self.time, self.cast, self.searched = Roster(self, size), 0, {}, []

    def parts(self, picture):
        return HALVES

    def find(self, picture, hints, known, parts):
        self.searched += parts
        for name in self.cast:
            place = Follower(self, name).place
            is_sought = any(map(place.overlaps, hints)) or any(
                samples.holds(part.widened(0), place.center) for part in parts
            )
            if is_sought and not any(map(place.overlaps, known)):
                yield Follower(self, name)

    def play(self, frames, **cast):
        """The ids in the last frame, by face."""
        pixels, self.cast = np.full((100, 400), 128, np.uint8), cast
        for name, x in cast.items():
            pixels[30:70, x - 20 : x + 20] = FACES[name]
        picture = pictures.from_array(pixels)
        for _ in range(frames):
            self.time += 0.04
            self.roster.step(picture, Glance(picture), self.time)
        return {person.follower.name: person.id for person in self.roster.present}


@pytest.mark.parametrize(("gap", "expected"), [(1, 0), (48, 0), (52, 1)])
def test_an_id_lasts_through_a_gap_of_two_seconds_and_no_longer(gap, expected):
    script = Script(1)
    assert script.play(5, a=100) == {"a": 0}
    assert script.play(gap) == {}
    assert script.play(1, a=100) == {"a": expected}


@pytest.mark.parametrize("x", [100, 130, 300])
@pytest.mark.parametrize("size", [1, 2])
def test_a_new_face_does_not_inherit_an_absent_id(x, size):
    script = Script(size)
    script.play(5, a=100)
    script.play(25)
    assert script.play(2, b=x) == {"b": 1}


def test_those_who_come_back_are_known_by_their_looks():
    script = Script(2)
    assert script.play(5, a=100, b=220) == {"a": 0, "b": 1}
    script.play(15)
    assert script.play(2, a=220, b=100) == {"a": 0, "b": 1}


def test_nobody_crosses_the_picture_in_an_instant():
    script = Script(1)
    script.play(5, a=30)
    script.play(1)
    assert script.play(1, a=370) == {"a": 1}


def test_a_bystander_waits_for_the_turn_and_gets_an_id_of_their_own():
    script = Script(1)
    assert script.play(15, a=100, b=300) == {"a": 0}
    assert script.play(45, b=300) == {}
    assert script.play(15, b=300) == {"b": 1}


def test_a_cut_ends_every_id():
    script = Script(2)
    script.play(5, a=100, b=300)
    script.play(2, a=100)
    script.roster.end_shot()
    assert script.play(1, a=100, b=300) == {"a": 2, "b": 3}


def test_only_what_has_changed_is_searched_and_at_once():
    script = Script(2)
    script.play(20, a=100)
    assert script.searched == HALVES
    assert script.play(1, a=100, b=300) == {"a": 0, "b": 1}
    assert script.searched[2:] == HALVES[1:]


def test_a_still_picture_is_searched_again_now_and_then():
    script = Script(1)
    script.play(110)
    assert script.searched == 3 * HALVES


def test_a_follower_is_told_the_time_since_its_last_frame(monkeypatch):
    told, script = [], Script(1)
    script.play(5, a=100)
    monkeypatch.setattr(Follower, "step", lambda _, __, elapsed: told.append(elapsed) or True)
    script.play(3, a=100)
    assert told == pytest.approx([0.04] * 3)


class Drifter:
    """A follower that slides off its face, a twentieth of its size a frame."""

    name, lips = "adrift", True

    def __init__(self, place):
        self.place = place

    def step(self, picture, elapsed):
        self.place = Window(self.place.center + SIZE / 20, SIZE)
        return True


def test_a_follower_that_drifts_off_is_taken_back_to_the_person_who_stayed():
    script = Script(1)
    script.play(5, a=100)
    (person,) = script.roster.present
    person.follower = Drifter(person.place)
    assert script.play(10, a=100) == {"adrift": 0}
    assert script.play(20, a=100) == {"a": 0}


def test_a_face_whose_lips_are_hidden_keeps_its_id_but_has_no_lips(monkeypatch):
    script = Script(1)
    script.play(5, a=100)
    assert len(script.roster.lips_at) == 1
    monkeypatch.setattr(Follower, "lips", None)
    assert script.play(3, a=100) == {"a": 0}
    assert script.roster.lips_at == []


def test_someone_out_of_sight_is_expected_to_keep_going():
    script = Script(1)
    for x in range(100, 160, 2):
        script.play(1, a=x)
    (person,) = script.roster.present
    assert person.expected(script.time + 0.5).center == pytest.approx(183 + 50j, abs=0.5)
