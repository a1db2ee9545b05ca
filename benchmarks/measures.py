"""The measures against rendered heads, whose true shapes are known.

python -P benchmarks/measures.py DATA [PART ...]

Each table is given for the exact contours and pose, which tests the formulas, and for what
``lipcore.segment`` finds in the pictures.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

import harness
import lipcore
from lipcore.results import measures
from lipcore.results.head_frame import HeadFrame, Relief
from lipcore.training.synthetic import heads
from lipcore.training.synthetic.heads import Expression, Gap, Shown, expressions, tracing

PEOPLE = 24
SIZE = (448, 448)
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
SIZES = ("spread", "inner_width", *measures.RELIEFS)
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


def turning(data: Path) -> None:
    """By how many percent each measure in eyes differs from the same mouth's from the front."""
    changes = defaultdict(list)

    def read(head: heads.RenderedFace) -> dict[str, dict[str, float]]:
        both = results(head)
        return {"uncorrected": uncorrected(both["exact"])} | {s: in_eyes(both[s]) for s in SOURCES}

    for index, sitter in enumerate(sitters(data)):
        shape = SHAPES[index % len(SHAPES)]
        front = read(sitter.render(FRONT, shape))
        for turn, poses in TURNS.items():
            for pose in poses:
                for source, turned in read(sitter.render(pose, shape)).items():
                    for name in (*SIZES, "rounding"):
                        if relevant(name, front["exact"]) and front[source][name] != 0:
                            change = 100 * abs(turned[name] / front[source][name] - 1)
                            changes[source, name, turn].append(np.nan_to_num(change, nan=100))
    print("Median change in percent: uncorrected, exact, found. A miss counts as 100.\n")
    harness.table(
        ["measure", *TURNS],
        (
            [name]
            + [
                ", ".join(
                    f"{np.median(changes[s, name, turn]):.1f}" for s in ("uncorrected", *SOURCES)
                )
                for turn in TURNS
            ]
            for name in (*SIZES, "rounding")
        ),
    )


def movements(data: Path) -> None:
    """How the change of each new measure, from rest to a movement, follows the true change."""
    pairs = defaultdict(list)
    rng = np.random.default_rng(1)

    def compare(sitter: heads.Sitter, pose: tuple, moved: Expression, names: tuple) -> None:
        before, after = sitter.render(pose), sitter.render(pose, moved)
        true_before, true_after = truth(sitter, before), truth(sitter, after)
        seen_before, seen_after = results(before), results(after)
        for source in SOURCES:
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


def fit(data: Path) -> None:
    """The mean depths of results/head_frame.py, and ``measures.RELIEFS``, from training people."""
    rng = np.random.default_rng(3)
    kinds = ("shut", "speech", "smile", "rounded", "shut", "speech", "whistle", "wide")
    places, poses, faces, ratios = [], [], [], defaultdict(list)
    for index, sitter in enumerate(sitters(data, 120, held_out=False)):
        shape = expressions.random_expression(rng, kinds[index % len(kinds)])
        head = sitter.render(FRONT, shape)
        points = head_frame(sitter, head)
        places.append(
            [points[sitter.model.corners, 2].mean(), *points[sitter.model.landmarks[30], 1:]]
        )
        front = in_eyes(results(head)["exact"])
        for pose in rng.uniform((-42, -33, 0), (42, 33, 0), (5, 3)):
            head = sitter.render(pose, shape)
            seen = measures.measure(*head.lips.reshape(2, -1, 2))
            frame = HeadFrame(head.face)
            poses.append(pose)
            faces.append(head.face.values)
            for name in measures.RELIEFS:
                area = (
                    frame.width_factor() * frame.eye_distance if measures.POWERS[name] == 2 else 1
                )
                true = front[name] if relevant(name, front) else np.nan
                ratios[name].append(seen[name] / frame.eye_distance / area / true)
    print("corners ahead, nose below, nose ahead:", np.mean(places, axis=0).round(2), "\n")
    frames = HeadFrame(lipcore.Face.from_values(faces, poses))

    def fitted(seen: np.ndarray) -> np.ndarray:
        def misses(relief: np.ndarray) -> np.ndarray:
            return np.nan_to_num(seen / frames.height_factor(Relief(*relief)) - 1)

        return least_squares(misses, np.zeros(3), loss="soft_l1", f_scale=0.03).x

    harness.table(
        ["measure", *Relief._fields], ([name, *fitted(np.array(r))] for name, r in ratios.items())
    )


if __name__ == "__main__":
    harness.main(turning, movements, pixels, real_turn, fit)
