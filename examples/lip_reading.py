"""Crops for a lip-reading model: python lip_reading.py VIDEO FOLDER"""

import sys
from pathlib import Path

import numpy as np

import lipcore

video, folder = sys.argv[1], Path(sys.argv[2])

track = lipcore.track(video, smooth=True)
crops = lipcore.crop(video, track=track, gray=True)  # (frames, 96, 96) at 25 fps
track.save(folder / "landmarks.pkl")  # for auto_avsr's own cropping
np.save(folder / "crops.npy", crops)
print(f"{len(crops)} crops from {track}")
