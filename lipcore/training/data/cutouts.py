"""Real hands and objects for the bank of things. Their outlines are model-labelled, by SAM 2.1."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from lipcore import progress
from lipcore.geometry import contours
from lipcore.geometry.contours import Points
from lipcore.training.data import banks, datasets, labels, mouths, sources
from lipcore.training.data.banks import Row
from lipcore.training.synthetic.things import JOINTS, SIDE

_SHEET, _ACROSS = 1024, 3  # SAM's time does not depend on what it sees, so it gets 9 crops at once
_TILE = _SHEET // _ACROSS
_MEAN, _DEVIATION = (124, 116, 104), (58, 57, 57)  # of the colors, as SAM was trained
_PROMPTS = [2, 3, 5, 7, 9, 11, 13, 15, 17, 19]  # joints that lie well inside a hand
_LEAST_OVERLAP = 0.55  # IoU with the outline around its joints, which lacks the wrist
_PHOTOS = 500
_TRIES = 2  # objects in a photo
_SURE = 0.75  # SAM's own guess at its IoU
_SMALLEST, _LARGEST = 0.02, 0.6  # shares of a photo
_SIZES = 0.5, 1.8  # the square root of an object's area, in mouth sizes


class Cutter:
    """Says which pixels of RGB crops, ``SIDE`` square, belong with some points."""

    def __init__(self) -> None:
        from transformers import Sam2Model  # only this step needs it

        name, revision = sources.MODELS["sam"]
        self._model = Sam2Model.from_pretrained(name, revision=revision).eval()

    def __call__(self, asked: Iterable[tuple[Row, Points]]) -> Iterator[tuple[Row, Any, Any]]:
        """Each row comes with (prompts, points, 2). It gets three guesses for each prompt: covers
        from 0 to 1, (guesses, ``SIDE``, ``SIDE``), and the IoU that SAM expects of each."""
        remaining = iter(asked)
        while some := list(islice(remaining, _ACROSS**2)):
            sheet, prompts = np.zeros((_SHEET, _SHEET, 3), np.float32), []
            corners = [np.array(divmod(index, _ACROSS)) * _TILE for index in range(len(some))]
            for ((crop, _), points), (x, y) in zip(some, corners, strict=True):
                tile = cv2.resize(crop[..., :3], (_TILE, _TILE), interpolation=cv2.INTER_CUBIC)
                sheet[y : y + _TILE, x : x + _TILE] = np.subtract(tile, _MEAN) / _DEVIATION
                prompts.append(points.clip(0, SIDE - 1) * _TILE / SIDE + (x, y))
            logits, scores = self._guesses(sheet, np.concatenate(prompts))
            each = zip(
                some, corners, *(np.split(a, len(some)) for a in (logits, scores)), strict=True
            )
            for (row, _), corner, own, score in each:
                covers = [_cover(guess, corner) for guess in np.concatenate(own)]
                yield row, np.stack(covers), score.ravel()

    def _guesses(self, sheet: NDArray[np.float32], prompts: Points) -> tuple[Any, Any]:
        points = torch.tensor(prompts[None], dtype=torch.float32)
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            result = self._model(
                pixel_values=torch.from_numpy(sheet).permute(2, 0, 1)[None],
                input_points=points,
                input_labels=torch.ones(points.shape[:-1], dtype=torch.int),
            )
        return result.pred_masks[0].float().numpy(), result.iou_scores[0].float().numpy()


def _cover(logits: NDArray[np.float32], corner: NDArray[Any]) -> NDArray[np.float32]:
    """The largest piece in one tile of a sheet's logits, drawn in to leave no rim of background."""
    (x, y), whole = corner, cv2.resize(cv2.GaussianBlur(logits, (3, 3), 0.6), (_SHEET, _SHEET))
    pieces = cv2.connectedComponents((whole[y : y + _TILE, x : x + _TILE] > 0).view(np.uint8))[1]
    largest = 1 + np.bincount(pieces.ravel(), minlength=2)[1:].argmax()
    inside = cv2.erode((pieces == largest).astype(np.float32), np.ones((3, 3), np.uint8))
    return np.asarray(cv2.resize(inside, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.float32)


def hands(cutter: Cutter, rough: Iterable[Row]) -> Iterator[Row]:
    """The rows of ``hands.rows``, with true outlines. Those that SAM fails on are dropped."""
    asked = ((row, row[1]["joints"][None, _PROMPTS]) for row in rough)
    for (crop, entry), covers, _ in cutter(asked):
        around_joints = crop[..., 3] / 255
        both = (covers * around_joints).sum(axis=(1, 2))
        overlaps = both / ((covers + around_joints).sum(axis=(1, 2)) - both)
        if overlaps.max() > _LEAST_OVERLAP:
            alpha = (255 * covers[overlaps.argmax()]).astype(np.uint8)
            yield np.dstack([crop[..., :3], alpha]), entry


def objects(
    cutter: Cutter, root: Path, sets: Sequence[str], rng: np.random.Generator
) -> Iterator[Row]:
    """Whatever lies at random points of the backgrounds, scaled to about a mouth's size."""
    listed = labels.faces_by_photo(root, [n for n in sets if n in datasets.BACKGROUND_SETS])
    empty = [photo for photo, faces in listed if not (faces or photo.held_out)][-_PHOTOS:]
    asked: Iterator[tuple[Row, Points]] = (
        ((_square(photo.path), {}), rng.uniform(0.25, 0.75, (_TRIES, 1, 2)) * SIDE)
        for photo in progress.each(empty, "objects")
    )
    for (rgb, _), covers, scores in cutter(asked):
        areas = covers.mean(axis=(1, 2))
        usable = (scores > _SURE) & (areas > _SMALLEST) & (areas < _LARGEST)
        for cover in covers[usable][np.argsort(-scores[usable])[:_TRIES]]:
            yield _scaled(np.dstack([rgb, (255 * cover).astype(np.uint8)]), rng)


def _square(path: Path) -> NDArray[np.uint8]:
    rgb = mouths.read_rgb(path)
    middle = complex(*rgb.shape[1::-1]) / 2
    return banks.cut(rgb, middle, min(rgb.shape[:2]) / SIDE, (SIDE, SIDE))[0]


def _scaled(rgba: NDArray[np.uint8], rng: np.random.Generator) -> Row:
    rgba[[0, -1], :, 3] = rgba[:, [0, -1], 3] = 0
    inside = np.argwhere(rgba[..., 3] > 127)[:, ::-1]
    size = np.exp(rng.uniform(*np.log(_SIZES))) * mouths.MOUTH_SIZE
    step = max(len(inside) ** 0.5 / size, 0.8)  # enlarged ones would be known by their blur
    crop, to_crop = banks.cut(rgba, complex(*inside.mean(axis=0)), step, (SIDE, SIDE))
    joints = contours.transformed(rng.choice(inside, JOINTS), to_crop)
    return crop, {"joints": joints, "group": "object", "weight": 1.0, "held_out": False}
