"""The work on one file, as values that a worker can be sent."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lipcore import errors, segmentation
from lipcore.batch.work import Cell, Outputs, Progress, Result, Table, partial_path
from lipcore.cropping.clips import Editor, Take
from lipcore.cropping.crops import Reel
from lipcore.cropping.cutting import Framing
from lipcore.cropping.pasting import Site
from lipcore.cropping.selection import Selection
from lipcore.errors import InputError
from lipcore.export import crop_files, landmarks, lips_files, overlay, site_files
from lipcore.geometry.contours import Points
from lipcore.media import photos
from lipcore.results.measures import Unit
from lipcore.results.parts import Part
from lipcore.results.tracks import Track
from lipcore.tracking.passes import Pass

CLIPS_TABLE = Table(
    "clips.csv",
    (
        *("file", "source", "start", "end", "track_id", "size", "yaw", "pitch", "roll"),
        *("found", "hidden", "speaking", "offset"),
    ),
)


class TrackFile(NamedTuple):
    """A track that a job is given. When it was modified is a setting too, so a rerun notices."""

    path: Path
    modified: int


@dataclass(frozen=True)
class Segment:
    """``lipcore segment``."""

    keywords: dict[str, Any]
    everyone: bool
    format: lips_files.Format
    part: Part
    scheme: lips_files.Scheme

    def __call__(self, source: Path, outputs: Outputs, progress: Progress) -> Result:
        if self.everyone:
            found = segmentation.segment_all(source, **self.keywords)
        else:
            found = [lips] if (lips := segmentation.segment(source, **self.keywords)) else []
        shape = found[0].shape if found else photos.upright_shape(source)
        lips_files.save(
            found, source, shape, outputs["output"], self.format, self.part, self.scheme
        )
        if "overlay" in outputs:
            overlay.save_photo(source, found, outputs["overlay"])
        return Result(found=1.0 if found else 0.0)


@dataclass(frozen=True)
class Tracking:
    """``lipcore track``."""

    keywords: dict[str, Any]
    unit: Unit
    mm_per_pixel: float | None
    part: Part = "lips"
    layout: landmarks.Layout = 4
    areas: bool = False

    def __call__(self, source: Path, outputs: Outputs, progress: Progress) -> Result:
        from lipcore.media import encoding, video  # photos do without PyAV

        frames = Pass(source, progress=progress, **self.keywords).recorded(areas=self.areas)
        with ExitStack() as stack:
            adders = []
            if outputs.keys() & {"overlay", "masks"}:
                rate = video.nominal_rate(source, self.keywords["fps"])
            if "overlay" in outputs:
                writing = encoding.writing(outputs["overlay"], rate, sound=source)
                adders.append(overlay.outliner(stack.enter_context(writing)))
            if "masks" in outputs:
                writing = encoding.writing(outputs["masks"], rate, quality=encoding.LOSSLESS)
                adders.append(overlay.matte_maker(stack.enter_context(writing), self.part))
            for tracked in frames:
                for add in adders:
                    add(tracked)
        track, path = frames.track(), outputs["output"]
        if path.suffix.lower() == ".pkl":
            landmarks.save_track(track, path, self.layout)
        else:
            track.save(path, unit=self.unit, mm_per_pixel=self.mm_per_pixel)
        if "plot" in outputs:
            from lipcore.export import plot

            plot.save(track, outputs["plot"], self.unit, self.mm_per_pixel)
        return _result(frames, partial_path(path))


@dataclass(frozen=True)
class Crop:
    """``lipcore crop``. ``keywords`` are the tracker's."""

    keywords: dict[str, Any]
    framing: Framing
    track: TrackFile | None = None
    track_id: int | None = None
    layout: landmarks.Layout = 4

    def __call__(self, source: Path, outputs: Outputs, progress: Progress) -> Result:
        frames = Pass(source, track=_loaded(self.track), progress=progress, **self.keywords)
        shown: list[Track] = []
        with ExitStack() as stack:
            reel, fps = Reel(frames, self.framing, stack, track_id=self.track_id), self.framing.fps
            if "audio" in outputs and not reel.tape:
                raise InputError(f"{source}: the video has no sound to write")
            if "landmarks" in outputs:
                reel.on_shown = shown.append
            crop_files.save(outputs["output"], reel.blocks(), self.framing.shape, fps)
            if "audio" in outputs and reel.tape:
                sound = reel.tape.blocks(reel.start, reel.count / fps)
                crop_files.save_sound(outputs["audio"], sound)
        if "landmarks" in outputs:
            landmarks.save(outputs["landmarks"], self._entries(shown, frames.frames))
        result = _result(frames, partial_path(outputs["output"]))
        return result._replace(counts={"black_crops": reel.black})

    def _entries(self, shown: list[Track], frames: int) -> Iterator[Points | None]:
        """For each frame of the source, the points of the person whom the crops show."""
        number = 0
        for rows in shown:
            yield from [None] * (rows.frames[0] - number)
            yield from landmarks.points_of(rows, self.layout)
            number = rows.frames[-1] + 1
        yield from [None] * (frames - number)


@dataclass(frozen=True)
class Clips:
    """``lipcore clips``. Its output is a folder, and ``suffix`` is that of the crops' files."""

    keywords: dict[str, Any]
    framing: Framing
    selection: Selection
    suffix: str = ".mp4"
    sync: bool = False
    track: TrackFile | None = None
    layout: landmarks.Layout = 68

    def __call__(self, source: Path, outputs: Outputs, progress: Progress) -> Result:
        frames = Pass(source, track=_loaded(self.track), progress=progress, **self.keywords)
        with ExitStack() as stack:
            editor = Editor(frames, self.framing, self.selection, stack, sync=self.sync)
            rows = [
                self._write(editor, take, outputs["output"] / f"{number:04}{self.suffix}")
                for number, take in enumerate(editor.takes(), 1)
            ]
        return _result(frames, outputs["output"])._replace(counts={"clips": len(rows)}, rows=rows)

    def _write(self, editor: Editor, take: Take, path: Path) -> dict[str, Cell]:
        """Write a clip's files, and return its row."""
        stretch, framing = take.stretch, self.framing
        track, times, matrices = stretch.track, stretch.times, stretch.matrices
        crop_files.save(path, editor.crops(take), framing.shape, framing.fps)
        if editor.tape:
            crop_files.save_sound(path.with_suffix(".wav"), editor.sound(take))
        points = landmarks.in_crops(track, times, matrices, self.layout)
        landmarks.save(path.with_suffix(".pkl"), points)
        site = Site(track, stretch.start, stretch.end, times, matrices, framing.shape)
        site_files.save(site, path.with_suffix(".npz"))
        return {
            "file": path,
            "start": round(stretch.start, 4),
            "end": round(stretch.end, 4),
            "track_id": stretch.track_id,
            **{name: round(value, 3) for name, value in take.facts.items()},
        }


def _loaded(file: TrackFile | None) -> Track | None:
    return None if file is None else Track.load(file.path)


def _result(frames: Pass, kept: Path) -> Result:
    """``kept`` is where the results of a damaged video end up."""
    damage = f"{errors.one_line(frames.damage)}, and are in {kept}" if frames.damage else ""
    return Result(frames.frames_with_lips / frames.frames, damage=damage)
