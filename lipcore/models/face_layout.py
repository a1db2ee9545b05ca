"""What the detector's three networks take and give. Their recipes and callers both read it here."""

# A window, as the proposal network and the mouth network give it: a logit, the way to its center,
# the logarithm of its size, and a vector along its axis that is shorter when the roll is in doubt.
WINDOW_OUTPUTS = 6
LOGIT, WAY, LOG_SIZE, DIRECTION = 0, slice(1, 3), 3, slice(4, 6)

# The proposal network gives each cell a face's window and then a mouth's. The way is in CELLs,
# and the size in TYPICAL_SIZEs.
CELL = 8
FACE, MOUTH = 0, 1
TYPICAL_SIZE = 32
SMALLEST, LARGEST = 12, 66
"""The sizes that it knows, in pixels."""

# The mouth network looks at a proposed mouth, at any roll. Its window is in the axes of that one.
MOUTH_SIDE = 40
MOUTH_SPAN = 1.9

# The face network looks at a proposed face. Its LOGIT is that of one that is about upright.
FACE_SIDE = 48
FACE_SPAN = 1.3
BARE = 1
"""The logit that it wears no mask."""
ANY_ROLL = 2
"""The logit of a face at any roll."""
LOG_BOX = slice(3, 5)
"""The logarithms of the box's width and height, in window axes."""
POSE = slice(5, 8)
"""Yaw, pitch, and roll from the window's, in radians."""
PLACES = slice(8, 20)
"""x, y in window axes: the box's center, the eyes, the nose tip and the mouth axis's ends."""
FACE_DIRECTION = slice(20, 22)
"""As DIRECTION. Unlike the other measures it holds at any roll."""
FACE_OUTPUTS = FACE_DIRECTION.stop
