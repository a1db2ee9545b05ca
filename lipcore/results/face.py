"""The face around a mouth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

FACE_VALUES = 10


@dataclass(slots=True, eq=False, repr=False)
class Face:
    """A face's rigid parts. In a ``Track`` each array has a first axis of rows."""

    values: NDArray[np.float32]
    """(10,): the box, the eyes and the nose."""

    @property
    def box(self) -> NDArray[np.float32]:
        """x0, y0, x1, y1."""
        return self.values[..., :4]

    @property
    def eyes(self) -> NDArray[np.float32]:
        """(2, 2): the center of the eye on the picture's left, then the other's."""
        return self.values[..., 4:8].reshape(*self.values.shape[:-1], 2, 2)

    @property
    def nose(self) -> NDArray[np.float32]:
        """The tip of the nose."""
        return self.values[..., 8:]

    @classmethod
    def from_values(cls, values: ArrayLike) -> "Face":
        """From any (..., 10) numbers."""
        return cls(np.asarray(values, np.float32))

    def __repr__(self) -> str:
        return f"Face(box={self.box!r}, eyes={self.eyes!r}, nose={self.nose!r})"
