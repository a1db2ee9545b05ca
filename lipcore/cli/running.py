"""Run a command's work on one file or on a corpus, and show how it goes."""

import glob
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import typer

from lipcore import progress
from lipcore.batch import plan
from lipcore.batch.jobs import Job, Work
from lipcore.errors import InputError
from lipcore.media import photos


def is_one_file(inputs: Sequence[str], output: Path) -> bool:
    """Whether ``output`` is a file for a single input, rather than a folder for many."""
    is_pattern = (
        glob.has_magic(inputs[0])
        and not Path(inputs[0]).exists()
        and any(glob.iglob(inputs[0], recursive=True))  # noqa: PTH207
    )
    return len(inputs) == 1 and not is_pattern and bool(output.suffix) and not output.is_dir()


def run(
    work: Work,
    inputs: Sequence[str],
    wanted: Collection[str],
    outputs: Mapping[str, tuple[Path | None, Sequence[str]]],
    workers: int,
    scheduler: str | None,
) -> None:
    """``outputs`` has each option's value and its suffixes, of which a corpus gets the first."""
    paths = {name: path for name, (path, _) in outputs.items() if path}
    model = [work.keywords["model"]] if work.keywords.get("model") else []
    if not is_one_file(inputs, paths["output"]):
        for name, path in paths.items():
            if path.is_file() or (
                not path.is_dir() and path.suffix.lower() in map(str.lower, outputs[name][1])
            ):
                raise InputError(
                    f"{path} names a file, but with these inputs and this -o, --{name} is a folder"
                )
        suffixes = {name: allowed[0] for name, (_, allowed) in outputs.items()}
        return _run_corpus(work, inputs, wanted, paths, suffixes, model, workers, scheduler)

    job = Job(Path(inputs[0]), paths)
    is_frames = wanted is not photos.SUFFIXES and not any(
        p.suffix.lower() in wanted for p in job.source.glob("*")
    )
    if job.source.is_dir() and not is_frames:
        raise InputError(f"{job.source} is a folder of inputs, so the output must be a folder too")
    for name, path in paths.items():
        if path.suffix.lower() not in map(str.lower, outputs[name][1]):
            raise InputError(f"{path}: --{name} must end in {' or '.join(outputs[name][1])}")
    plan.check([job], model)
    with progress.bar("working") as advance:
        found = work(job.source, job.outputs, advance)
    if not found:
        typer.echo(f"lipcore: no lips found in {job.source}", err=True)


def _run_corpus(
    work: Work,
    inputs: Sequence[str],
    wanted: Collection[str],
    paths: dict[str, Path],
    suffixes: dict[str, str],
    also_read: list[Path],
    workers: int,
    scheduler: str | None,
) -> None:
    from lipcore.batch import record, run  # one file needs neither pools nor a journal

    folders = {name: path.resolve() for name, path in paths.items()}
    done = record.Record(folders["output"], work)
    jobs = plan.mirrored(inputs, wanted, folders, suffixes, done.outputs)
    manifest = done.folder / record.MANIFEST
    plan.check([*jobs, Job(Path("the manifest"), {"output": manifest})], also_read)
    due = [job for job in jobs if not done.is_done(job)]
    failures = 0
    try:
        with progress.bar(f"{len(due)} files") as advance:
            for count, (_, outcome) in enumerate(run.run(work, due, done, workers, scheduler), 1):
                advance(count / len(due))
                if outcome.status != "ok":
                    failures += 1
                    typer.echo(f"lipcore: {outcome.message}", err=True)
    finally:
        done.write_manifest(jobs)
    summary = f"{len(due) - failures} done, {len(jobs) - len(due)} up to date, {failures} failed"
    typer.echo(f"{summary}; see {manifest}", err=True)
    raise typer.Exit(int(failures > 0))
