"""The commands that cut mouths out of video, and put them back."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from lipcore import progress
from lipcore.batch import jobs as work
from lipcore.batch import plan
from lipcore.batch.work import Job
from lipcore.cli import options, running
from lipcore.cropping import pasting
from lipcore.cropping.crops import MAX_FACES, tracking_keywords
from lipcore.cropping.cutting import Framing
from lipcore.cropping.selection import Selection
from lipcore.export import crop_files, landmarks, site_files

Size = Annotated[int, Option(help="The side in pixels; the field of view stays.", min=2)]
Rate = Annotated[float, Option(help="The crops' frame rate.")]
Gray = Annotated[bool, Option("--gray", "--grey", help="Leave out the color.")]
Span = Annotated[float, Option(help="The field of view: 1 is the mouth, about 2.5 the face.")]
MaxFaces = Annotated[int, Option(help="How many people to follow.", min=1)]
Points = Annotated[
    landmarks.Layout,
    Option(help="In a .pkl file: 68 for AV-HuBERT and auto_avsr, 4 for its MediaPipe path."),
]
TrackFile = Annotated[
    Path | None,
    Option(
        "--track",
        help="The one input's track, as .npz or .csv, in place of tracking it again.",
        exists=True,
        dir_okay=False,
        resolve_path=True,
    ),
]


def crop(
    inputs: options.Inputs,
    output: options.Output,
    format: Annotated[
        Literal["mp4", "npy"] | None,
        Option(help="By default the output's suffix, and mp4 in a folder."),
    ] = None,
    size: Size = 96,
    fps: Rate = 25,
    gray: Gray = False,
    span: Span = 1,
    audio: Annotated[Path | None, Option(help="Also write the matching 16 kHz mono WAV.")] = None,
    landmarks: Annotated[
        Path | None, Option(help="Also write a .pkl of the person's points in the source.")
    ] = None,
    points: Points = 4,
    track_id: Annotated[int | None, Option("--id", help="Show only this person.", min=0)] = None,
    track: TrackFile = None,
    max_faces: MaxFaces = MAX_FACES,
    box: options.Box = None,
    model: options.Model = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Cut aligned mouth crops for lip reading: in each shot, the speaker's.

    \b
    lipcore crop talk.mp4 -o mouth.mp4 --audio mouth.wav
    lipcore crop corpus/ -o crops/ --gray --audio crops/ --jobs 4
    """
    from lipcore.media import encoding, video

    outputs = {
        "output": (output, [f".{format}"] if format else (*encoding.CONTAINERS, ".npy")),
        "audio": (audio, [".wav"]),
        "landmarks": (landmarks, [".pkl"]),
    }
    job = work.Crop(
        tracking_keywords(max_faces=max_faces, box=box, model=model, seed=seed),
        Framing(size=size, fps=fps, gray=gray, span=span),
        track=_track_file(inputs, track),
        track_id=track_id,
        layout=points,
    )
    running.run(job, inputs, video.SUFFIXES, outputs, running.How(jobs, scheduler, overwrite))


def clips(
    inputs: options.Inputs,
    output: Annotated[
        str,
        Option("--output", "-o", help="The folder for clips.csv and the clips.", metavar="FOLDER"),
    ],
    format: Annotated[Literal["mp4", "npy"], Option(help="Of the crops.")] = "mp4",
    size: Size = 96,
    fps: Rate = 25,
    gray: Gray = False,
    span: Span = 1,
    points: Points = 68,
    max_gap: Annotated[float, Option(help="Seconds out of sight that end a clip.")] = 0.5,
    min_duration: Annotated[float, Option(help="Leave out shorter clips, in seconds.")] = 0.5,
    max_duration: Annotated[float | None, Option(help="Split longer clips at pauses.")] = None,
    min_size: Annotated[float, Option(help="The least width of the mouth, in pixels.")] = 0,
    min_found: Annotated[float, Option(help="The least share of crops with lips in sight.")] = 0,
    max_hidden: Annotated[float | None, Option(help="The most of the lips covered.")] = None,
    max_turn: Annotated[float | None, Option(help="The most the head turns, in degrees.")] = None,
    min_speaking: Annotated[float | None, Option(help="Keep only speakers: try 0.8.")] = None,
    max_offset: Annotated[
        float | None, Option(help="Keep only clips known to be in sync within these seconds.")
    ] = None,
    sync: Annotated[bool, Option("--sync", help="Move each WAV by its clip's offset.")] = False,
    track: TrackFile = None,
    max_faces: MaxFaces = MAX_FACES,
    box: options.Box = None,
    model: options.Model = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Cut raw video into a clip for each person and stretch, with its WAV and landmarks.

    \b
    lipcore clips talk.mp4 -o clips/
    lipcore clips corpus/ -o clips/ --min-speaking 0.8 --sync --max-duration 12 --jobs 4
    """
    from lipcore.media import video

    selection = Selection(
        min_duration=min_duration,
        max_duration=max_duration,
        min_size=min_size,
        min_found=min_found,
        max_hidden=max_hidden,
        max_turn=max_turn,
        min_speaking=min_speaking,
        max_offset=max_offset,
    )
    job = work.Clips(
        tracking_keywords(max_faces=max_faces, box=box, model=model, seed=seed),
        Framing(size=size, fps=fps, gray=gray, span=span, max_gap=max_gap),
        selection,
        suffix=f".{format}",
        sync=sync,
        track=_track_file(inputs, track),
        layout=points,
    )
    how = running.How(jobs, scheduler, overwrite)
    outputs = {"output": (output, [""])}
    running.run_corpus(job, inputs, video.SUFFIXES, outputs, how, work.CLIPS_TABLE)


def paste(
    video: Annotated[Path, Argument(help="The source of the clips.", show_default=False)],
    pairs: Annotated[
        list[Path],
        Argument(
            help="A clip's .npz from `lipcore clips`, then its edited crops: a video, an .npy or "
            "a folder of pictures. Repeat for more clips.",
            metavar="CLIP EDITED...",
            exists=True,
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The video to write.")],
    model: options.Model = None,
) -> None:
    """Put edited crops back into their video.

    \b
    lipcore paste talk.mp4 clips/talk/0001.npz edited.mp4 -o dubbed.mp4
    """
    if len(pairs) % 2:
        raise typer.BadParameter("give each clip's .npz, and after it the edited crops")
    plan.check([Job(video, {"output": output})], pairs)
    edits = [
        (site_files.load(site), crop_files.load(edited))
        for site, edited in zip(pairs[::2], pairs[1::2], strict=True)
    ]
    with progress.bar("working") as advance:
        pasting.write(video, edits, output, model=model, progress=advance)


def _track_file(inputs: list[str], path: Path | None) -> work.TrackFile | None:
    if path and len(inputs) > 1:
        raise typer.BadParameter("--track is one video's, so it goes with one input")
    return work.TrackFile(path, path.stat().st_mtime_ns) if path else None
