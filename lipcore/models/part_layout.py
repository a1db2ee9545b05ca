"""What the part network takes and gives. Its recipe and its callers both read it here."""

from enum import IntEnum


class Class(IntEnum):
    """What a pixel shows."""

    OTHER = 0
    UPPER = 1
    LOWER = 2
    TEETH = 3
    TONGUE = 4
    HOLLOW = 5
    """The rest of the opening: darkness, gums and palate."""
    FRONT = 6
    """Something in front of the face."""


SIDE = 80
"""The window's width and height, in pixels."""
MOUTH = 60
"""A mouth's size in the window."""
SPAN = SIDE / MOUTH
"""The window's width in mouth sizes."""
DROP = 0.16
"""The window's center lies this many mouth sizes below the mouth's, to leave room for a tongue."""

CELL = 4
"""The network gives logits for cells of 4 x 4 pixels: (4 rows, 2 columns, 8 channels) for each.
Edges in a mouth run mostly sideways, so a column is two pixels wide. The last channel is unused."""
CELL_COLUMNS = 2
CHANNELS = 8
ROWS, COLUMNS = SIDE, SIDE // CELL * CELL_COLUMNS
CELLS = SIDE // CELL, SIDE // CELL, CELL * CELL_COLUMNS * CHANNELS
