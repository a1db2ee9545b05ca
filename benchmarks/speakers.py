"""Who is speaking, and how late the sound is: python speakers.py DATA [PART ...]

``unseen`` tries the shipped model on people whom it was never trained or tuned on. ``folds`` trains
it again without some of HDTF's speakers at a time, and needs torch.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import harness
import lipcore
from lipcore import speech
from lipcore.speech import matching, model
from lipcore.speech.sound import RATE, SAMPLE_RATE
from lipcore.training.data import datasets
from lipcore.training.speech import recordings
from lipcore.training.speech.recordings import Recording

SECONDS = (2, 4, 7.9)  # HDTF's clips of 8 s lose a frame's time at the end
SHIFTS = np.arange(-25, 26, 5)  # steps: up to 0.5 s either way
FRAME = 0.04
UNSEEN = ("spectre/samples/MEAD/*.mp4", "LivePortrait/assets/examples/driving/d20.mp4")
HARD = {
    "two men talking over each other": "VisualVoice/test_videos/interview.mp4",
    "rap behind a microphone, and listeners": "face_recognition/examples/short_hamilton_clip.mp4",
}
HEADER = (
    *("window", "speakers", "windows", "speaker wins", "own voice over 0.5", "voice-over over 0.5"),
    *("shift within a frame", "shift not told", "offset told for a voice-over"),
)
Judged = tuple[Recording, model.Towers]


def unseen(data: Path) -> None:
    clips = [
        recordings.record(path, "hdtf", person, smooth=True)
        for path, person in datasets.clips(data, "hdtf")
        if datasets.is_held_out("hdtf", person)
    ]
    for pattern in UNSEEN:
        paths = sorted(data.glob(pattern))
        clips += [recordings.record(path, "", path.stem[:4], smooth=True) for path in paths]
    towers, _ = model.load()
    harness.table(HEADER, _rows([(clip, towers) for clip in clips]))


def hard(data: Path) -> None:
    def rows() -> Iterator[tuple[object, ...]]:
        for title, name in HARD.items():
            track = lipcore.track(data / name, smooth=True, max_faces=2)
            sound = speech.read(data / name, 0, track.times[-1])
            for person in map(track.select, track.ids):
                found, (start, *_, end) = (
                    speech.match(sound, person),
                    person.times[person.found][[0, -1]],
                )
                yield title, *person.ids, f"{start:.1f} to {end:.1f}", found.speaking, found.offset

    harness.table(("video", "id", "seconds", "speaking", "offset"), rows())


def folds(data: Path) -> None:
    from lipcore.training.speech import steps, towers

    rng = np.random.default_rng(0)
    known = steps.gather(data, (*datasets.CLIP_SETS, "grid-s1"), steps.SENTENCES)
    known = steps.in_sync(known, steps.STEPS, rng)
    listed = datasets.clips(data, "hdtf")
    clips = [recordings.record(path, "hdtf", person, smooth=True) for path, person in listed]
    judged = []
    for out in (clips[::2], clips[1::2]):
        rest = [clip for clip in known if clip.person not in {each.person for each in out}]
        fitted = model.Towers.from_arrays(towers.train(rest, steps.STEPS, rng))
        judged += [(clip, fitted) for clip in out]
    harness.table(HEADER, _rows(judged))


def speed(data: Path) -> None:
    path, _ = datasets.clips(data, "hdtf")[-1]
    track = lipcore.track(path)
    minute = track.take(np.arange(1500) % len(track))
    minute = replace(minute, frames=np.arange(1500), times=np.arange(1500) / 25)
    samples = np.random.default_rng(0).integers(-999, 999, 60 * SAMPLE_RATE, np.int16)
    sound = speech.listen([samples])
    calls = {
        "listen": lambda: speech.listen([samples]),
        "match": lambda: speech.match(sound, replace(minute)),  # a copy has no measures yet
    }
    rows = []
    for name, call in calls.items():
        call()
        start = time.process_time()
        for _ in range(5):
            call()
        rows.append((name, round((time.process_time() - start) / 5 * 1000)))
    harness.table(("call", "ms of CPU for a minute at 25 fps"), rows)


def _rows(judged: Sequence[Judged]) -> Iterator[list[object]]:
    _, calibration = model.load()

    def match(towers: model.Towers, shapes: np.ndarray, levels: np.ndarray) -> speech.Match:
        return matching.judge(*matching.agreement(towers, shapes, levels), calibration)

    for seconds in SECONDS:
        length = round(seconds * RATE)
        long = [(clip, towers) for clip, towers in judged if len(clip) >= length]
        own, foreign, wins, errors = [], [], [], []
        for clip, towers in long:
            # No clip's true offset is known, so a shift counts from the whole clip's best lag.
            scores, _ = matching.agreement(towers, *clip.part(0, len(clip)))
            lag = matching.LAGS[scores.argmax()]
            rivals = [other for other, _ in long if other.person != clip.person]
            for first in range(0, len(clip) - length + 1, RATE):
                shapes, levels = clip.part(first, length)
                own.append(match(towers, shapes, levels))
                starts = [min(first, len(rival) - length) for rival in rivals]
                lips = [r.shapes[at : at + length] for r, at in zip(rivals, starts, strict=True)]
                foreign += [match(towers, each, levels) for each in lips]
                for shift in SHIFTS:
                    late = _delayed(clip, shift, first, length)
                    found = match(towers, shapes, late)
                    errors.append(abs(found.offset - (lag + shift) / RATE))
                    wins += [found.evidence > match(towers, each, late).evidence for each in lips]
        shares = (
            wins,
            [each.speaking > 0.5 for each in own],
            [each.speaking > 0.5 for each in foreign],
            np.less_equal(errors, FRAME),
            np.isnan(errors),
            [np.isfinite(each.offset) for each in foreign],
        )
        people = len({clip.person for clip, _ in long})
        yield [f"{round(seconds)} s", people, len(own), *(f"{np.mean(s):.1%}" for s in shares)]


def _delayed(clip: Recording, shift: int, first: int, length: int) -> np.ndarray:
    """A window's levels, had the sound come ``shift`` steps later."""
    sound = speech.Sound(clip.levels.astype(np.float16), 0)
    return sound.steps(first - shift - matching.MARGIN_STEPS, length + 2 * matching.MARGIN_STEPS)


if __name__ == "__main__":
    harness.main(unseen, hard, folds, speed)
