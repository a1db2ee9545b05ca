"""Draw the README's picture from the installed weights: python readme_picture.py DATA OUTPUT

DATA holds ICT-FaceKit, as docs/training.md says. The head's skin and the finger are painted, so
the only photo in the picture is NASA's portrait of Eileen Collins.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray
from skimage.data import astronaut

import lipcore
from lipcore.geometry import contours
from lipcore.training.data.banks import Bank
from lipcore.training.data.mouths import MOUTH_SIZE
from lipcore.training.synthetic import heads, shading, things
from lipcore.training.synthetic.heads import expressions, ict, skins, whole
from lipcore.training.synthetic.heads.model import HeadModel
from lipcore.training.synthetic.heads.tongues import Tongue
from lipcore.windows import as_complex, mouth_window

Rgb = NDArray[np.uint8]

SIDE = 900  # of a rendered head's picture
VIEW = 1.05, 0.8  # half a panel's width and height, in mouth sizes
PARTS = {
    "upper": ("upper lip", "#ff2d7a"),
    "lower": ("lower lip", "#9b4dff"),
    "teeth": ("teeth", "#00e0ff"),
    "tongue": ("tongue", "#ffd400"),
    "front": ("in front", "#3ddc5a"),
}
OPACITY = 0.6


def painted_skin(
    model: HeadModel, tone: tuple[int, int, int], rng: np.random.Generator
) -> skins.Skin:
    """A skin of one tone, with pores, blotches and creased lips."""
    shape = skins.SIZE[::-1]
    border = contours.outline(skins.to_pixels(model.flat_border))
    on_lips = shading.blurred(contours.coverage(border, shape), 0.8)[..., None]
    grain = 1 + 0.015 * (shading.noise(shape, 1.5, rng) + shading.noise(shape, 20, rng))
    creases = 1 + 0.04 * cv2.resize(rng.standard_normal((40, 320), np.float32), skins.SIZE)
    color = np.array(tone, np.float32)
    lip_color = color * np.array([0.88, 0.66, 0.76], np.float32)
    pixels = (1 - on_lips) * color * grain[..., None] + on_lips * lip_color * creases[..., None]
    return skins.Skin(pixels.astype(np.float32), color, lip_color, np.full(2, 1.1), shut=False)


def sitter(model: HeadModel, tone: tuple[int, int, int], seed: int) -> heads.Sitter:
    """A person before a plain wall."""
    rng, wall = np.random.default_rng(seed), np.full((SIDE, SIDE, 3), (196, 206, 216), np.uint8)
    return whole.random_sitter(model, painted_skin(model, tone, rng), wall, rng)


def behind_a_finger(head: heads.RenderedFace, tone: tuple[int, int, int]) -> Rgb:
    """The head's picture with a drawn finger across the lips."""
    blank = Bank.of([(head.pixels, {"group": "nothing", "weight": 1.0, "held_out": False})])
    drawn = things.drawn(blank, 1, np.random.default_rng(1))
    finger = next(rgba for rgba, row in drawn if row["group"] == "fingers")
    center, axis = mouth_window(as_complex(head.lips))
    warp = cv2.getRotationMatrix2D((0, 0), 12, abs(axis) / MOUTH_SIZE)
    warp[:, 2] = np.array([center.real, center.imag]) - warp[:, :2] @ np.full(2, things.SIDE / 2)
    laid = cv2.warpAffine(finger, warp, (SIDE, SIDE), flags=cv2.INTER_CUBIC)
    color = laid[..., :3] * np.divide(tone, np.median(finger[finger[..., 3] > 0, :3], axis=0))
    cover = laid[..., 3:] / 255
    return shading.as_bytes(cover * color + (1 - cover) * head.pixels)


def pictures(root: Path) -> dict[str, Rgb]:
    """Each panel's title, and its whole picture."""
    model, light, medium, dark = ict.load(root), (226, 178, 152), (196, 142, 108), (140, 96, 72)
    speaking = expressions.Expression({"jawOpen": 0.22, "mouthUpperUp": 0.25})
    tongue_out = expressions.Expression({"jawOpen": 0.55}, tongue=Tongue(out=2.4))
    return {
        "teeth (photo)": astronaut(),
        "profile (rendered)": sitter(model, dark, 0).render((80, 0, 0), speaking).pixels,
        "tongue (rendered)": sitter(model, light, 1).render((10, 0, 0), tongue_out).pixels,
        "finger (rendered)": behind_a_finger(
            sitter(model, medium, 2).render((-8, 0, 0), speaking), medium
        ),
    }


def main(root: Path, output: Path) -> None:
    """Each picture above, and the parts that lipcore finds in it below."""
    figure = Figure(figsize=(10, 4.25), layout="constrained")
    for column, (title, rgb) in zip(figure.subplots(2, 4).T, pictures(root).items(), strict=True):
        lips = lipcore.segment(rgb) or sys.exit(f"no lips found in {title}")
        tinted = rgb / 255
        for part, (_, color) in PARTS.items():
            tinted += OPACITY * lips.alpha(part)[..., None] * (to_rgb(color) - tinted)
        center, axis = mouth_window(as_complex(lips.outer))
        size = max(abs(axis), SIDE / 7 if len(rgb) == SIDE else 0)  # a profile's mouth is narrow
        across, down = (size * half * np.array([-1, 1]) for half in VIEW)
        for axes, shown in zip(column, (rgb, tinted), strict=True):
            axes.imshow(shown, interpolation="lanczos")
            axes.set(xlim=center.real + across, ylim=center.imag - down)
            axes.set_axis_off()
        column[0].set_title(title)
    keys = [Patch(color=color, label=label) for label, color in PARTS.values()]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    figure.savefig(output, dpi=90)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
