"""Count the arm64 instructions that the kernels run for a tracked frame, under QEMU.

    python instructions.py ROOT PACKAGES

ROOT holds Debian's arm64 Python, and PACKAGES the arm64 wheel with its ``demo`` extra, installed
with ``--target``. Emulated time says nothing, but these counts do. Python's own are left out.
"""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

FRAMES = 8  # with one look at the face

# Both runs start like this, so the module lies at the same address in both.
LOAD = """
import ctypes, sys
ctypes.CDLL(sys.argv[1])
"""
WHERE = """
print(next(line.split()[0] for line in open("/proc/self/maps") if "_native" in line and "x" in line.split()[1]))
"""  # noqa: E501
TRACK = f"""
import lipcore, skimage.data
photo, tracker = skimage.data.astronaut(), lipcore.Tracker()
tracker.update(photo[:256, 100:356])
for name in lipcore.kernels.instruction_sets():
    lipcore.kernels.use_instruction_set(name)
    print("\\nVariant", name, file=sys.stderr, flush=True)
    for step in range({FRAMES}):
        assert tracker.update(photo[:256, 100 + step % 2 : 356 + step % 2])
"""


def main(root: Path, packages: Path) -> None:
    """Add up QEMU's log: it lists each block of code once, and then each time that it runs."""
    module = packages / "lipcore/kernels/_native.abi3.so"
    environment = os.environ | {"PYTHONHOME": str(root / "usr"), "PYTHONPATH": str(packages)}

    def command(code: str, *options: str) -> list[object]:
        emulator = ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", root, *options]
        return [*emulator, root / "usr/bin/python3", "-SP", "-c", LOAD + code, module]

    start, end = subprocess.check_output(command(WHERE), env=environment, text=True).split("-")
    logging = "-d", "in_asm,exec,nochain", "-dfilter", f"0x{start}..0x{end.strip()}"
    lengths, totals, block, variant = {}, Counter(), None, None
    with subprocess.Popen(
        command(TRACK, *logging), env=environment, stderr=subprocess.PIPE, text=True
    ) as emulator:
        for line in emulator.stderr:
            if line.startswith("Trace"):
                totals[variant] += lengths[int(line.split("/")[1], 16)]
            elif line.startswith("IN:"):
                block = None
            elif line.startswith("0x"):
                if block is None:
                    block = int(line.split(":")[0], 16)
                    lengths[block] = 0
                lengths[block] += 1
            elif line.startswith("Variant"):
                variant = line.split()[1]
    if emulator.returncode or len(totals) < 2:
        raise SystemExit("the emulated run failed")
    for name in filter(None, totals):
        print(f"{name}: {totals[name] / FRAMES:,.0f} instructions a frame")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
