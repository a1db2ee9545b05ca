"""Reading the interval tiers of a user's TextGrid."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

from lipcore import files
from lipcore.errors import InputError
from lipcore.export.tiers import Interval, Tiers
from lipcore.files import StrPath

MAX_BYTES = 256 * 2**20

_WAY_OUT = "in Praat, use Save as text file, with UTF-8 in the text writing settings"
# Praat reads the texts, flags and free-standing numbers of a file in order, and passes over all
# else. That makes its long and its short form the same.
_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|!.*|\[[^\]\[\n]*\]|([^\s"=]+)')


def read(path: StrPath) -> Tiers:
    """The interval tiers, by name, of a TextGrid in Praat's long or short text form.

    Point tiers are passed over. A name that comes again gets its tier's number: ``words (3)``.
    """
    if files.existing(path).stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a TextGrid may have {MAX_BYTES // 2**20} MiB at most")
    content = Path(path).read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 or UTF-16 text; {_WAY_OUT}") from None
    if "ooTextFile" not in text[:100] or "chronological" in text[:100]:
        raise InputError(f"{path}: not a TextGrid in Praat's long or short form; {_WAY_OUT}")
    return _tiers(_Values(re.sub(r"\r\n?", "\n", text), path))


class _Values:
    """A Praat file's values, one at a time."""

    def __init__(self, text: str, path: StrPath) -> None:
        self._text, self._path, self._place = text, path, 0
        self._tokens = _TOKEN.finditer(text)

    def __iter__(self) -> Iterator[re.Match[str]]:
        for token in self._tokens:
            if token[1] is not None or (token[2] and token[2][0] in "+-.0123456789"):
                self._place = token.start()
                yield token

    def text(self) -> str:
        token = self._next()
        if token[1] is None:
            raise self.error(f"expected a text in quotes, but found {token[0][:40]}")
        return token[1].replace('""', '"')

    def number(self) -> float:
        token = self._next()
        try:
            if math.isfinite(value := float(token[0].replace(",", "."))):
                return value
        except ValueError:
            pass
        raise self.error(f"expected a number, but found {token[0][:40]}")

    def count(self) -> int:
        value = self.number()
        if value < 0 or not value.is_integer():
            raise self.error(f"expected a count, but found {value}")
        return int(value)

    def error(self, message: str) -> InputError:
        line = self._text.count("\n", 0, self._place) + 1
        return InputError(f"{self._path}, line {line}: {message}")

    def _next(self) -> re.Match[str]:
        for token in self:
            return token
        raise self.error("the TextGrid ends early")


def _tiers(values: _Values) -> Tiers:
    header = values.text(), values.text()
    if header[1] != "TextGrid":
        raise values.error(f"this is a {header[1][:40]}, not a TextGrid")
    values.number(), values.number()
    tiers: Tiers = {}
    for number in range(1, values.count() + 1):
        kind, name = values.text(), values.text()
        values.number(), values.number()
        if kind == "IntervalTier":
            intervals = [_interval(values) for _ in range(values.count())]
            tiers[f"{name} ({number})" if name in tiers else name] = intervals
        elif kind == "TextTier":
            for _ in range(values.count()):
                values.number(), values.text()
        else:
            raise values.error(f"expected a tier, but found {kind[:40]!r}: is a size wrong?")
    if any(values):
        raise values.error("there is more after the last tier: is a size wrong?")
    return tiers


def _interval(values: _Values) -> Interval:
    start, end = values.number(), values.number()
    if end < start:
        raise values.error(f"an interval ends at {end}, before its start at {start}")
    return start, end, values.text()
