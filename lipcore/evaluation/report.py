"""Score a method on labelled pictures, and show its worst cases."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lipcore import methods, progress, segmentation
from lipcore.errors import NoColorError
from lipcore.evaluation import scores
from lipcore.evaluation.examples import Example
from lipcore.export import overlay
from lipcore.files import StrPath
from lipcore.geometry import contours
from lipcore.media import photos
from lipcore.media.region import Region
from lipcore.methods import AnyMethod
from lipcore.results.lips import Lips
from lipcore.tracking.tracker import Tracker
from lipcore.windows import Window

_COLUMNS, _ROWS = 6, 4
_TILE_MOUTH, _TILE_EXTENT = 120, (2.0, 1.5)


class Result(NamedTuple):
    """What was found for one example, and its score."""

    example: Example
    lips: Lips | None
    score: scores.Score


def evaluate(
    examples: Sequence[Example], method: AnyMethod = "network", model: StrPath | None = None
) -> list[Result]:
    """Run a method on whole pictures, detection included. The result nearest each label counts."""
    results = []
    for example in progress.each(examples, "scoring"):
        try:
            if methods.named(method).in_photo is None:
                found = Tracker(method=method, model=model, max_faces=8).update(example.path)
            else:
                found = segmentation.segment_all(example.path, method=method, model=model)
        except NoColorError:
            found = []
        lips = scores.nearest(found, example.truth)
        results.append(Result(example, lips, scores.score(lips, example.truth)))
    return results


def save_sheet(results: Sequence[Result], path: StrPath) -> None:
    """A contact sheet of the worst cases: labels in red, results in green and yellow."""
    worst = sorted(results, key=lambda result: -result.score.hammoude)[: _COLUMNS * _ROWS]
    tiles = [_tile(result) for result in worst]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % _COLUMNS)
    overlay.save_picture(
        np.vstack([np.hstack(tiles[i : i + _COLUMNS]) for i in range(0, len(tiles), _COLUMNS)]),
        path,
    )


def _tile(result: Result) -> overlay.Rgb:
    example, lips, score = result
    window = Window(complex(*example.truth.center), max(example.truth.mouth.shape))
    region = Region(photos.picture_of(example.path), window, _TILE_MOUTH, _TILE_EXTENT)
    tile = region.pixels.astype(np.uint8)
    overlay.draw_line(tile, region.from_picture(contours.outline(example.outer)), (255, 40, 40))
    if lips:
        inner = None if lips.inner is None else region.from_picture(lips.inner)
        overlay.draw(tile, [Lips(region.from_picture(lips.outer), inner, tile.shape[:2], 1, None)])
    tile[:14] //= 3
    caption = f"{score.hammoude:.2f} {example.path.name}".encode("ascii", "replace").decode()
    cv2.putText(
        tile, caption, (2, 11), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255), 1, cv2.LINE_AA
    )
    return tile
