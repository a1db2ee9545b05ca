"""A contact sheet of the worst cases: labels in red, results in green and yellow."""

from collections.abc import Sequence

import cv2
import numpy as np

from lipcore.evaluation.examples import Marked
from lipcore.evaluation.report import Case
from lipcore.export import overlay
from lipcore.files import StrPath
from lipcore.geometry import contours
from lipcore.media import photos
from lipcore.media.region import Region
from lipcore.results.lips import Lips
from lipcore.windows import Window

_COLUMNS, _ROWS = 6, 4
_TILE_MOUTH, _TILE_EXTENT = 120, (2.0, 1.5)
_CAPTION_ROWS = 14
_RED = 255, 40, 40


def save(cases: Sequence[Case], path: StrPath) -> None:
    """Draw the cases with the largest errors."""
    worst = sorted(cases, key=lambda case: -case.error)[: _COLUMNS * _ROWS]
    tiles = [_tile(case) for case in worst]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % _COLUMNS)
    rows = [np.hstack(tiles[i : i + _COLUMNS]) for i in range(0, len(tiles), _COLUMNS)]
    overlay.save_picture(np.vstack(rows), path)


def _tile(case: Case) -> overlay.Rgb:
    label, lips, error = case
    size = abs(label.corners.axis) if isinstance(label, Marked) else max(label.truth.mouth.shape)
    window = Window(complex(*label.center), size)
    region = Region(photos.picture_of(label.path), window, _TILE_MOUTH, _TILE_EXTENT)
    tile = region.pixels.astype(np.uint8)
    if isinstance(label, Marked):
        for x, y in region.from_picture(np.concatenate([label.ends, *label.points.values()])):
            cv2.circle(tile, (round(x), round(y)), 2, _RED, cv2.FILLED, cv2.LINE_AA)
    else:
        for contour in (label.outer, label.inner):
            if contour is not None:
                overlay.draw_line(tile, region.from_picture(contours.outline(contour)), _RED)
    if lips:
        inner = None if lips.inner is None else region.from_picture(lips.inner)
        overlay.draw(tile, [Lips(region.from_picture(lips.outer), inner, tile.shape[:2], 1, None)])
    tile[:_CAPTION_ROWS] //= 3
    caption = f"{error:.2f} {label.path.name}".encode("ascii", "replace").decode()
    cv2.putText(
        tile, caption, (2, 11), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255), 1, cv2.LINE_AA
    )
    return tile
