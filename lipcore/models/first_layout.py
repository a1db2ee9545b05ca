"""What the two face networks take and give. Their recipes and their callers both read it here."""

# The proposal network. For each cell it gives a face's and then a mouth's PROPOSAL values:
# a logit, the way to the center in CELLs, and the window's axis as log(axis / TYPICAL_SIZE).
CELL = 8
PROPOSAL = 5
TYPICAL_SIZE = 32
SMALLEST, LARGEST = 14, 66
"""The sizes that it knows, in pixels."""

# The face network. It gives a logit, the logarithms of the box's width and height, and then
# x, y of the box's center, the eyes, the nose tip and the mouth corners, all in window axes.
FACE_SIDE = 40
FACE_SPAN = 1.3
FACE_OUTPUTS = 15
