"""Accuracy in video, beside MediaPipe. Exact truth comes from filmed photos: see film.py."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice, starmap
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

import film
import harness
import lipcore
import peers
import sets
import wiggles
from lipcore.cropping import alignment
from lipcore.evaluation import scores
from lipcore.evaluation.scores import Truth
from lipcore.kernels import Picture
from lipcore.media import photos, pictures, video
from lipcore.media.region import Region
from lipcore.tracking import stream
from lipcore.training.data import datasets
from lipcore.training.synthetic import heads
from lipcore.windows import ComplexPoints, Window, as_complex

Follow = Callable[[peers.Rgb], list[lipcore.Lips]]

TRACKERS: dict[str, Callable[[float], Follow]] = {
    "lipcore": lambda fps: lipcore.Tracker(fps=fps).update,
    "MediaPipe": lambda fps: peers.MediaPipe(video=True),
}


def frames_of(path: Path, count: int = 10**9) -> list[peers.Rgb]:
    """A clip's first frames."""
    return [
        pictures.to_rgb(frame.picture)
        for frame, _ in zip(video.read(path), range(count), strict=False)
    ]


def distances(follow: Follow, shots: Iterable[tuple[peers.Rgb, Truth]]) -> list[float]:
    """Each frame's Hammoude distance."""
    return [
        scores.score(scores.nearest(follow(rgb), truth), truth).hammoude for rgb, truth, *_ in shots
    ]


def _mean_errors(sequences: Iterable[Sequence[film.Shot]], fps: float = 25) -> list[float]:
    errors = [
        [np.mean(distances(make(fps), shots)) for make in TRACKERS.values()] for shots in sequences
    ]
    return np.mean(errors, axis=0).tolist()


def motion(data: Path) -> None:
    """Hammoude distance on filmed photos, 50 frames each."""
    chosen = {
        "CelebAMask-HQ": sets.listed(sets.celeba, data)[::12],
        "IMM": sets.listed(sets.imm, data)[::11],
        sets.STUDIO: sets.listed(sets.HELD_OUT[sets.STUDIO], data)[::2],
    }
    harness.table(
        ("photos", "sequences", *TRACKERS),
        (
            (name, len(each), *_mean_errors(list(film.film(e, 50, i)) for i, e in enumerate(each)))
            for name, each in chosen.items()
        ),
    )


def jitter(data: Path) -> None:
    """Mean movement of the outer points between frames of a still face, in % of the mouth's
    width."""
    moves: dict[str, list[float]] = defaultdict(list)
    for seed, example in enumerate(sets.listed(sets.celeba, data)[5::25]):
        frames = [shot.rgb for shot in film.film(example, 75, seed, motion=0)]
        for name, found in _followed(frames, np.arange(75) / 25, with_peer=True).items():
            points = [lips[0].outer for lips in found if lips]
            if len(points) > 1:
                steps = np.abs(np.diff(as_complex(points), axis=0))
                moves[name].append(100 * steps.mean() / film.MOUTH_WIDTH)
    harness.table(
        ("tracker", "jitter"), ((name, float(np.mean(each))) for name, each in moves.items())
    )


def _followed(
    frames: list[peers.Rgb], times: NDArray[np.float64], *, with_peer: bool
) -> dict[str, list[list[lipcore.Lips]]]:
    """Each frame's lips from lipcore, its smoothing and MediaPipe."""
    timed = list(map(_Frame, map(pictures.from_array, frames), times.tolist()))
    found = {
        name: [each.lips for each in stream.follow(timed, lipcore.Tracker(), smooth=smooth)]
        for name, smooth in {"lipcore": False, "smooth=True": True}.items()
    }
    if with_peer:
        found["MediaPipe"] = list(map(peers.MediaPipe(video=True), frames))
    return found


def _responses(
    data: Path,
    movement: wiggles.Movement,
    fps: float,
    hertz: float,
    size: float,
    *,
    with_peer: bool,
) -> NDArray[np.complex128]:
    """For each face, the gain and phase of a sine from lipcore, its smoothing and MediaPipe."""
    rng, rows = np.random.default_rng(0), []
    times = np.arange(round(fps * max(2 / hertz, 40 / fps))) / fps
    for rgb, contours in _portraits(data):
        sizes = size * np.sin(2 * np.pi * hertz * times)
        frames = list(wiggles.frames(rgb, contours, movement, sizes, rng))
        found = _followed(frames, times, with_peer=with_peer).values()
        true = wiggles.true_size(movement, contours)
        if all(all(each) for each in found) and true > 0.9 * wiggles.MOUTH_WIDTH:
            points = as_complex([[(lips.outer, lips.inner) for (lips,) in each] for each in found])
            rows.append(
                [
                    wiggles.response(each, times, hertz) / size / true
                    for each in movement.measure(points)
                ]
            )
    return np.array(rows)


class _Frame(NamedTuple):
    picture: Picture
    time: float


@cache
def _portraits(data: Path) -> list[tuple[peers.Rgb, ComplexPoints]]:
    return [
        wiggles.portrait(pictures.to_rgb(photos.picture_of(example.path)), lips)
        for example in sets.listed(sets.celeba, data)[7::50]
        if (lips := lipcore.segment(example.path))
    ]


def fidelity(data: Path) -> None:
    """The share of a movement that is kept (mean, least and most of ten faces), and its lag."""
    cases = [("spreading", 25, hertz, 0.01) for hertz in (1, 2, 4, 8)]
    cases += [("spreading", 60, 4, 0.01), ("spreading", 200, 8, 0.01)]
    cases += [("spreading", 25, 4, size) for size in (0.0025, 0.05)]
    for name in ("opening", "one corner", "aperture"):
        cases += [
            (name, 25, 2, 0.01),
            (name, 25, 8, 0.01),
            (name, 200, 8, 0.01),
            (name, 25, 4, 0.05),
        ]
    cases += [("aperture, over still teeth", fps, 8, 0.01) for fps in (25, 200)]

    def row(name: str, fps: float, hertz: float, size: float) -> list[object]:
        cells: list[object] = [name, fps, hertz, f"{size * 100:g}%"]
        with_peer = name == "spreading" and size == 0.01 and fps <= 60
        movement = wiggles.MOVEMENTS[name]
        for kept in _responses(data, movement, fps, hertz, size, with_peer=with_peer).T:
            sizes, lag = np.abs(kept), -1000 * np.angle(kept).mean() / (2 * np.pi * hertz)
            cells.append(
                f"{sizes.mean():.2f} ({sizes.min():.2f} to {sizes.max():.2f}), {lag:.1f} ms"
            )
        return cells if with_peer else [*cells, ""]

    header = ("movement", "fps", "Hz", "size", "lipcore", "smooth=True", "MediaPipe")
    harness.table(header, starmap(row, cases))


def turns(data: Path) -> None:
    """Rendered heads, held out, turn from one profile to the other at 75 degrees a second."""
    rows, yaws = [], np.arange(-90, 91, 3)
    for sitter in islice(
        heads.sitters(data, np.random.default_rng(0), size=(320, 320), held_out=True), 2
    ):
        frames = [sitter.render((yaw, 0, 0)) for yaw in yaws]
        tracker = lipcore.Tracker()
        found = [tracker.update(frame.pixels) for frame in frames]
        errors = [
            abs(each[0].face.pose[0] - yaw)
            for each, yaw in zip(found, yaws, strict=True)
            if each and each[0].face
        ]
        ids = {lips.track_id for each in found for lips in each}
        rows.append(
            (f"{np.mean([bool(each) for each in found]):.0%}", len(ids), float(np.mean(errors)))
        )
    harness.table(("frames with lips", "ids", "yaw error, degrees"), rows)


def rates_and_roll(data: Path) -> None:
    """The same motion at other frame rates, and still faces rolled."""
    examples = sets.listed(sets.celeba, data)[3::50]
    rows = [
        (
            f"{fps} fps",
            *_mean_errors(
                (list(film.film(e, 40, i, fps=fps)) for i, e in enumerate(examples)), fps
            ),
        )
        for fps in (10, 25, 60, 120)
    ]
    for roll in (0, 45, 90, 180):
        still = (
            list(film.film(e, 5, i, motion=0, tilt=roll * (-1) ** i))
            for i, e in enumerate(examples)
        )
        rows.append((f"roll {roll}", *_mean_errors(still)))
    harness.table(("case", *TRACKERS), rows)


def small_faces(data: Path) -> None:
    """Two held-out speakers shrunk onto a 640 x 360 background: the share of mouths found."""
    clips = [frames_of(path, 50) for path in sets.held_out_clips(data)]
    mouths = [[peers.MediaPipe(video=False)(clip[0])[0].outer] for clip in clips]
    backgrounds = sets.without_faces(data)
    rows = []
    for width in (24, 16, 12, 10):
        shares = []
        for index in range(len(clips)):
            stage = cv2.resize(cv2.imread(str(backgrounds[index]))[..., ::-1], (640, 360))
            pair = [
                (clips[i], mouths[i][0], width / np.ptp(mouths[i][0][:, 0]))
                for i in (index, index - 1)
            ]
            follows = lipcore.Tracker(max_faces=2).update, peers.MediaPipe(video=True, faces=2)
            for frame in range(50):
                rgb, centers = stage.copy(), []
                for left, (clip, mouth, scale) in zip((30, 340), pair, strict=True):
                    small = cv2.resize(
                        clip[frame], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
                    )[:330, :290]
                    rgb[30 : 30 + len(small), left : left + small.shape[1]] = small
                    centers.append(mouth.mean(axis=0) * scale + (left, 30))
                rgb = film.compressed(rgb)
                shares += [
                    [
                        any(np.hypot(*(lips.outer.mean(axis=0) - center)) < width for lips in found)
                        for found in both
                    ]
                    for both in [[follow(rgb) for follow in follows]]
                    for center in centers
                ]
        rows.append((f"{width} px", *(f"{share:.0%}" for share in np.mean(shares, axis=0))))
    harness.table(("mouth width", *TRACKERS), rows)


def close_ups(data: Path) -> None:
    """Held-out clips cut to the mouth, in gray. The aperture is compared with MediaPipe's on
    the whole face, so this is agreement with model labels. Errors are in % of the mouth's
    width."""
    errors: dict[str, list[float]] = {name: [] for name in TRACKERS}
    for path in sets.held_out_clips(data):
        frames, teacher = frames_of(path, 75), peers.MediaPipe(video=True)
        labelled = [teacher(rgb)[0] for rgb in frames]
        left, right = np.mean([as_complex(lips.corners) for lips in labelled], axis=0).tolist()
        follows = {name: make(25) for name, make in TRACKERS.items()}
        for rgb, label in zip(frames, labelled, strict=True):
            region = Region(
                pictures.from_array(rgb),
                Window.between(left, right),
                150,
                (320 / 150, 240 / 150),
            )
            gray = cv2.cvtColor(
                cv2.cvtColor(region.pixels.astype(np.uint8), cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB
            )
            for name, follow in follows.items():
                found = follow(gray)
                ours = found[0].measures["aperture"] / 150 if found else np.nan
                errors[name].append(
                    100 * abs(ours - label.measures["aperture"] / abs(right - left))
                )
    harness.table(
        ("tracker", "found", "aperture error"),
        (
            (name, f"{np.isfinite(each).mean():.1%}", float(np.nanmean(each)))
            for name, each in errors.items()
        ),
    )


def closures(data: Path) -> None:
    """GRID's file names spell their sentences. Each /b/ or /p/ inside one must give a closure
    between two openings; a first word's may merge with the rest before it, so it is not
    counted."""
    rows, tracks = [], []
    for path, _ in datasets.clips(data, "grid"):
        code = path.stem.split("_")[1]
        if len(code) == 6 and code[4].isalnum() and code[0] in "blps" and code[1] in "bgrw":
            expected = (code[1] == "b") + (code[2] == "b") + (code[3] in "bpm") + (code[5] == "p")
            tracks.append(
                (expected, [lipcore.track(path, smooth=smooth) for smooth in (False, True)])
            )
    for smooth in (False, True):
        inner = [(expected, _inner_closures(both[smooth])) for expected, both in tracks]
        rows.append(
            (
                smooth,
                len(inner),
                sum(e for e, _ in inner),
                sum(min(pair) for pair in inner),
                sum(f for _, f in inner),
            )
        )
    harness.table(
        ("smooth", "clips", "bilabials", "with a closure", "all closures within speech"), rows
    )


def _inner_closures(track: lipcore.Track) -> int:
    edges = track.frame_edges()
    return sum(
        edges[0] < start and end < edges[-1] and end - start < 0.3
        for start, end in track.closures()
    )


def crops(data: Path) -> None:
    """Our 96 x 96 crop windows against those from MediaPipe's points, aligned and smoothed alike.
    Distances are in crop pixels; unsteadiness is the corners' mean second difference."""
    rows = []
    for path in [
        *sets.held_out_clips(data),
        *sorted(data.glob("LivePortrait/assets/examples/driving/d*.mp4")),
    ]:
        track, teacher = lipcore.track(path).select(), peers.MediaPipe(video=True)
        points = np.full((len(track), 4, 2), np.nan)
        for index, frame in enumerate(video.read(path)):
            for lips in teacher(pictures.to_rgb(frame.picture)):
                points[index] = alignment.four_points(lips.outer, lips.inner, lips.face)
        ours, theirs = (
            np.array([tuple(window) for window in windows])
            for windows in (
                alignment.aligned(
                    track.times,
                    as_complex(alignment.four_points(track.outer, track.inner, track.face)),
                ),
                alignment.aligned(track.times, as_complex(points)),
            )
        )
        pixel, ratio = np.abs(theirs[:, 1]) / 96, ours[:, 1] / theirs[:, 1]
        shakes = [
            np.mean(np.abs(np.diff(each[:, 0] + each[:, 1] * (0.5 + 0.5j), 2)) / pixel[1:-1])
            for each in (ours, theirs)
        ]
        rows.append(
            [
                np.mean(np.abs(ours[:, 0] - theirs[:, 0]) / pixel),
                100 * np.abs(np.abs(ratio) - 1).mean(),
                np.abs(np.angle(ratio, deg=True)).mean(),
                *shakes,
            ]
        )
    header = ("clips", "center", "scale, %", "angle, degrees", "our unsteadiness", "MediaPipe's")
    harness.table(header, [(len(rows), *np.mean(rows, axis=0).tolist())])


def clips(data: Path) -> None:
    """Every clip of the training sets, and the hard ones: the share of frames with lips."""
    patterns = [f"{name}/*" for name in datasets.CLIP_SETS] + list(sets.HARD_CLIPS)
    rows = []
    for pattern in patterns:
        tracks = [lipcore.track(path).select() for path in sorted(data.glob(pattern))]
        found = np.concatenate([track.found for track in tracks])
        rows.append((pattern, len(tracks), len(found), f"{found.mean():.1%}"))
    harness.table(("clips", "count", "frames", "found"), rows)


if __name__ == "__main__":
    harness.main(
        motion,
        jitter,
        fidelity,
        turns,
        rates_and_roll,
        small_faces,
        close_ups,
        closures,
        crops,
        clips,
    )
