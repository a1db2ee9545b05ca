"""Lipstick on a photo or a video: python lipstick.py INPUT OUTPUT"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import lipcore
from lipcore.export import overlay
from lipcore.media import photos, pictures

SHADE = np.array([170, 20, 50])
LUMA = np.array([0.299, 0.587, 0.114])


def paint(rgb: NDArray[np.uint8], everyone: list[lipcore.Lips]) -> None:
    """Replace the lips' color and keep their light and shade. Teeth and fingers stay clean."""
    for lips in everyone:
        region, alpha = lips.patch("lips", feather=lips.measures["spread"] / 60)
        if alpha.any():
            light = rgb[region] @ LUMA
            colored = (light / (np.average(light, weights=alpha) + 1))[..., None] * SHADE
            blend = rgb[region] + 0.7 * alpha[..., None] * (colored - rgb[region])
            rgb[region] = blend.round().clip(0, 255)


if __name__ == "__main__":
    source, output = sys.argv[1:]
    if Path(source).suffix.lower() in photos.SUFFIXES:
        pixels = pictures.to_rgb(photos.picture_of(source))
        paint(pixels, lipcore.segment_all(pixels))
        overlay.save_picture(pixels, output)
    else:
        overlay.save_video(source, lipcore.track(source, smooth=True), output, paint=paint)
