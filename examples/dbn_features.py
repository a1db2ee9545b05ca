"""Draw what the rigid DBN's first hidden units respond to: python dbn_features.py OUTPUT"""

import sys

import numpy as np
from matplotlib.figure import Figure

from lipcore.models import dbn
from lipcore.models.patches import RIGID_SHAPE

weights = dbn.load().rigid.layers[0][0].T.reshape(-1, *RIGID_SHAPE, 3)
brightness = weights[..., 0]
strongest = brightness[np.argsort(-brightness.std(axis=(1, 2)))]

figure = Figure(figsize=(10, 3), layout="constrained")
for axes, feature in zip(figure.subplots(4, 10).ravel(), strongest, strict=False):
    axes.imshow(feature, cmap="gray")
    axes.set_axis_off()
figure.savefig(sys.argv[1], dpi=80)
