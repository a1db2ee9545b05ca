import numpy as np
import pytest

import lipcore
import samples
from lipcore.results.face import pose_of, rotation_of

GAZE, RIGHT = (0, 0, -1), (1, 0, 0)


@pytest.mark.parametrize(
    ("pose", "axis", "expected"),
    [((90, 0, 0), GAZE, (1, 0, 0)), ((0, 90, 0), GAZE, (0, -1, 0)), ((0, 0, 90), RIGHT, (0, 1, 0))],
)
def test_yaw_is_rightward_pitch_upward_and_roll_clockwise(pose, axis, expected):
    np.testing.assert_allclose(rotation_of(pose) @ axis, expected, atol=1e-12)


def test_poses_survive_their_matrices_through_full_profile():
    poses = np.random.default_rng(0).uniform(-1, 1, (200, 3)) * (110, 70, 179)
    np.testing.assert_allclose(pose_of(rotation_of(poses)), poses, atol=1e-9)


def test_a_mirror_turns_yaw_and_roll_around():
    pose = lipcore.segment(samples.face()).face.pose
    mirrored = lipcore.segment(samples.face()[:, ::-1]).face.pose
    assert np.abs(pose).max() < 20
    np.testing.assert_allclose(mirrored * (-1, 1, -1), pose, atol=6)
