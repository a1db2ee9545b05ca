"""Labelled folders, and the scores of any method on them."""
