"""Crops for a lip-reading model: python lip_reading.py VIDEO FOLDER"""

import sys
from pathlib import Path

import numpy as np

import lipcore

video, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)

# For a model that reads a whole video: the speaker's mouth at every moment.
crops = lipcore.crop(video, gray=True)  # (crops, 96, 96) at 25 fps
np.save(folder / "crops.npy", crops)

# For training: each person's stretches, with the sound moved into sync.
for number, clip in enumerate(lipcore.clips(video, gray=True, sync=True, max_duration=12)):
    if clip.audio is not None and clip.speaking >= 0.5:
        np.savez(folder / f"clip{number}.npz", crops=clip.crops, audio=clip.audio)
    print(clip)
