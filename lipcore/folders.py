"""The files under a folder or a glob, and an account of what was left out."""

import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lipcore.files import DRAFT_PREFIX, absolute

_ANY_FOLDERS = "**"


@dataclass
class Listing:
    """What a search saw. Links are followed, as by ``find -L``."""

    files: set[Path] = field(default_factory=set)
    hidden: set[Path] = field(default_factory=set)
    """Files and folders whose names start with a dot, such as macOS's ``._talk.mp4``."""
    loops: set[Path] = field(default_factory=set)
    """Links to a folder that they are in."""
    locked: set[Path] = field(default_factory=set)
    """Folders that this user may not read."""

    @classmethod
    def of(cls, path: Path) -> "Listing":
        """A file, or the files under a folder."""
        listing = cls()
        if not path.is_dir():
            listing.files.add(path)
            return listing
        for _, files in listing._walk(path):
            listing.files.update(files)
        return listing

    @classmethod
    def matching(cls, pattern: str) -> "Listing":
        """The files that a glob matches, and those under the folders that it matches."""
        listing = cls()
        # Parents sort first, so a folder that was listed with its parent can be skipped.
        listed: set[Path] = set()
        for match in sorted(set(listing._matches(Path(pattern)))):
            if not match.is_dir():
                listing.files.add(match)
            elif match not in listed and match not in listing.loops | listing.locked:
                for folder, files in listing._walk(match):
                    listed.add(folder)
                    listing.files.update(files)
        return listing

    def _matches(self, pattern: Path) -> Iterator[Path]:
        """As ``glob``, whose own ``**`` goes round and round a loop of links."""
        if _ANY_FOLDERS not in pattern.parts:
            yield from map(absolute, glob.iglob(str(pattern)))  # noqa: PTH207
            return
        split = pattern.parts.index(_ANY_FOLDERS)
        for top in filter(Path.is_dir, self._matches(Path(*pattern.parts[:split]))):
            for folder, _ in self._walk(top):
                yield from self._matches(
                    Path(glob.escape(str(folder)), *pattern.parts[split + 1 :])
                )

    def _walk(self, top: Path) -> Iterator[tuple[Path, list[Path]]]:
        """Each visible folder under ``top``, with its visible files."""
        waiting = [(top, [top.resolve()])]
        while waiting:
            folder, real_folders = waiting.pop()
            files = []
            try:
                entries = os.scandir(folder)
            except PermissionError:
                if folder == top:
                    raise
                self.locked.add(folder)
                continue
            with entries:
                for entry in entries:
                    path = folder / entry.name
                    if entry.name.startswith(DRAFT_PREFIX):
                        continue
                    if entry.name.startswith("."):
                        self.hidden.add(path)
                    elif not (path.is_dir() if entry.is_symlink() else entry.is_dir()):
                        files.append(path)
                    elif any(real.is_relative_to(path.resolve()) for real in real_folders):
                        self.loops.add(path)
                    else:
                        waiting.append((path, [*real_folders, path.resolve()]))
            yield folder, files
