"""Whiter teeth in a photo: python whitening.py INPUT OUTPUT"""

import sys

import lipcore
from lipcore.export import overlay
from lipcore.media import photos, pictures

STRENGTH = 0.7
BRIGHTER = 1.12

source, output = sys.argv[1:]
rgb = pictures.to_rgb(photos.picture_of(source))
for lips in lipcore.segment_all(rgb):
    region, alpha = lips.patch("teeth", feather=lips.measures["spread"] / 100)
    # Yellow teeth lack blue. Lifting each channel to the strongest keeps their shading.
    white = BRIGHTER * rgb[region].max(axis=2, keepdims=True)
    blend = rgb[region] + STRENGTH * alpha[..., None] * (white - rgb[region])
    rgb[region] = blend.round().clip(0, 255)
overlay.save_picture(rgb, output)
