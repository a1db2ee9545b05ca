"""Locate: where the faces and mouths are."""
