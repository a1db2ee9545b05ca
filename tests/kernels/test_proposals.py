"""From the proposal network's cells to windows."""

import cmath

import numpy as np
import pytest

import samples
from lipcore import kernels
from lipcore.windows import Window

FIRST, SIZE, BOX = Window(5 + 7j, 16), 40, (20, 0, 150, 90)


def plain_window(outputs, seen, unit):
    _, x, y, log_size, along, across = map(float, outputs)
    axis = cmath.rect(np.exp(np.clip(log_size, -2, 2)), np.arctan2(across, along))
    return Window(seen.center + seen.axis * complex(x, y), unit * axis)


def plain_proposals(cells, least):
    kept = []
    for row, column in sorted(np.argwhere(cells[..., 0] > least), key=lambda at: -cells[*at, 0]):
        cell = Window(FIRST.center + FIRST.axis * complex(column, row), FIRST.axis)
        window = plain_window(cells[row, column], cell, SIZE)
        if samples.holds(BOX, window.center) and not any(
            window.overlaps(other) and 1 / 1.5 < window.size / other.size < 1.5 for _, other in kept
        ):
            kept.append((cells[row, column, 0], window))
    return kept


@pytest.mark.parametrize("seed", range(4))
def test_proposals_match_their_twin(seed):
    cells, kind = np.random.default_rng(seed).normal(size=(7, 11, 12)).astype(np.float32), seed % 2
    found = kernels.propose(cells, kind, FIRST, SIZE, -0.5, BOX, 1.5)
    expected = plain_proposals(cells[..., 6 * kind :][..., :6], -0.5)
    assert len(expected) > 5
    np.testing.assert_allclose(
        *([(logit, *at) for logit, at in each] for each in (found, expected))
    )


def test_a_window_is_decoded_in_the_axes_of_the_one_seen():
    outputs, seen = [9, 0.25, -0.5, 3, -1, 2], Window(30 + 40j, 6 - 8j)
    expected = plain_window(outputs, seen, seen.axis)
    assert tuple(kernels.decoded_window(outputs, seen)) == pytest.approx(tuple(expected))


def test_cells_without_numbers_propose_nothing():
    cells = np.full((2, 2, 6), np.nan, np.float32)
    assert kernels.propose(cells, 0, FIRST, SIZE, 0, BOX, 1.5) == []
    with pytest.raises(ValueError, match="no such kind"):
        kernels.propose(cells, 1, FIRST, SIZE, 0, BOX, 1.5)
