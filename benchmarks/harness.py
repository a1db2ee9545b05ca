"""What every benchmark shares: its command line, its clock and its tables."""

import os
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated

import av
import typer

Part = Callable[[Path], None]


def main(*parts: Part) -> None:
    """Run as ``script DATA [PART ...]``."""
    by_name = {part.__name__: part for part in parts}

    def run_parts(
        data: Path,
        names: Annotated[list[str] | None, typer.Argument(help=", ".join(by_name))] = None,
    ) -> None:
        for name in names or by_name:
            print(f"\n## {name}\n")
            by_name[name](data)

    typer.run(run_parts)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row at a time."""
    print("|", " | ".join(header), "|\n|" + "---|" * len(header))
    for row in rows:
        print(
            "|",
            " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row),
            "|",
            flush=True,
        )
    print()


def require_cores(count: int) -> None:
    """Times compare only if the whole process was pinned from its start."""
    if len(os.sched_getaffinity(0)) != count:
        raise SystemExit(f"run this part under: taskset -c {','.join(map(str, range(count)))}")


def milliseconds(
    *calls: Callable[[], object], rounds: int = 5, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Each call's median time. They take turns, so that the machine's moods hit all alike."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds + 1):
        for call, taken in zip(calls, times, strict=True):
            start = clock()
            call()
            taken.append(1000 * (clock() - start))
    return [statistics.median(taken[1:]) for taken in times]


def processor_milliseconds(*calls: Callable[[], object], rounds: int = 5) -> list[float]:
    """The same in this process's processor time, which other programs disturb less."""
    return milliseconds(*calls, rounds=rounds, clock=time.process_time)


def children_time() -> float:
    """A clock: the processor seconds of the commands that have ended, with their workers."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def passes(make: Callable[[], Callable[[object], object]], frames: list) -> Callable[[], None]:
    """Time a whole pass. Trackers are made ahead, outside the time."""
    made = [make() for _ in range(4)]

    def one_pass() -> None:
        call = made.pop()
        for frame in frames:
            call(frame)

    return one_pass


def looped(source: Path, path: Path, frames: int) -> Path:
    """A long file, by repeating a clip's packets."""
    with av.open(str(source)) as short, av.open(str(path), "w") as long:
        stream = long.add_stream_from_template(short.streams.video[0])
        count, duration = short.streams.video[0].frames, short.streams.video[0].duration
        for turn in range(-(-frames // count)):
            short.seek(0)
            for packet in short.demux(video=0):
                if packet.size:
                    packet.pts, packet.dts, packet.stream = (
                        packet.pts + turn * duration,
                        packet.dts + turn * duration,
                        stream,
                    )
                    long.mux(packet)
    return path


def run(*command: object) -> tuple[float, float]:
    """A command's seconds, and the peak megabytes of its largest process."""
    start = time.perf_counter()
    output = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *map(str, command)],
        capture_output=True,
        text=True,
        check=True,
    )
    return time.perf_counter() - start, int(output.stderr.split()[-1]) / 1024
