"""Openings, teeth, tongues and things in front: on real pictures wherever there are any.

``outlines.json`` holds the tongues and the things. They are model-labelled: SAM 2.1 (hiera-tiny)
drew each within a box, and each was viewed.
"""

import json
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

import harness
import lipcore
import sets
from lipcore.evaluation import scores
from lipcore.geometry import contours
from lipcore.models.part_layout import Class
from lipcore.training.data import labels
from lipcore.training.data.mouths import read_rgb
from lipcore.training.synthetic import heads
from lipcore.windows import as_complex

Mask = NDArray[np.bool_]

METHODS = "network", "fused"
# A GRID clip, a frame, and the model-labelled width of its rounded opening in pixels.
ROUNDED = (
    ("s02_pwij3p", 20, 9),
    ("s31_lbwo3s", 23, 11),
    ("u5_sbia1a", 44, 11),
    ("s26_swiz3n", 29, 10),
)
# In GRID's vocabulary these words, and no others, close the lips.
BILABIAL = {"bin", "blue", "by", "place", "please", "b", "m", "p"}
CLIPS = (
    "py-feat/feat/tests/data/WolfgangLanger_Pexels.mp4",
    "py-feat/feat/tests/data/single_face.mp4",
    "face_recognition/examples/short_hamilton_clip.mp4",
    "LivePortrait/assets/examples/driving/d3.mp4",
    "LivePortrait/assets/examples/driving/d12.mp4",
)


def frames(path: Path) -> Iterator[NDArray[np.uint8]]:
    with av.open(str(path)) as file:
        yield from (frame.to_ndarray(format="rgb24") for frame in file.decode(video=0))


def iou(one: Mask, other: Mask) -> float:
    return float((one & other).sum() / max((one | other).sum(), 1))


def rounded(data: Path) -> None:
    """The width of rounded openings over the true one: by the contour, and by the mask."""
    rows = []
    for clip, frame, truth in ROUNDED:
        lips = lipcore.segment(next(islice(frames(data / f"grid/{clip}.mpg"), frame, None)))
        by_mask = lips.mask("opening").any(axis=0).sum()
        rows.append((f"{clip}, {frame}", lips.measures["inner_width"] / truth, by_mask / truth))
    harness.table(("frame", "`inner_width`", "mask"), rows)


def slight(data: Path) -> None:
    """TaL's infrared close-ups, with no box. Apertures are in % of the mouth's width."""
    stills, pairs = list(sets.tal(data)), []
    for path, width, aperture in stills:
        if lips := lipcore.segment(path):
            pairs.append((100 * aperture / width, 100 * lips.measures["aperture"] / width))
    truth, ours = np.array(pairs)[np.isfinite(pairs).all(axis=1)].T
    parted, shut = (truth >= 4) & (truth <= 16), truth < 1
    harness.table(
        ("what", "stills", "result"),
        (
            ("found", len(stills), f"{len(pairs) / len(stills):.1%}"),
            ("aperture error", len(truth), f"{np.abs(ours - truth).mean():.2f}"),
            ("open by 4 to 16, read as shut", parted.sum(), f"{(ours[parted] == 0).mean():.1%}"),
            ("shut, read as open by over 4", shut.sum(), f"{(ours[shut] > 4).mean():.1%}"),
        ),
    )


def closures(data: Path) -> None:
    """Every tenth clip of GRID's speaker 1: the words that hold a shut frame.

    A closure comes before its sound, and may outlast it. So /b p m/ may begin 3 frames early, and
    frames within 3 of such a word, or of the silence at either end, count for no other word.
    """
    closed: dict[bool, list[bool]] = {True: [], False: []}
    for path in sorted(data.glob("LipNet/data/s1/*.mpg"))[::10]:
        try:
            track = lipcore.track(path)
        except lipcore.BrokenVideoError as error:  # a few of these clips are damaged
            track = error.partial
        shut = np.zeros(80, bool)
        shut[track.frames] = track.measures["aperture"] == 0
        lines = (data / f"LipNet/data/alignments/s1/{path.stem}.align").read_text().splitlines()
        words = [(int(a) // 1000, -(-int(b) // 1000), word) for a, b, word in map(str.split, lines)]
        free = np.ones_like(shut)
        for start, end, word in words:
            if word in {*BILABIAL, "sil", "sp"}:
                free[max(start - 3, 0) : end + 3 * (word in ("m", "sil"))] = False
        for start, end, word in words:
            if word in BILABIAL:
                closed[True].append(shut[max(start - 3, 0) : end + 1].any())
            elif free[start:end].any():
                closed[False].append((shut & free)[start:end].any())
    names = {True: "with /b p m/", False: "others"}
    rows = ((names[key], len(each), f"{np.mean(each):.1%}") for key, each in closed.items())
    harness.table(("words", "count", "with a closure"), rows)


def covers(data: Path) -> None:
    """Real tongues and things: the share of the lip mask that lies on them, and their IoU."""
    rows = []
    for part, outlines in json.loads(Path(__file__).with_name("outlines.json").read_text()).items():
        for method in METHODS:
            found = []
            for name, outline in outlines.items():
                if lips := lipcore.segment(data / name, method=method):
                    polygon = np.reshape(outline, (1, -1, 2))
                    truth = cv2.fillPoly(np.zeros(lips.shape, np.uint8), polygon, 1) > 0
                    found.append((truth[lips.mask()].mean(), iou(lips.mask(part), truth)))
            on_it, overlap = np.mean(found, axis=0)
            count = f"{len(found)} of {len(outlines)}"
            rows.append((part, method, count, f"{on_it:.1%}", overlap if part == "tongue" else "-"))
    harness.table(("cover", "method", "found", "lip mask on it", "IoU"), rows)


def teeth(data: Path) -> None:
    """CelebAMask-HQ's smiles. The teeth are the pixels of people's opening that are over Otsu's
    threshold in green."""
    overlaps: dict[str, list[float]] = {method: [] for method in METHODS}
    for example in sets.listed(sets.celeba, data)[::2]:
        truth, rgb = example.truth, read_rgb(example.path)
        opening = truth.mouth & ~truth.lips
        if opening.sum() > 0.25 * truth.mouth.sum():
            (x, y), (height, width) = truth.origin.astype(int), opening.shape
            region = np.s_[y : y + height, x : x + width]
            green = rgb[region][..., 1]
            bright = green > cv2.threshold(green[opening], 0, 255, cv2.THRESH_OTSU)[0]
            for method, found in overlaps.items():
                lips = lipcore.segment(rgb, method=method)
                found.append(iou(lips.mask("teeth")[region], opening & bright) if lips else 0)
    rows = ((method, len(each), float(np.mean(each))) for method, each in overlaps.items())
    harness.table(("method", "smiles", "IoU"), rows)


def rendered(data: Path) -> None:
    """Rendered heads with the skins of held-out people, turned by up to 45 degrees."""
    found: dict[str, list[float]] = {"teeth, IoU": [], "tongue, IoU": [], "rounded width": []}
    for mouth in heads.mouths(data, 600, np.random.default_rng(0), held_out=True):
        outer, inner = mouth.lips.reshape(2, -1, 2)
        corners = outer[[contours.LEFT, contours.RIGHT]]
        if abs(mouth.pose[0]) < 45 and (lips := lipcore.segment(mouth.pixels, corners=corners)):
            for shown in (Class.TEETH, Class.TONGUE):
                if (truth := mouth.classes == shown).sum() > 150:
                    part = shown.name.lower()
                    found[f"{part}, IoU"].append(iou(lips.mask(part), truth))
            true = lipcore.Lips(outer, inner, lips.shape, 1, None).measures
            if true["aperture"] > 2 and true["inner_width"] < 0.5 * true["spread"]:
                found["rounded width"].append(lips.measures["inner_width"] / true["inner_width"])
    rows = ((name, len(each), float(np.mean(each))) for name, each in found.items())
    harness.table(("what", "mouths", "mean"), rows)


def clear(data: Path) -> None:
    """Lips in plain view that lose over 5% of their area to a tongue or a thing, by skin tone.

    A few of these photos do show one.
    """
    cases = []
    for example in (e for cases in sets.MEASURE.values() for e in sets.listed(cases, data)):
        if lips := scores.nearest(lipcore.segment_all(example.path), example.truth):
            cases.append((sets.traits(example)[0], lips.hidden > 0.05))
    tone, lost = np.array(cases).T
    groups = sets.skin_tones(tone) | {"all": np.ones(len(tone), bool)}
    rows = ((name, each.sum(), f"{lost[each].mean():.1%}") for name, each in groups.items())
    harness.table(("skin", "photos", "lose over 5%"), rows)


def invented(data: Path) -> None:
    """Held-out people's photos that get lips though there are none to see."""
    masks = sorted(data.glob("MaskTheFace/masks/templates/*.png"))[7::8]  # those held out
    hands = [read_rgb(photo.path) for photo in sets.held_out_hands(data)]
    rng, found = np.random.default_rng(0), {"a face mask": [], "a hand": [], "one eye": []}
    for photo, faces in labels.faces_by_photo(data, ("london", "helen", "portraits", "house")):
        if not photo.held_out or len(faces) != 1 or faces[0].model_lips is None:
            continue
        rgb, eyes = read_rgb(photo.path), as_complex(faces[0].points)[:2]
        axis, center = eyes[1] - eyes[0], as_complex(faces[0].model_lips[0]).mean()
        bgra = cv2.imread(str(masks[rng.integers(len(masks))]), cv2.IMREAD_UNCHANGED)
        hand = hands[rng.integers(len(hands))]
        oval = cv2.ellipse(np.zeros(hand.shape[:2], np.uint8), _inscribed(hand), 255, -1)
        found["a face mask"].append(_with(rgb, bgra[..., [2, 1, 0, 3]], center, 2.4 * axis))
        found["a hand"].append(_with(rgb, np.dstack([hand, oval]), center, 2 * axis))
        size = round(0.9 * abs(axis)), round(0.7 * abs(axis))
        found["one eye"].append(cv2.getRectSubPix(rgb, size, faces[0].points[0].tolist()))
        for cases in found.values():
            cases[-1] = lipcore.segment(cases[-1]) is not None
    rows = ((name, len(each), f"{np.mean(each):.1%}") for name, each in found.items())
    harness.table(("the picture shows", "photos", "get lips"), rows)


def _inscribed(picture: NDArray[np.uint8]) -> tuple[tuple[float, float], tuple[int, int], int]:
    height, width = picture.shape[:2]
    return (width / 2, height / 2), (width, height), 0


def _with(
    rgb: NDArray[np.uint8], rgba: NDArray[np.uint8], center: complex, width: complex
) -> NDArray[np.uint8]:
    """A picture with another laid over it."""
    scale = width / rgba.shape[1]
    shift = center - scale * complex(*rgba.shape[1::-1]) / 2
    warp = np.array([[scale.real, -scale.imag, shift.real], [scale.imag, scale.real, shift.imag]])
    top = cv2.warpAffine(rgba, warp, rgb.shape[1::-1])
    cover = top[..., 3] / np.float32(255)
    return cv2.blendLinear(top[..., :3].copy(), rgb, cover, 1 - cover)


def flicker(data: Path) -> None:
    """Up to 250 frames of each hard clip. A pixel flickers if its alpha, in the mouth's own frame,
    leaves and comes back: by how much, in % of the lips' area, beside the contours' own masks."""
    rows = []
    for clip in CLIPS:
        tracker, views = lipcore.Tracker(), []
        for rgb in islice(frames(data / clip), 250):
            lips = next(iter(tracker.update(rgb)), None)
            views.append(None if lips is None else _level_alphas(lips))
        changes = [
            (np.abs(b - a) + np.abs(c - b) - np.abs(c - a)).sum(axis=(1, 2)) / 2 / b[1].sum()
            for (a, b), (_, c) in pairwise(pairwise(views))
            if not any(each is None for each in (a, b, c))
        ]
        rows.append((Path(clip).name, len(changes), *(100 * np.mean(changes, axis=0)).tolist()))
    harness.table(("clip", "frames", "alpha", "contours alone"), rows)


def _level_alphas(lips: lipcore.Lips) -> NDArray[np.float32]:
    bare = lipcore.Lips(lips.outer, lips.inner, lips.shape, 1, lips.stage)
    window = lipcore.windows.mouth_window(as_complex(lips.outer))
    warp = np.reshape(window.warp(96, 80, 1.2), (2, 3))
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return np.array([cv2.warpAffine(e.alpha(), warp, (96, 80), flags=flags) for e in (lips, bare)])


if __name__ == "__main__":
    harness.main(rounded, slight, closures, covers, teeth, rendered, clear, invented, flicker)
