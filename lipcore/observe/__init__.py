"""Observe: the contours in one picture, from a known place."""
