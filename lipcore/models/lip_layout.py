"""What the lip and edge networks take and give. Their recipes and callers both read it here."""

WIDTH, HEIGHT = 64, 48
SPAN = 1.5
"""The window's width in mouth sizes."""

# It gives x, y of the outer and then the inner contour in window axes, followed by:
COORDINATES = 128
VISIBLE = 128
"""The logit that there are lips, and that most of them can be seen."""
SHUT = 129
"""The logit that the mouth is shut."""
LOG_ERROR = 130
"""The logarithm of the expected distance from the true contour, in square roots of its area."""
HIDDEN = 131
"""The logit of the share of the lips that something covers."""
OUTPUTS = 132

STEPS = 64
"""The steps in a mouth size, in the edge network's ribbon and shifts. See csrc/ribbon.h."""
