"""Work for tests of corpus runs. It is a module of its own so that workers can import it."""

import os
import time
from dataclasses import dataclass, field

from lipcore import files
from lipcore.batch.work import Result


@dataclass
class Words:
    """Writes a file for each word of a source. Some words are orders."""

    keywords: dict = field(default_factory=dict)

    def __call__(self, source, outputs, progress):
        rows = []
        for index, word in enumerate(source.read_text().split()):
            path = outputs["output"] / f"{index}.txt"
            with files.replacing(path) as draft:
                draft.write_text(word)
                if word == "die":
                    os._exit(9)
                if word == "fail":
                    raise ValueError("as ordered")
                while word == "wait" and not source.with_suffix(".go").exists():
                    time.sleep(0.01)
            rows.append({"file": path, "word": word})
        return Result(1.0, {"words": len(rows)}, rows)
