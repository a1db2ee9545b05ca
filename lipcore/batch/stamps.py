"""Tell whether a file still has the content that it had, mostly without reading it."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from lipcore import files

_DIGEST_LETTERS = 24  # 96 bits


class Stamp(NamedTuple):
    """A file's size, modification time and content."""

    size: int
    modified_ns: int
    digest: str

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        """Read a whole file."""
        status = files.existing(path).stat()
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(status.st_size, status.st_mtime_ns, digest[:_DIGEST_LETTERS])

    def renewed(self, path: Path, *, trust_time: bool) -> "Stamp | None":
        """The file's present stamp if it has this content, else ``None``.

        With ``trust_time``, a file of the same size and modification time is not read.
        """
        try:
            status = path.stat()
            if status.st_size != self.size:
                return None
            if trust_time and status.st_mtime_ns == self.modified_ns:
                return self
            present = Stamp.of(path)
        except OSError:
            return None
        return present if present.digest == self.digest else None


def has_content(path: Path) -> bool:
    """Whether anything would be lost if this path were replaced."""
    try:
        return path.is_file() and path.stat().st_size > 0
    except OSError:  # a name too long, or a locked folder: writing there will fail and say so
        return False
