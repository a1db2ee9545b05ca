"""The measures of a wire model of a face, whose true sizes are known, in many poses."""

import numpy as np
import pytest

import lipcore
from lipcore.results import measures
from lipcore.results.face import Face, rotation_of

PIXELS = 100  # between the eyes
POSES = [(0, 0, 0), (30, 0, 0), (0, 30, 0), (0, -30, 0), (-30, 20, 25), (20, -25, 170)]


def wire_lips(left_raised=0.0, pout=0.0):
    """(2, 32, 3) in eye distances: x right, y down, z away. They curve back to the corners."""
    angles = np.linspace(np.pi, 3 * np.pi, 32, endpoint=False)
    across, down = np.cos(angles), np.sin(angles)
    contours = []
    for width, height, name in ((0.4, 0.25, "outer_height"), (0.3, 0.1, "aperture")):
        lean = measures.RELIEFS[name].lean  # as an average mouth does
        x, y = width * across, height * down
        z = -0.10 - (0.2 + pout) * (1 - (x / 0.4) ** 2) + lean * y
        z += 0.65 * (0.8 - 0.75) - 0.4 * left_raised * x / 0.4  # a wide or raised corner lies back
        contours.append(np.c_[x, 1.05 + y - left_raised * np.maximum(-x / 0.4, 0), z])
    return np.array(contours)


def seen(pose, lips, distance=np.inf):
    def project(points):
        turned = np.asarray(points) @ rotation_of(pose).T
        return turned[..., :2] / (1 + turned[..., 2:] / distance) * PIXELS + (300, 200)

    rigid = project([[-0.5, 0, 0], [0.5, 0, 0], [0, 0.47, -0.58]])
    outer, inner = project(lips).astype(np.float32)
    face = Face.from_values(np.r_[0, 0, 1, 1, rigid.ravel()], pose)
    return lipcore.Lips(outer, inner, (400, 600), 1, "open", face)


@pytest.mark.parametrize("pose", POSES)
def test_head_movement_stays_out_of_measures_in_eyes(pose):
    near = seen(pose, wire_lips(), distance=20).measures_in("eyes")  # about 1.3 m
    assert near["spread"] == pytest.approx(0.8, rel=0.04)
    far = seen(pose, wire_lips()).measures_in("eyes")  # the lean already holds the perspective
    assert far["outer_height"] == pytest.approx(0.5, rel=0.04)


def test_pixels_are_as_seen():
    measured = seen((60, 0, 0), wire_lips()).measures
    assert measured["spread"] == pytest.approx(0.4 * PIXELS)


@pytest.mark.parametrize("pose", POSES)
def test_corners_lie_still_in_the_heads_frame(pose):
    measured = seen(pose, wire_lips(left_raised=0.06)).measures_in("eyes")
    names = ("left_corner_x", "left_corner_y", "right_corner_x", "right_corner_y", "asymmetry")
    assert [measured[name] for name in names] == pytest.approx(
        [-0.4, 0.99, 0.4, 1.05, 0.06], abs=4e-3
    )


@pytest.mark.parametrize("pose", [(90, 0, 0), (-90, 0, 0), (-90, 20, -30), (88, -10, 180)])
def test_protrusion_is_the_lips_lead_over_the_nose(pose):
    for pout in (0, 0.15):
        lips = wire_lips(pout=pout)
        measured = seen(pose, lips).measures_in("eyes")
        assert measured["upper_protrusion"] == pytest.approx(-lips[0, 8, 2] - 0.58, abs=0.01)
        assert measured["lower_protrusion"] == pytest.approx(
            -lips[0, 16:, 2].min() - 0.58, abs=0.01
        )


def test_each_view_leaves_out_what_it_cannot_show():
    front, side = (seen((yaw, 0, 0), wire_lips()).measures_in("eyes") for yaw in (20, 90))
    from_side = {"upper_protrusion", "lower_protrusion"}
    assert {name for name, value in front.items() if np.isnan(value)} == from_side
    assert {name for name, value in side.items() if np.isfinite(value)} == from_side


def test_rounding_needs_no_face_and_rises_as_lips_narrow():
    lips = seen((0, 0, 0), wire_lips())
    wide = measures.measure(lips.outer, lips.inner)
    narrow = measures.measure(lips.outer * (0.5, 1), lips.inner * (0.5, 1))
    assert (wide["rounding"], narrow["rounding"]) == pytest.approx((0.375, 0.75))
    assert np.isnan(wide["asymmetry"])


def test_a_face_without_a_pose_counts_as_frontal():
    lips = seen((0, 0, 40), wire_lips())
    with_pose = lips.measures_in("eyes")
    lips.face = Face(lips.face.values)
    assert lips.measures_in("eyes") == pytest.approx(with_pose, nan_ok=True, abs=1e-6)


def test_rows_are_measured_as_each_is_alone():
    each = [seen(pose, wire_lips(0.03)) for pose in [*POSES, (85, 0, 0)]]
    face = Face.from_values([lips.face.values for lips in each], [lips.face.pose for lips in each])
    rows = measures.measure(*np.stack([(lips.outer, lips.inner) for lips in each], axis=1), face)
    for name, column in measures.converted(rows, "eyes", face, None).items():
        alone = [lips.measures_in("eyes")[name] for lips in each]
        np.testing.assert_allclose(column, alone, rtol=1e-4, atol=1e-6)
    assert list(rows) == list(measures.POWERS)


def test_teeth_are_corrected_as_the_opening_is():
    lips = seen((25, 20, 0), wire_lips())
    areas = {"opening_area": 200.0, "teeth_area": 50.0}
    in_eyes = measures.converted(areas, "eyes", lips.face, None)
    assert in_eyes["teeth_area"] == pytest.approx(in_eyes["opening_area"] / 4)
