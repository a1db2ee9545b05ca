"""Networks correct the labels of the mouths' bank, and fill in missing ones."""

import cmath
from collections.abc import Iterator

import cv2
import numpy as np

from lipcore import progress
from lipcore.files import Arrays
from lipcore.geometry import contours
from lipcore.geometry.contours import BOTTOM, POINTS, Points
from lipcore.kernels import LipReader, Network, Picture
from lipcore.media import pictures
from lipcore.models.part_layout import DROP, MOUTH, SIDE, Class
from lipcore.observe import network, parts
from lipcore.results.parts import Painter, Shares
from lipcore.training.data import classes, mouths
from lipcore.training.data.banks import Bank, Row
from lipcore.windows import Window, as_complex, as_points, mouth_window

_START = Window(mouths.MIDDLE, mouths.MOUTH_SIZE)
_SHAPE = mouths.CROP[::-1]
_LEFT, _TOP = (
    round(mouths.MIDDLE.real - SIDE / 2),
    round(mouths.MIDDLE.imag + DROP * MOUTH - SIDE / 2),
)
_SEEN = np.s_[_TOP : _TOP + SIDE, _LEFT : _LEFT + SIDE]  # what the part network sees of a crop
_SURE = 0.75
_LEAST_COVER = 120  # pixels
_OPEN = 0.75  # pixels of a crop; the narrowest gap that can be told from the line between lips
_TOUCHING = 0.3  # an opening ends where its gap is below this
_LEAST_AREA = 5.0  # smaller openings are specks of shadow
_CENTRAL = 0.15  # so are those that keep further from the middle, in mouth widths
_LEAST_OVERLAP = 0.6  # with the part network's mouth; below it MediaPipe has missed the lips
_MOST_HIDDEN = 0.2  # labels take what covers more of the lips for lip
# In mouth sizes. YuNet puts the mouth of a large profile too high.
_TRIES = 0, 0.35j, 0.65j, 0.35, -0.35, 0.35 + 0.4j, -0.35 + 0.4j
_FURTHEST = 0.8
_NOSE_ABOVE, _STAYED = 1.0, 0.45
_CONSISTENT = 0.026  # views lie nearer to their mean where the network is sure
_CHANGES = [cmath.exp(0.08 * 1j**turn) for turn in range(4)]  # of a window's size and angle
_CLEARLY_LIPS = 2.5  # a logit
_LEAST_CONFIDENCE = 0.52  # before its calibration, which raises it
_TEMPTED = -2.5  # a logit; things that look this much like lips are shown more often


def with_true_openings(bank: Bank, teacher: Network) -> Arrays:
    """The bank's table, with inner contours drawn around the openings that a part network sees.

    Mouths whose labels it contradicts altogether become ``unlabelled``.
    """
    table = {name: column.copy() for name, column in bank.table.items()}
    chosen = np.isfinite(table["lips"]).all(axis=(1, 2, 3)) & (table["group"] != "studio")
    for row in progress.each(np.flatnonzero(chosen).tolist(), "relabelling"):
        first = table["lips"][row]
        picture, window = pictures.from_array(bank.crops[row]), mouth_window(as_complex(first[0]))
        pixels = parts.Deferred(teacher, picture, window, mirror=True)()
        origin, _, size = contours.bounds(first[0], _SHAPE, 2)
        painter = Painter(first[0], first[1], pixels, _SHAPE, margin=2)
        seen = np.isin(pixels.scores.argmax(axis=-1), (Class.OTHER, Class.FRONT), invert=True)
        labelled = (
            contours.coverage(contours.transformed(first[0], pixels.from_picture), seen.shape) > 0.5
        )
        missed = (seen & labelled).sum() < _LEAST_OVERLAP * (seen | labelled).sum()
        # A tongue that reaches the outer contour has been labelled as the lower lip.
        x, y = np.minimum(first[0, BOTTOM] - origin - (0, 3), np.subtract(size[::-1], 1)).astype(
            int
        )
        covered = painter.hidden() > _MOST_HIDDEN or painter.share("tongue")[y, x] > 0.5
        if table["group"][row] != "helen" and (missed or covered):
            table["group"][row], table["lips"][row] = "unlabelled", mouths.NO_LIPS
        elif (inner := _around(painter.share("opening"))) is None:
            table["lips"][row] = mouths.shut(first)
        else:
            first[1] = inner + origin
            # Narrow openings are few, and are what the first labels had wrong.
            table["weight"][row] *= 2 if np.ptp(inner[:, 0]) < 0.55 * mouths.MOUTH_SIZE else 1
    return table


def _around(opening: Shares) -> Points | None:
    """The contour of an opening that each column crosses once; ``None`` if there is none."""

    def smoothed(columns: Points) -> Points:
        return cv2.GaussianBlur(columns[None], (0, 0), 0.9)[0]

    gaps = smoothed(opening.sum(axis=0))
    middles = smoothed(np.arange(len(opening), dtype="f") @ opening) / np.maximum(gaps, 1e-6)
    runs = np.cumsum(gaps < _TOUCHING)
    columns = np.flatnonzero(np.isin(runs, runs[gaps > _OPEN]) & (gaps >= _TOUCHING))
    central = np.abs(columns - len(gaps) / 2) < _CENTRAL * len(gaps)
    if len(columns) < 3 or gaps[columns].sum() < _LEAST_AREA or not central.any():
        return None
    xs = np.r_[columns[0] - 0.3, columns[1:-1], columns[-1] + 0.3]
    halves = np.r_[0, gaps[columns[1:-1]], 0] / 2
    return contours.from_lines(*(np.c_[xs, middles[columns] + side * halves] for side in (-1, 1)))


def with_surer_pixels(bank: Bank, teacher: Network) -> Iterator[Row]:
    """The rows of a bank with pixel labels, where a part network has settled their doubts.

    It sees each mouth whole and in color. Its pupil must find the same in gray, blur and noise.
    """
    for row in progress.each(range(len(bank.crops)), "settling"):
        rgb, allowed = np.ascontiguousarray(bank.crops[row, ..., :3]), bank.crops[row, ..., 3]
        pixels = parts.Deferred(teacher, pictures.from_array(rgb), _START, mirror=True)()
        logits = pixels.logits((1, 0, _LEFT, 0, 1, _TOP), SIDE, SIDE)[..., : len(Class)]
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        best, sure = (
            classes.exact(logits.argmax(axis=-1).astype(np.uint8)),
            odds.sum(axis=-1) < 1 / _SURE,
        )
        near = classes.with_only_pale_teeth(rgb, allowed)[_SEEN]
        # No label marks tongues and things. Where it still sees one, there mostly is one.
        cover = (best & (classes.TONGUE | classes.FRONT)) > 0
        if (cover & sure).sum() > _LEAST_COVER:
            near |= np.bitwise_or.reduce(best[cover & sure])
        allowed = allowed.copy()
        allowed[_SEEN] = np.where(sure & (near & best > 0), best, near)
        yield np.dstack([rgb, allowed]), {name: column[row] for name, column in bank.table.items()}


def adopted(bank: Bank, teacher: LipReader) -> Iterator[Row]:
    """Rows for the ``unlabelled`` mouths, most of them in profile, that a teacher is sure of;
    and for the nostrils above them that tempt it."""
    rows = np.flatnonzero(bank.table["group"] == "unlabelled")
    for row in progress.each(rows.tolist(), "adopting"):
        picture = pictures.from_array(bank.crops[row])
        if (lips := _sure_lips(teacher, picture)) is not None:
            window = mouth_window(as_complex(lips[0]))
            wanted = [(window, lips, "turned")]
            above = Window(window.center - _NOSE_ABOVE * 1j * window.axis, window.axis)
            seen = network.settle(teacher, picture, above)
            if seen.visible > _TEMPTED and above.mismatch(seen.window) < _STAYED:
                wanted.append((seen.window, mouths.NO_LIPS, "noses"))
            for each in wanted:
                crop, entry = mouths.cut(bank.crops[row], *each)
                yield crop, entry | {"held_out": bank.table["held_out"][row]}


def _sure_lips(teacher: LipReader, picture: Picture) -> Points | None:
    """The mean of several views of the likeliest lips near a crop's middle, if they agree."""
    starts = (Window(_START.center + way * _START.axis, _START.axis) for way in _TRIES)
    found = (network.settle(teacher, picture, start) for start in starts)
    center, axis = max(found, key=lambda seen: seen.confidence).window
    if abs(center - _START.center) > _FURTHEST * mouths.MOUTH_SIZE:
        return None
    views = [network.study(teacher, picture, Window(center, axis * each)) for each in _CHANGES]
    points = np.array([view.points for view in views])
    visible, shut = np.mean([(view.visible, view.shut) for view in views], axis=0)
    spread = np.abs(points - points.mean(axis=0))[:, :POINTS].mean() / abs(axis)
    confidence = np.mean([view.confidence for view in views])
    if visible < _CLEARLY_LIPS or spread > _CONSISTENT or confidence < _LEAST_CONFIDENCE:
        return None
    lips = as_points(points.mean(axis=0)).reshape(mouths.NO_LIPS.shape)
    return mouths.shut(lips) if shut > 0 else lips


def with_hard_weights(bank: Bank, teacher: LipReader) -> Arrays:
    """The bank's table, with more weight on the things that a teacher is tempted to call lips."""
    weights = bank.table["weight"].copy()
    rows = np.flatnonzero(np.isin(bank.table["group"], mouths.NOT_MOUTHS))
    for row in progress.each(rows.tolist(), "weighing"):
        # One look: with more it would walk to a mouth that is near.
        seen = network.settle(teacher, pictures.from_array(bank.crops[row]), _START, np.inf)
        weights[row] *= 8 if seen.visible > _TEMPTED else 1
    return bank.table | {"weight": weights}
