"""What is made of SAM's guesses, which are given here."""

import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the train extra")

from lipcore.training.data import cutouts, mouths
from lipcore.training.synthetic.things import JOINTS, SIDE


def square(start, end):
    cover = np.zeros((SIDE, SIDE), np.float32)
    cover[start:end, start:end] = 1
    return cover


def hands_from(*guesses):
    crop = np.dstack([np.zeros((SIDE, SIDE, 3)), 255 * square(60, 160)]).astype(np.uint8)

    def cutter(asked):
        return ((row, np.stack(guesses), np.ones(len(guesses))) for row, _ in asked)

    return list(cutouts.hands(cutter, [(crop, {"joints": np.full((JOINTS, 2), 100.0)})]))


def test_a_hand_gets_the_guess_that_fits_its_joints():
    [(crop, _)] = hands_from(square(0, SIDE), square(55, 165), square(90, 110))
    np.testing.assert_array_equal(crop[..., 3], 255 * square(55, 165))


def test_a_hand_without_such_a_guess_is_dropped():
    assert hands_from(square(0, SIDE), square(90, 110)) == []


def test_an_object_is_scaled_to_a_mouth_and_has_its_joints_on_it():
    rgba = np.dstack([255 * square(10, 200)] * 4).astype(np.uint8)
    crop, row = cutouts._scaled(rgba, np.random.default_rng(0))
    assert 0.5 < (crop[..., 3] > 127).sum() ** 0.5 / mouths.MOUTH_SIZE < 1.8
    x, y = row["joints"].round().astype(int).T
    assert crop[y, x, 3].min() > 0
