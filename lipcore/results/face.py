"""The face around a mouth, and the meaning of its pose."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FACE_VALUES = 10
"""The length of ``Face.values``: five x, y points."""

POSE_NAMES = ("yaw", "pitch", "roll")


class Face:
    """A face's rigid parts and its pose. In a ``Track`` each array has a first axis of rows.

    Parameters
    ----------
    values : numpy.ndarray
        (10,) float32: the box, the eyes and the nose, in pixels.
    pose : numpy.ndarray, optional
        (3,) float32: yaw, pitch and roll in degrees. NaN if left out.

    Attributes
    ----------
    pose : numpy.ndarray
        Yaw is positive toward the picture's right, pitch upward, and roll clockwise in the
        picture, from -180 to 180. Yaw and pitch are those of the picture turned until the head
        is upright, so turning a picture changes only the roll. NaN where the pose is unknown.

    Examples
    --------
    >>> face = Face.from_values([0, 0, 80, 100, 20, 40, 60, 40, 40, 60], pose=[30, 0, 0])
    >>> face.nose.tolist(), face.pose.tolist()
    ([40.0, 60.0], [30.0, 0.0, 0.0])
    """

    __slots__ = ("pose", "values")

    def __init__(
        self, values: NDArray[np.float32], pose: NDArray[np.float32] | None = None
    ) -> None:
        self.values = values
        self.pose = np.full((*values.shape[:-1], 3), np.nan, np.float32) if pose is None else pose

    @property
    def box(self) -> NDArray[np.float32]:
        """x0, y0, x1, y1, along the picture's axes."""
        return self.values[..., :4]

    @property
    def eyes(self) -> NDArray[np.float32]:
        """(2, 2): the center of the person's right eye, then of the left.

        The first is on the picture's left when the head is upright. An eye that is hidden, as in
        profile, is given where it would be.
        """
        return self.values[..., 4:8].reshape(*self.values.shape[:-1], 2, 2)

    @property
    def nose(self) -> NDArray[np.float32]:
        """The tip of the nose."""
        return self.values[..., 8:]

    @property
    def rotation(self) -> NDArray[np.float64]:
        """(3, 3): the pose as a matrix whose columns are the head's axes in the picture.

        The picture's x runs right, y down and z away. The head's are the same when it is upright
        and faces the camera.
        """
        return rotation_of(self.pose)

    @classmethod
    def from_values(cls, values: ArrayLike, pose: ArrayLike | None = None) -> "Face":
        """Make a face from any numbers.

        Parameters
        ----------
        values : array_like
            (..., 10): the box, the eyes and the nose.
        pose : array_like, optional
            (..., 3): yaw, pitch and roll in degrees.

        Returns
        -------
        Face

        Examples
        --------
        >>> Face.from_values(range(10)).pose.tolist()
        [nan, nan, nan]
        """
        angles = None if pose is None else np.asarray(pose, np.float32)
        return cls(np.asarray(values, np.float32), angles)

    def __repr__(self) -> str:
        return f"Face(box={self.box!r}, eyes={self.eyes!r}, nose={self.nose!r}, pose={self.pose!r})"


def rotation_of(pose: ArrayLike) -> NDArray[np.float64]:
    """The (..., 3, 3) matrices of (..., 3) poses, as in ``Face.rotation``.

    The head yaws about its own upright axis, that axis tips by the pitch, and the picture then
    rolls. In this order all three angles stay steady in full profile.
    """
    radians = np.moveaxis(np.radians(np.asarray(pose, np.float64)), -1, 0)
    (cos_yaw, cos_pitch, cos_roll), (sin_yaw, sin_pitch, sin_roll) = (
        np.cos(radians),
        np.sin(radians),
    )
    x = np.stack([cos_yaw, np.zeros_like(cos_yaw), -sin_yaw], -1)
    y = np.stack([sin_pitch * sin_yaw, cos_pitch, sin_pitch * cos_yaw], -1)
    z = np.stack([cos_pitch * sin_yaw, -sin_pitch, cos_pitch * cos_yaw], -1)
    cos, sin = cos_roll[..., None], sin_roll[..., None]
    return np.stack([cos * x - sin * y, sin * x + cos * y, z], -2)


def pose_of(rotation: ArrayLike) -> NDArray[np.float64]:
    """The reverse of ``rotation_of``."""
    matrix = np.asarray(rotation, np.float64)
    yaw = np.arctan2(matrix[..., 2, 0], matrix[..., 2, 2])
    pitch = np.arcsin(np.clip(-matrix[..., 2, 1], -1, 1))
    roll = np.arctan2(-matrix[..., 0, 1], matrix[..., 1, 1])
    return np.degrees(np.stack([yaw, pitch, roll], -1))
