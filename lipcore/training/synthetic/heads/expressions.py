"""Random expressions: all that mouths do, with the rare and hard kinds made common."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from lipcore.training.synthetic.heads.shapes import Expression, Gap
from lipcore.training.synthetic.heads.tongues import Tongue

_ONE_SIDED = 0.15
_SIDED_UNITS = ("mouthSmile", "mouthStretch", "mouthUpperUp", "mouthLowerDown", "mouthFrown")


def random_expression(rng: Generator, kind: str | None = None) -> Expression:
    """An expression of one of ``KINDS``; by default the kind is random too."""
    if kind is None:
        shares = np.array([share for _, share in KINDS.values()])
        kind = str(rng.choice(list(KINDS), p=shares / shares.sum()))
    expression = KINDS[kind][0](rng)
    units = dict(expression.units)
    if rng.random() < _ONE_SIDED and expression.tongue.out <= 0:
        side = rng.choice(["_L", "_R"])
        units[rng.choice(_SIDED_UNITS) + side] = rng.uniform(0.2, 0.6)
        units[rng.choice(["mouthLeft", "mouthRight", "jawLeft", "jawRight"])] = rng.uniform(0, 0.45)
    return replace(expression, units=units)


def _some(rng: Generator, **most: float) -> dict[str, float]:
    """About half of the units, each up to its strength."""
    return {name: rng.uniform(0, top) for name, top in most.items() if rng.random() < 0.5}


def _tongue(rng: Generator) -> Tongue:
    """A tongue inside the mouth."""
    return Tongue(
        out=-rng.exponential(0.5) % -2.0,
        lift=rng.uniform(0.3, 1) if rng.random() < 0.25 else rng.uniform(0.03, 0.25),
        sideways=rng.normal(0, 0.15),
        width=rng.uniform(3.3, 4.2),
        thickness=rng.uniform(0.9, 1.4),
        taper=rng.uniform(1.6, 2.8),
        groove=rng.uniform(0, 0.25),
    )


def _shut(rng: Generator) -> Expression:
    units = _some(rng, mouthSmile=0.7, mouthFrown=0.4, mouthDimple=0.4, mouthShrugLower=0.3)
    return Expression(units, Gap())


def _pressed(rng: Generator) -> Expression:
    roll = rng.uniform(0, 0.6)
    units = _some(rng, mouthPress=0.9, mouthSmile=0.3, cheekPuff=0.4, mouthShrugLower=0.4)
    return Expression({**units, "mouthRollLower": roll, "mouthRollUpper": roll}, Gap())


def _parted(rng: Generator) -> Expression:
    height = rng.uniform(0.08, 0.5)
    units = _some(rng, mouthSmile=0.4, mouthPucker=0.3, mouthFunnel=0.15, mouthStretch=0.2)
    units["jawOpen"] = rng.uniform(0, 0.22)
    gap = Gap(height, rng.uniform(0.45, 1), rng.normal(0, 0.02), rng.uniform(0.5, 1.2))
    return Expression(units, gap, tongue=_tongue(rng))


def _kiss(rng: Generator) -> Expression:
    units = {"mouthPucker": rng.uniform(0.5, 1.1), **_some(rng, mouthFunnel=0.35, jawOpen=0.06)}
    return Expression(units, Gap(), rng.uniform(0, 0.2))


def _whistle(rng: Generator) -> Expression:
    height = rng.uniform(0.2, 0.95)
    units = {
        "mouthPucker": rng.uniform(0.5, 1.1),
        "mouthFunnel": rng.uniform(0, 0.4),
        "jawOpen": rng.uniform(0.1, 0.2) + 0.15 * height,
    }
    width = min(0.1 + height * rng.uniform(0.3, 0.7), 0.8)
    gap = Gap(height, width, rng.normal(0, 0.02), rng.uniform(0.5, 0.9))
    drawn_back = replace(_tongue(rng), out=rng.uniform(-1.8, -0.5))
    return Expression(units, gap, rng.uniform(0, 0.25), drawn_back)


def _rounded(rng: Generator) -> Expression:
    units = {
        "mouthPucker": rng.uniform(0.2, 0.9),
        "mouthFunnel": rng.uniform(0.1, 0.8),
        "jawOpen": rng.uniform(0.05, 0.55),
    }
    return Expression(units, None, rng.uniform(0, 0.25), _tongue(rng))


def _speech(rng: Generator) -> Expression:
    units = _some(
        rng,
        mouthSmile=0.35,
        mouthStretch=0.4,
        mouthUpperUp=0.5,
        mouthLowerDown=0.5,
        mouthFunnel=0.4,
    )
    return Expression({**units, "jawOpen": rng.uniform(0.04, 0.42)}, tongue=_tongue(rng))


def _lip_on_teeth(rng: Generator) -> Expression:
    units = {"mouthRollLower": rng.uniform(0.3, 0.8), "mouthUpperUp": rng.uniform(0.2, 0.5)}
    return Expression({**units, "jawOpen": rng.uniform(0.03, 0.1), **_some(rng, mouthSmile=0.3)})


def _smile(rng: Generator) -> Expression:
    units = {
        "mouthSmile": rng.uniform(0.45, 1),
        "mouthUpperUp": rng.uniform(0.1, 0.65),
        "mouthLowerDown": rng.uniform(0, 0.6),
    }
    units |= _some(rng, jawOpen=0.4, mouthStretch=0.3)
    return Expression(units, tongue=_tongue(rng), thinning=rng.uniform(0, 0.2))


def _wide(rng: Generator) -> Expression:
    units = _some(rng, mouthSmile=0.4, mouthStretch=0.6, mouthUpperUp=0.9, mouthFunnel=0.4)
    units["jawOpen"] = rng.uniform(0.55, 1.25)
    units["mouthLowerDown"] = rng.uniform(0, 0.9)
    return Expression(units, None, rng.uniform(-0.08, 0.15), _tongue(rng), rng.uniform(0, 0.4))


def _tongue_out(rng: Generator) -> Expression:
    far = rng.random() < 0.6
    tongue = replace(
        _tongue(rng),
        out=rng.uniform(2, 4.8) if far else rng.uniform(0.5, 2),
        bend=rng.uniform(45, 92) if far else rng.uniform(-60, 60),
        lift=0,
        sideways=rng.normal(0, 0.25 if rng.random() < 0.7 else 1.3),
        width=rng.uniform(2.9, 4.3) if far else rng.uniform(2.4, 3.6),
        thickness=rng.uniform(0.8, 1.6),
    )
    units = _some(rng, mouthSmile=0.5, mouthUpperUp=0.5, mouthStretch=0.3)
    if rng.random() < 0.45:  # the lips close around it
        gap = Gap(0.8 * tongue.thickness, rng.uniform(0.85, 1), 0, 0.5)
        return Expression(
            {**units, "jawOpen": rng.uniform(0.22, 0.3) * tongue.thickness}, gap, tongue=tongue
        )
    return Expression({**units, "jawOpen": rng.uniform(0.35, 0.95)}, tongue=tongue)


KINDS: dict[str, tuple[Callable[[Generator], Expression], float]] = {
    "shut": (_shut, 13),
    "pressed": (_pressed, 5),
    "parted": (_parted, 13),
    "kiss": (_kiss, 4),
    "whistle": (_whistle, 10),
    "rounded": (_rounded, 6),
    "speech": (_speech, 12),
    "lip on teeth": (_lip_on_teeth, 2),
    "smile": (_smile, 8),
    "wide": (_wide, 11),
    "tongue out": (_tongue_out, 16),
}
"""Each kind's maker, and its share in percent."""
