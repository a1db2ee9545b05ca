"""Recipes for the DBN tracker's models."""
