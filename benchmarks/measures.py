"""The measures against rendered heads, whose true shapes are known, and real ones from four sides.

python -P benchmarks/measures.py DATA [PART ...]

Each table is given for the exact contours and pose, which tests the formulas, and for what
``lipcore.segment`` finds in the pictures.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

import harness
import lipcore
from lipcore.results import measures
from lipcore.results.head_frame import HeadFrame, Relief
from lipcore.training.data import datasets
from lipcore.training.synthetic import heads
from lipcore.training.synthetic.heads import Expression, Gap, Shown, expressions, tracing

PEOPLE = 24
SIZE = (448, 448)
Measured = dict[str, float]
SOURCES = ("exact", "found")
FRONT = (0, 0, 0)
TURNS = {
    "yaw 15": [(15, 0, 0), (-15, 0, 0)],
    "yaw 30": [(30, 0, 0), (-30, 0, 0)],
    "pitch 15": [(0, 15, 0), (0, -15, 0)],
    "pitch 30": [(0, 30, 0), (0, -30, 0)],
}
SHAPES = (
    Expression(gap=Gap()),
    Expression({"jawOpen": 0.3, "mouthLowerDown": 0.2}),
    Expression({"mouthSmile": 0.6, "mouthUpperUp": 0.3, "jawOpen": 0.15}),
)
KINDS = ("shut", "speech", "smile", "rounded", "shut", "speech", "whistle", "wide")
SIZES = tuple(measures.RELIEFS)
MUCT_VIEWS = {"b": "yaw 12", "c": "yaw 25", "e": "pitch -10"}  # by its cameras; a is in front
STEPS = 6  # frames from rest to the end of a movement
CLEARLY_OPEN = 0.06  # eye distances; a share of a smaller aperture means little


def sitters(data: Path, count: int = PEOPLE, *, held_out: bool = True) -> Iterator[heads.Sitter]:
    everyone = heads.sitters(data, np.random.default_rng(0), size=SIZE, held_out=held_out)
    return islice(everyone, count)


def results(head: heads.RenderedFace) -> dict[str, lipcore.Lips | None]:
    exact = lipcore.Lips(*head.lips.reshape(2, -1, 2), SIZE, 1, None, head.face)
    return {"exact": exact, "found": lipcore.segment(head.pixels)}


def in_eyes(lips: lipcore.Lips | None) -> dict[str, float]:
    if lips is None or lips.face is None:
        return dict.fromkeys(measures.POWERS, np.nan)
    return lips.measures_in("eyes")


def uncorrected(lips: lipcore.Lips) -> dict[str, float]:
    """Pixels over the distance between the eyes as it is seen."""
    eyes = np.linalg.norm(np.diff(lips.face.eyes, axis=0))
    return {name: value / eyes ** measures.POWERS[name] for name, value in lips.measures.items()}


def head_frame(sitter: heads.Sitter, head: heads.RenderedFace) -> np.ndarray:
    """The vertices in eye distances from between the eyes: x right, y down, z forward."""
    eyes = head.points[sitter.model.landmarks[36:48]].reshape(2, 6, 3).mean(axis=1)
    return (head.points - eyes.mean(axis=0)) * (1, -1, 1) / np.linalg.norm(eyes[0] - eyes[1])


def relevant(name: str, front: dict[str, float]) -> bool:
    of_opening = name in ("aperture", "inner_width", "opening_area")
    return not of_opening or front["aperture"] > CLEARLY_OPEN


def changes_table(pairs: dict[str, list[tuple[Measured, Measured]]]) -> None:
    """For each turn's frontal and turned measures: the median change in percent, and its size."""

    def cell(name: str, views: list[tuple[Measured, Measured]]) -> str:
        changes = [100 * (b[name] / a[name] - 1) for a, b in views if relevant(name, a)]
        sizes = np.nan_to_num(np.abs(changes), nan=100)  # a miss counts as 100
        return f"{np.nanmedian(changes):+.1f}, {np.median(sizes):.1f}"

    harness.table(
        ["measure", *pairs],
        ([name, *(cell(name, views) for views in pairs.values())] for name in SIZES),
    )


def turning(data: Path) -> None:
    """How each measure in eyes differs from the same mouth's from the front."""
    pairs: dict[str, dict] = defaultdict(lambda: defaultdict(list))

    def read(head: heads.RenderedFace) -> dict[str, Measured]:
        both = results(head)
        return {"uncorrected": uncorrected(both["exact"])} | {s: in_eyes(both[s]) for s in SOURCES}

    for index, sitter in enumerate(sitters(data)):
        shape = SHAPES[index % len(SHAPES)]
        front = read(sitter.render(FRONT, shape))
        for turn, poses in TURNS.items():
            for pose in poses:
                for source, turned in read(sitter.render(pose, shape)).items():
                    pairs[source][turn].append((front[source], turned))
    for source, each in pairs.items():
        print(source, "\n")
        changes_table(each)


def muct_views(data: Path, *, held_out: bool) -> Iterator[dict[str, lipcore.Lips]]:
    """The lips in each moment that MUCT's cameras all took, by camera."""
    moments = defaultdict(dict)
    for photo in datasets.photos(data, "muct"):
        if photo.held_out == held_out and (lips := lipcore.segment(photo.path)) and lips.face:
            moments[photo.path.stem[:5]][photo.path.stem[5]] = lips
    return (views for views in moments.values() if views.keys() == {"a", *MUCT_VIEWS})


def real_views(data: Path) -> None:
    """The same for real people, held out, who were photographed from four sides at once."""
    moments = list(muct_views(data, held_out=True))
    print(len(moments), "moments\n")
    changes_table(
        {
            turn: [(in_eyes(views["a"]), in_eyes(views[camera])) for views in moments]
            for camera, turn in MUCT_VIEWS.items()
        }
    )


def movements(data: Path) -> None:
    """How the change of each new measure, from rest to a movement, follows the true change."""
    pairs = defaultdict(list)
    rng = np.random.default_rng(1)

    def compare(sitter: heads.Sitter, pose: tuple, moved: Expression, names: tuple) -> None:
        frames = [sitter.render(pose, partly(moved, share)) for share in np.linspace(0, 1, STEPS)]
        before, after = frames[0], frames[-1]
        true_before, true_after = truth(sitter, before), truth(sitter, after)
        tracker = lipcore.Tracker()
        tracked = [next(iter(tracker.update(head.pixels)), None) for head in frames]
        seen_before = results(before) | {"tracked": tracked[0]}
        seen_after = results(after) | {"tracked": tracked[-1]}
        for source in seen_before:
            start, end = in_eyes(seen_before[source]), in_eyes(seen_after[source])
            for name in names:
                true = true_after[name] - true_before[name]
                pairs[name, source].append((true, end[name] - start[name]))

    for sitter in sitters(data):
        pose = (rng.uniform(-20, 20), rng.uniform(-15, 15), rng.uniform(-15, 15))
        smile = Expression({f"mouthSmile_{side}": rng.uniform(0, 0.8) for side in "LR"}, Gap())
        corners = [f"{side}_corner_{axis}" for side in ("left", "right") for axis in "xy"]
        compare(sitter, pose, smile, (*corners, "asymmetry"))
        pucker = Expression({"mouthPucker": rng.random(), "jawOpen": rng.uniform(0, 0.15)})
        compare(sitter, pose, pucker, ("rounding",))
        side = (rng.choice([-1, 1]) * rng.uniform(75, 90), *pose[1:])
        compare(sitter, side, pucker, ("upper_protrusion", "lower_protrusion"))
    harness.table(
        ["measure", "from", "measured", "true change, RMS", "error, RMS", "slope", "correlation"],
        ([*key, *agreement(*np.transpose(values))] for key, values in pairs.items()),
    )


def partly(expression: Expression, share: float) -> Expression:
    return replace(expression, units={name: share * v for name, v in expression.units.items()})


def truth(sitter: heads.Sitter, head: heads.RenderedFace) -> dict[str, float]:
    """The new measures, from the head's vertices."""
    model, points = sitter.model, head_frame(sitter, head)
    left, right = points[model.corners, :2]
    lips = (model.edge > 0) & (model.lining < 0)
    nose = points[model.landmarks[30], 2]
    upper, lower = (points[lips & (model.side == side)] for side in (1, -1))
    thickness = sum(np.ptp(lip[np.abs(lip[:, 0]) < 0.05, 1]) for lip in (upper, lower))
    return {
        "left_corner_x": left[0],
        "left_corner_y": left[1],
        "right_corner_x": right[0],
        "right_corner_y": right[1],
        "asymmetry": right[1] - left[1],
        "rounding": thickness / np.linalg.norm(right - left),
        "upper_protrusion": upper[:, 2].max() - nose,
        "lower_protrusion": lower[:, 2].max() - nose,
    }


def agreement(true: np.ndarray, measured: np.ndarray) -> list[object]:
    known = np.isfinite(measured)
    share = f"{known.sum()} of {len(known)}"
    if known.sum() < 3:
        return [share, *[np.nan] * 4]
    true, measured = true[known], measured[known]
    sizes = [float(np.sqrt(np.mean(values**2))) for values in (true, measured - true)]
    return [share, *sizes, np.polyfit(true, measured, 1)[0], np.corrcoef(true, measured)[0, 1]]


def pixels(data: Path) -> None:
    """Teeth and tongue areas in squared eye distances, and ``hidden`` behind a plain bar."""
    pairs = defaultdict(list)
    rng = np.random.default_rng(2)
    for sitter in sitters(data):
        for kind in ("smile", "speech", "tongue out"):
            pose = (rng.uniform(-20, 20), rng.uniform(-15, 15), 0)
            head = sitter.render(pose, expressions.random_expression(rng, kind))
            shown = tracing.classes(sitter.model, head.camera.project(head.points), SIZE)
            lips, scale = lipcore.segment(head.pixels), HeadFrame(head.face).eye_distance ** 2
            for part, label in (("teeth", Shown.TEETH), ("tongue", Shown.TONGUE)):
                found = np.nan if lips is None else lips.patch(part)[1].sum()
                pairs[f"{part}_area"].append(((shown == label).sum() / scale, found / scale))
        head = sitter.render(pose)
        shown = tracing.classes(sitter.model, head.camera.project(head.points), SIZE)
        on_lips = np.isin(shown, (Shown.UPPER_LIP, Shown.LOWER_LIP))
        left, right = head.lips[[0, 16], 0]
        start = rng.uniform(left, (left + right) / 2)
        bar = np.s_[
            int(head.face.nose[1]) :, int(start) : int(start + rng.uniform(0, 0.5) * (right - left))
        ]
        head.pixels[bar] = rng.integers(0, 256, 3)
        lips = lipcore.segment(head.pixels)
        true = on_lips[bar].sum() / on_lips.sum()
        pairs["hidden"].append((true, np.nan if lips is None else lips.hidden))
    harness.table(
        ["measure", "measured", "true value, RMS", "error, RMS", "slope", "correlation"],
        ([name, *agreement(*np.transpose(values))] for name, values in pairs.items()),
    )


def real_turn(data: Path) -> None:
    """LivePortrait's d3.mp4: shut lips' height in eyes, by how far the head is turned."""
    track = lipcore.track(data / "LivePortrait/assets/examples/driving/d3.mp4")
    seen = track.measures["outer_height"] / np.linalg.norm(
        np.diff(track.face.eyes, axis=1)[:, 0], axis=1
    )
    corrected = track.measures_in("eyes")
    shut = track.stage == "closed"
    # Puckers and smiles change the height too, so only lips of the usual spread count.
    shut &= np.abs(corrected["spread"] / np.nanmedian(corrected["spread"][shut]) - 1) < 0.07
    yaw = np.abs(track.face.pose[:, 0])
    bands = {f"{low} to {low + 10}": shut & (yaw // 10 == low // 10) for low in range(0, 50, 10)}
    harness.table(
        ["yaw", "frames", "uncorrected", "outer_height"],
        (
            [
                band,
                rows.sum(),
                *(float(np.median(v[rows])) for v in (seen, corrected["outer_height"])),
            ]
            for band, rows in bands.items()
            if rows.any()
        ),
    )


def depths(data: Path) -> None:
    """The constants of results/head_frame.py, from the meshes of training people."""
    rng, noses, corners = np.random.default_rng(3), [], []
    for sitter in sitters(data, 40, held_out=False):
        smile = Expression({f"mouthSmile_{side}": rng.uniform(0, 0.8) for side in "LR"}, Gap())
        shapes = [SHAPES[0], smile, *(expressions.random_expression(rng, k) for k in KINDS[:4])]
        points = np.array([head_frame(sitter, sitter.render(FRONT, each)) for each in shapes])
        noses.append(points[0, sitter.model.landmarks[30], 1:])
        corners.append(points[:, sitter.model.corners])
    left, right = np.moveaxis(corners, 2, 0)
    signs = np.stack([right[..., 0] - left[..., 0], left[..., 1] - right[..., 1]], axis=-1)
    moved, back = signs - signs[:, :1], right[:, :1, 2] - right[..., 2]
    print("nose below and ahead:", np.mean(noses, axis=0).round(2))
    print(
        "corners ahead, and spread:", right[..., 2].mean().round(2), signs[..., 0].mean().round(2)
    )
    print("back with spread and rise:", np.linalg.lstsq(moved.reshape(-1, 2), back.ravel())[0])


def fit(data: Path) -> None:
    """``measures.RELIEFS``, from training people: what is found, and the heads' exact contours.

    What is found alone gives a correction that is too strong for other people.
    """
    rng = np.random.default_rng(3)
    moments = [[views[c] for c in ("a", *MUCT_VIEWS)] for views in muct_views(data, held_out=False)]
    moments = moments[::3]  # or MUCT would outweigh the heads
    for index, sitter in enumerate(sitters(data, 72, held_out=False)):
        shape = expressions.random_expression(rng, KINDS[index % len(KINDS)])
        poses = [FRONT, *rng.uniform((-36, -33, 0), (36, 33, 0), (5, 3))]
        views = [results(sitter.render(pose, shape)) for pose in poses]
        moments += [[each[source] for each in views] for source in SOURCES]
    harness.table(
        ["measure", *Relief._fields], ([name, *each] for name, each in reliefs(moments).items())
    )


def reliefs(moments: list[list[lipcore.Lips | None]]) -> dict[str, Relief]:
    """Those with which each moment's other views measure most like its first."""
    pairs = [(a, b) for a, *others in moments for b in others if a and b and a.face and b.face]
    faces = [[lips.face.values for lips in pair] for pair in pairs]
    poses = [[lips.face.pose for lips in pair] for pair in pairs]
    frames, fitted = HeadFrame(lipcore.Face.from_values(faces, poses)), dict(measures.RELIEFS)
    seen = [[lips.measures for lips in pair] for pair in pairs]
    fronts = [in_eyes(front) for front, _ in pairs]

    def misses(relief: np.ndarray, name: str, sizes: np.ndarray) -> np.ndarray:
        factors = measures.foreshortening(name, frames, fitted | {name: Relief(*relief)})
        front, turned = (sizes / factors).T
        return np.nan_to_num(np.log(turned / front))

    for name in SIZES:
        sizes = np.array([[each[name] for each in pair] for pair in seen])
        sizes /= frames.eye_distance ** measures.POWERS[name]
        sizes[~np.array([relevant(name, each) for each in fronts]) | (sizes == 0).any(1)] = np.nan
        best = least_squares(misses, fitted[name], loss="soft_l1", f_scale=0.03, args=(name, sizes))
        fitted[name] = Relief(*best.x.tolist())
    return fitted


if __name__ == "__main__":
    harness.main(turning, real_views, movements, pixels, real_turn, depths, fit)
