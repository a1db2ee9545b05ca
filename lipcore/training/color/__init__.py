"""Recipes for the color method's models."""
