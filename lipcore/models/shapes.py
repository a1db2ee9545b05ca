"""The DBN tracker's two descriptions of lips: the rigid frame theta, and the PCA shape space.

Contours are (N, 64) complex numbers here: the outer 32 points and then the inner.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipcore.files import Arrays
from lipcore.geometry.contours import BOTTOM, LEFT, RIGHT, TOP
from lipcore.windows import ComplexPoints

Thetas = NDArray[Any]
"""(N, 5): x, y, the orientation, and the logarithms of the two scales."""

POSE = 4
"""A state starts with x, y, the orientation and the log width. PCA coefficients follow."""


def theta_of(contours: ComplexPoints) -> Thetas:
    """The rigid frames of contours. The second scale is the height plus a third of the width."""
    across = contours[:, RIGHT] - contours[:, LEFT]
    width = np.maximum(np.abs(across), 1e-3)
    height = np.maximum(((contours[:, BOTTOM] - contours[:, TOP]) * across.conj()).imag / width, 0)
    center = _centers(contours)
    return np.array(
        [center.real, center.imag, np.angle(across), np.log(width), np.log(height + width / 3)]
    ).T


def _centers(contours: ComplexPoints) -> ComplexPoints:
    return (contours[:, LEFT] + contours[:, TOP] + contours[:, RIGHT] + contours[:, BOTTOM]) / 4


def frames(thetas: Thetas) -> tuple[ComplexPoints, ComplexPoints, ComplexPoints]:
    """(N, 1) each: the center, and the frame's two axes in the picture."""
    x, y, angle, log_width, log_height = thetas.T[..., None]
    turn = np.exp(1j * angle)
    return x + 1j * y, turn * np.exp(log_width), 1j * turn * np.exp(log_height)


def placed(shapes: ComplexPoints, thetas: Thetas) -> ComplexPoints:
    """Points of rigid frames, in the picture."""
    center, across, down = frames(thetas)
    return center + shapes.real * across + shapes.imag * down


def in_frames(contours: ComplexPoints) -> ComplexPoints:
    """Contours in their own rigid frames: the reverse of ``placed``."""
    center, across, down = frames(theta_of(contours))
    level = (contours - center) / across
    return level.real + 1j * level.imag * np.abs(across / down)


def moved(thetas: Thetas, steps: NDArray[Any]) -> Thetas:
    """Frames changed by (N, 5) steps, whose x and y are in mouth widths."""
    result = thetas + steps
    result[:, :2] += steps[:, :2] * (np.exp(thetas[:, 3:4]) - 1)
    return result


class ShapeSpace(NamedTuple):
    """Principal components of contours that are centered, level and 1 wide."""

    mean: NDArray[np.float32]
    basis: NDArray[np.float32]
    """(components, 128), orthonormal."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ShapeSpace":
        """From a model file's arrays."""
        return cls(
            arrays["mean"].astype(np.float32).reshape(128),
            arrays["basis"].astype(np.float32).reshape(-1, 128),
        )

    def states(self, contours: ComplexPoints) -> NDArray[Any]:
        """(N, POSE + components)."""
        thetas = theta_of(contours)
        return np.hstack(
            [thetas[:, :POSE], (normalized(contours, thetas) - self.mean) @ self.basis.T]
        )

    def projected(self, contours: ComplexPoints) -> ComplexPoints:
        """The nearest contours in the space: the projection that follows eq. 10."""
        center = _centers(contours)[:, None]
        across = contours[:, RIGHT, None] - contours[:, LEFT, None] + 1e-9
        shapes = np.ascontiguousarray((contours - center) / across, np.complex64).view(np.float32)
        shapes = (shapes - self.mean) @ self.basis.T @ self.basis + self.mean
        return (shapes.view(np.complex64) * across + center).astype(np.complex64)

    def contours(self, states: NDArray[Any]) -> ComplexPoints:
        """The reverse of ``states``, as far as the space reaches."""
        shapes = (states[:, POSE:].astype(np.float32) @ self.basis + self.mean).view(np.complex64)
        x, y, angle, log_width = states[:, :POSE].T[..., None]
        return (shapes * np.exp(log_width + 1j * angle) + (x + 1j * y)).astype(np.complex64)


def normalized(contours: ComplexPoints, thetas: Thetas) -> NDArray[np.float32]:
    """(N, 128): contours centered, level and 1 wide."""
    center, across, _ = frames(thetas)
    return np.ascontiguousarray((contours - center) / across, np.complex64).view(np.float32)
