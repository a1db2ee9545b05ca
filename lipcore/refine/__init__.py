"""Refine: color fields and level sets that find the lips' edge pixel by pixel."""
