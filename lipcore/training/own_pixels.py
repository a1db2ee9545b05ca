"""From a user's labels to the part network's bank."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from lipcore.evaluation import details
from lipcore.evaluation.examples import Example
from lipcore.evaluation.meanings import Meaning
from lipcore.evaluation.scores import Pixels
from lipcore.geometry import contours
from lipcore.geometry.contours import Points
from lipcore.training.data import banks, classes, mouths, parts
from lipcore.training.data.banks import Bank, Row
from lipcore.training.data.classes import Allowed
from lipcore.windows import as_complex, mouth_window

_MOST_DRAWN = 300


def rows(examples: Sequence[Example], clear: Bank, rng: np.random.Generator) -> Iterator[Row]:
    """A row for each example. If no label has a tongue, some are drawn into the ``clear`` mouths,
    so that the network does not forget them."""
    labelled = details.labelled_parts(examples)
    yield from (_row(example, labelled) for example in examples)
    if Meaning.TONGUE not in labelled:
        table = clear.table
        with_lips = clear.part(np.flatnonzero(table["group"] != "nothing"))
        for crop, row in parts.drawn(with_lips, min(4 * len(examples), _MOST_DRAWN), rng):
            yield crop, row | {"group": "drawn"}


def _row(example: Example, labelled: set[Meaning]) -> Row:
    window = mouth_window(as_complex(example.outer))
    rgb = mouths.read_rgb(example.path)
    crop, to_crop = banks.cut(rgb, window.center, window.axis / mouths.MOUTH_SIZE, mouths.CROP)
    lips = contours.transformed(np.array([example.outer, example.inner]), to_crop)
    if mouths.gap(lips) < mouths.SHUT_GAP:
        lips = mouths.shut(lips)
    allowed = classes.from_photo(crop, lips)
    if example.truth.pixels is not None:
        has_opening = example.truth.lips is not None
        said = _allowed(labelled, has_opening=has_opening)[_in_crop(example.truth.pixels, to_crop)]
        # Contours and color only choose among what the label leaves open.
        allowed = np.where(said & allowed, said & allowed, said)
    return parts.cut(crop, allowed, lips, "own", held_out=False)


def _allowed(labelled: set[Meaning], *, has_opening: bool) -> Allowed:
    """The classes that each ``Meaning`` may be. The opening holds the parts that go unlabelled."""
    table = np.full(len(Meaning), classes.ANYTHING)
    table[: Meaning.LIPS] = classes.exact(np.arange(Meaning.LIPS, dtype=np.uint8))
    table[Meaning.LIPS] = classes.LIPS if has_opening else classes.LIPS | classes.INSIDE
    for part in {Meaning.TEETH, Meaning.TONGUE} - labelled:
        table[Meaning.OPENING] |= table[part]
    return table


def _in_crop(pixels: Pixels, to_crop: Points) -> Allowed:
    rows, columns = pixels.region
    matrix = to_crop.copy()
    matrix[:, 2] += to_crop[:, :2] @ (columns.start, rows.start)
    beyond = (int(Meaning.IGNORE),)
    return np.asarray(
        cv2.warpAffine(
            pixels.meanings, matrix, mouths.CROP, flags=cv2.INTER_NEAREST, borderValue=beyond
        ),
        np.uint8,
    )
