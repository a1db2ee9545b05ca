"""The work on one file, as values that a worker can be sent."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lipcore import segmentation
from lipcore.batch.work import Outputs, Progress, Result, partial_path
from lipcore.cropping import crops
from lipcore.errors import BrokenVideoError, InputError
from lipcore.export import lips_files, overlay
from lipcore.media import photos
from lipcore.results.lips import Part
from lipcore.results.measures import Unit
from lipcore.results.tracks import Track
from lipcore.tracking import tracker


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

    def __call__(self, source: Path, outputs: Outputs, progress: Progress) -> Result:
        def write(track: Track, outputs: Outputs) -> None:
            track.save(outputs["output"], unit=self.unit, mm_per_pixel=self.mm_per_pixel)
            if "plot" in outputs:
                from lipcore.export import plot

                plot.save(track, outputs["plot"], self.unit, self.mm_per_pixel)
            if "overlay" in outputs:
                overlay.save_video(
                    source, track, outputs["overlay"], progress=lambda x: progress(0.2 + 0.8 * x)
                )

        share = 0.2 if "overlay" in outputs else 1
        return _tracked(source, outputs, self.keywords, lambda x: progress(share * x), write)


@dataclass(frozen=True)
class Crop:
    """``lipcore crop``."""

    keywords: dict[str, Any]
    size: int
    fps: float
    gray: bool

    def __call__(self, source: Path, outputs: Outputs, progress: Progress) -> Result:
        from lipcore.media import audio

        def write(track: Track, outputs: Outputs) -> None:
            crops.save(
                source, track, outputs["output"], size=self.size, fps=self.fps, gray=self.gray
            )
            if "audio" in outputs:
                crops.save_audio(source, track, outputs["audio"], fps=self.fps)
            if "landmarks" in outputs:
                track.save(outputs["landmarks"])

        if "audio" in outputs and not audio.has_audio(source):
            raise InputError(f"{source}: the video has no sound to write")
        return _tracked(source, outputs, self.keywords, lambda x: progress(x / 2), write)


def _tracked(
    source: Path,
    outputs: Outputs,
    keywords: dict[str, Any],
    progress: Progress,
    write: Callable[[Track, Outputs], None],
) -> Result:
    try:
        track = tracker.track(source, progress=progress, **keywords)
    except BrokenVideoError as error:
        assert error.partial is not None
        kept = {name: partial_path(path) for name, path in outputs.items()}
        write(error.partial, kept)
        raise BrokenVideoError(f"{error}; the frames before that are in {kept['output']}") from None
    write(track, outputs)
    return Result(track.share_found)
