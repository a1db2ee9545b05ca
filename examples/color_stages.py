"""Draw each stage of the color method: python color_stages.py PHOTO OUTPUT"""

import sys

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import lipcore
from lipcore.locate import corners, outline, viola_jones
from lipcore.media import photos, pictures
from lipcore.media.region import Region
from lipcore.models import color
from lipcore.refine import curve, fields
from lipcore.refine.ellipses import Ellipses
from lipcore.windows import Window

picture, model, settings = photos.picture_of(sys.argv[1]), color.load(), lipcore.ColorSettings()
figure = Figure(figsize=(12, 4.8), layout="constrained")
titles = ["face and corners", "left corner's score", "right corner's score", "adaptation ellipses"]
titles += ["threshold ellipses", "potential field S", "stopping function g", "evolving curve"]
panels = figure.subplots(2, 4).ravel()
for axes, title in zip(panels, titles, strict=True):
    axes.set(title=title, xticks=[], yticks=[])

face = viola_jones.detect(model.cascade, picture)[0]
left, right = (corners.find(template, picture, face)[0] for template in model.corners)
x, y, side = face.center.real, face.center.imag, abs(face.axis)
panels[0].imshow(pictures.to_rgb(picture))
panels[0].add_patch(Rectangle((x - side / 2, y - side / 2), side, side, fill=False, color="lime"))
panels[0].plot([left.real, right.real], [left.imag, right.imag], "c+")
panels[0].set(xlim=(x - side, x + side), ylim=(y + 0.7 * side, y - 0.7 * side))
for axes, template in zip(panels[1:3], model.corners, strict=True):
    axes.imshow(corners.scores(template, picture, face, template.region)[0])

region = Region(picture, outline.settled(model.outline, picture, Window.between(left, right)))
ellipses = Ellipses(region)
pairs = (settings.lip_ellipse, settings.skin_ellipse), (settings.lip_ring, settings.skin_ring)
for axes, pair in zip(panels[3:5], pairs, strict=True):
    axes.imshow(region.pixels / 255)
    for half_axes, shade in zip(pair, ("lime", "blue"), strict=True):
        axes.contour(ellipses.field(half_axes), [1], colors=shade)

field = fields.potential(
    "r/(r+g)", model.mixtures, region, ellipses, settings, np.random.default_rng(0)
)
panels[5].imshow(field, cmap="RdBu", vmin=-1, vmax=1)
panels[6].imshow(curve.stopping(region, settings), cmap="gray")
panels[7].imshow(region.pixels / 255)
for duration, shade in ((0, "blue"), (0.7, "cyan"), (settings.duration, "lime")):
    panels[7].contour(
        curve.evolve(region, ellipses, [field], settings, duration), [0], colors=shade, linewidths=1
    )
figure.savefig(sys.argv[2], dpi=80)
