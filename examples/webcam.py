"""Live lipstick: python webcam.py [CAMERA NUMBER OR VIDEO]

It shows its window with matplotlib, because lipcore's OpenCV has none.
"""

import sys
import time

import cv2
import matplotlib.pyplot as plt

import lipcore
from lipstick import paint

source = sys.argv[1] if len(sys.argv) > 1 else "0"
camera, tracker = cv2.VideoCapture(int(source) if source.isdigit() else source), lipcore.Tracker()
if not camera.isOpened():
    sys.exit(f"cannot open {source}")

figure, axes = plt.subplots()
axes.set_axis_off()
shown, frames, found = None, 0, 0
plt.show(block=False)
while plt.fignum_exists(figure.number) and (grabbed := camera.read())[0]:
    rgb = cv2.cvtColor(grabbed[1], cv2.COLOR_BGR2RGB)
    everyone = tracker.update(rgb, time=time.monotonic())
    paint(rgb, everyone)
    shown = shown or axes.imshow(rgb)
    shown.set_data(rgb)
    figure.canvas.draw_idle()
    figure.canvas.flush_events()
    frames, found = frames + 1, found + bool(everyone)
print(f"lips in {found} of {frames} frames")
