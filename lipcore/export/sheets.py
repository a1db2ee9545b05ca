"""CSV files as spreadsheets save them and read them."""

import csv
import json
import math
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from lipcore.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@")
_DELIMITERS = ",;\t|"
_TITLE_LINES = 50  # lines that may come before the header
_CHUNK = 1024  # rows held as text at once
_WORDS = {
    **dict.fromkeys(("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"), math.nan),
    **{"--undefined--": math.nan, "true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0},
}
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, '\u2019\xa0\u202f]\d{3})+(\.\d*)?")
_SWAP_MARKS = str.maketrans(",.", ".,")


class Numbers(NamedTuple):
    """Some columns of a table."""

    columns: dict[str, NDArray[np.float64]]
    """NaN for empty cells."""
    lines: NDArray[np.int64]
    """Each row's line in the file, counted from 1."""


def cell(value: object) -> str | float:
    """A number, or text that a spreadsheet does not run as a formula."""
    if isinstance(value, int | float):
        return "" if math.isnan(value) else value
    text = "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def read_numbers(
    path: Path, required: Sequence[str], optional: Sequence[str], whole: Collection[str]
) -> Numbers:
    """Read numeric columns by name, whatever the delimiter, the decimal mark and their order.

    Titles above the header, rows without a digit and other columns are passed over. ``whole``
    names the columns of whole numbers, in which ``1,234`` can only be a thousand and more.
    """
    with path.open("rb") as binary:
        encoding = json.detect_encoding(binary.read(4))
    # Only numbers are read, so notes in another encoding do no harm.
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        header, delimiter, header_line = _header(file, required, path)
        names = [*required, *(name for name in optional if name in header)]
        if twice := [name for name in names if header.count(name) > 1]:
            raise InputError(f"{path}: there are two columns named {twice[0]!r}")
        rows = _rows(file, header, names, delimiter, header_line, path)
        blocks, lines, has_decimal_comma = [np.empty((0, len(names)))], [], None
        while chunk := list(islice(rows, _CHUNK)):
            if has_decimal_comma is None:
                text = "".join("".join(cells) for _, cells in chunk)
                has_decimal_comma = text.count(",") > text.count(".")
            parse = _Parser(path, names, whole, has_decimal_comma=has_decimal_comma)
            blocks.append(np.array([parse(cells, line) for line, cells in chunk]))
            lines += [line for line, _ in chunk]
    return Numbers(dict(zip(names, np.concatenate(blocks).T, strict=True)), np.array(lines, int))


def _header(file: TextIO, required: Sequence[str], path: Path) -> tuple[list[str], str, int]:
    """The names in the first line that has all the required ones, its delimiter, and its number."""
    nearest: list[str] = []
    for number in range(1, _TITLE_LINES + 1):
        line = file.readline(csv.field_size_limit()).replace("\0", "")
        for delimiter in _DELIMITERS:
            names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            present = [name for name in required if name in names]
            if len(present) == len(required):
                return names, delimiter, number
            nearest = max(nearest, present, key=len)
    missing = [name for name in required if name not in nearest]
    more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
    raise InputError(f"{path}: the table lacks the columns {', '.join(missing[:3])}{more}")


def _names(cells: Sequence[str]) -> list[str]:
    return [each.strip().lower().replace(" ", "_") for each in cells]


def _rows(
    file: TextIO, header: list[str], names: list[str], delimiter: str, header_line: int, path: Path
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row's line, and its cells for ``names``."""
    places = [header.index(name) for name in names]
    pick, needed = itemgetter(*places), max(places) + 1
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            line = header_line + reader.line_num
            if not _DIGIT.search("".join(cells)) or cells[0].startswith("# "):
                continue
            if len(cells) < needed or "".join(cells[len(header) :]).strip():
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells, but the header has {len(header)}"
                )
            picked = pick(cells)
            if _names(picked[:2]) != names[:2]:  # a header again, where two files were joined
                yield line, picked
    except csv.Error as error:
        raise InputError(f"{path}, line {header_line + reader.line_num}: {error}") from None


class _Parser:
    """Turns a row's cells into numbers."""

    def __init__(
        self, path: Path, names: Sequence[str], whole: Collection[str], *, has_decimal_comma: bool
    ) -> None:
        self._path, self._names, self._whole = path, names, whole
        self._has_decimal_comma = has_decimal_comma

    def __call__(self, cells: Sequence[str], line: int) -> list[float]:
        if self._has_decimal_comma:
            plain = [each.translate(_SWAP_MARKS) for each in cells]
        else:
            plain = list(cells)
        try:
            return [float(each) if each else math.nan for each in plain]
        except ValueError:
            typed = zip(plain, cells, self._names, strict=True)
            return [self._number(text, shown, name, line) for text, shown, name in typed]

    def _number(self, text: str, shown: str, name: str, line: int) -> float:
        """``text`` has a point for the file's decimal mark, and a comma for the other."""
        text = text.strip().lower().replace("\u2212", "-").removeprefix("'")
        if text in _WORDS:
            return _WORDS[text]
        problem = "is not a number"
        if _GROUPED.fullmatch(text):
            if name in self._whole or "." in text or "," not in text:
                return float(re.sub(r"[^-.\d]", "", text))
            problem = "may have a decimal mark or a thousands mark; write it as the other cells are"
        elif _NUMBER.fullmatch(text := text.replace(",", ".")):
            return float(text)
        raise InputError(f"{self._path}, line {line}, {name}: {shown[:40]!r} {problem}")
