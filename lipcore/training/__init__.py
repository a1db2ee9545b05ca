"""Recipes for the shipped weights. Only this package imports scikit-learn and torch."""
