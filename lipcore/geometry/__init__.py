"""Contours and their formulas."""
