"""Aperture and rounding for each word, as a table and a plot: python words.py VIDEO WORDS FOLDER

WORDS is a TextGrid, whose first interval tier is used, or one of the GRID corpus's .align files.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import lipcore
from lipcore.export import summaries

GRID_TICKS = 25_000  # a second, in an .align file

video, words, folder = map(Path, sys.argv[1:])

intervals = words
if words.suffix == ".align":
    lines = (line.split() for line in words.read_text().splitlines() if line.strip())
    intervals = [(int(a) / GRID_TICKS, int(b) / GRID_TICKS, word) for a, b, word in lines]

track = lipcore.track(video, smooth=True)
unit = "eyes" if pd.notna(track.face.eyes).any() else "px"  # a close-up shows no eyes
shown = {"aperture": f"aperture ({unit})", "rounding": "rounding"}
table = pd.DataFrame(lipcore.summarize(track, intervals, measures=list(shown), unit=unit))
table = table[(table["tier"] == table["tier"][0]) & ~table["label"].isin(["", "sil", "sp"])]
summaries.save([table], folder / "words.csv")
print(
    table[["label", "start", "end", "aperture_max", "rounding_max"]].round(3).to_string(index=False)
)

measures = track.measures_in(unit)
figure, panels = plt.subplots(len(shown), sharex=True, figsize=(10, 5), layout="constrained")
for panel, (name, title) in zip(panels, shown.items(), strict=True):
    panel.plot(track.times, measures[name])
    panel.hlines(table[f"{name}_mean"], table["start"], table["end"], "C1", label="mean")
    panel.plot(table[f"{name}_max_time"], table[f"{name}_max"], "C3.", label="maximum")
    panel.vlines(table[["start", "end"]], 0, 1, "0.8", transform=panel.get_xaxis_transform())
    panel.set_ylabel(title)
labels = panels[0].secondary_xaxis("top")
labels.set_ticks((table["start"] + table["end"]) / 2, table["label"], parse_math=False)
panels[0].legend(frameon=False)
panels[-1].set_xlabel("time (s)")
figure.savefig(folder / "words.png")
