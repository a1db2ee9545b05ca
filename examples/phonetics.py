"""Measures and closures for Praat and pandas: python phonetics.py VIDEO FOLDER"""

import sys
from pathlib import Path

import pandas as pd

import lipcore

video, folder = sys.argv[1], Path(sys.argv[2])

track = lipcore.track(video, smooth=True)
track.save(folder / "lips.Collection", unit="eyes")  # Praat: Open > Read from file
for start, end in track.closures():
    print(f"shut from {start:.3f} to {end:.3f} s")

table = pd.DataFrame(track.columns(unit="eyes"))
print(table.groupby("stage")[["aperture", "spread"]].mean())
