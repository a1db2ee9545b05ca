"""The ``lipcore`` command. Each subcommand is a thin call into the library."""

import io
import signal
import sys
import warnings
from typing import Annotated

import typer
from PIL import Image

import lipcore
from lipcore import errors
from lipcore.cli import cropping, learning, media, summaries

app = typer.Typer(
    help="Find lips in photos and track them in video. Start with: lipcore demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    media.segment,
    media.track,
    cropping.crop,
    cropping.clips,
    cropping.paste,
    summaries.summarize,
    learning.evaluate,
    learning.train,
    media.demo,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"lipcore {lipcore.__version__}")
        raise typer.Exit


@app.callback()
def _shared_options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line. What is wrong with the input is told in one line."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that half files are removed
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # lipcore has its own limit
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a redirected one lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (ValueError, OSError, MemoryError, ModuleNotFoundError) as error:
        sys.exit(f"lipcore: {errors.one_line(error)}")
