"""Recipes for the convolutional networks. They need torch."""
