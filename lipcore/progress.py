"""Progress bars: on standard error, and only on a terminal."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich import progress
from rich.console import Console

_Item = TypeVar("_Item")


def _display() -> progress.Progress:
    console = Console(stderr=True)
    return progress.Progress(console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def bar(title: str) -> Iterator[Callable[[float], object]]:
    """A function to call with the share that is done."""
    with _display() as display:
        task = display.add_task(title, total=1)
        yield lambda done: display.update(task, completed=done)


def each(items: Iterable[_Item], title: str) -> Iterator[_Item]:
    """The items of a sized collection."""
    with _display() as display:
        yield from display.track(items, description=title)
