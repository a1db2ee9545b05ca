import os
import signal
import sys

import cv2
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

import lipcore
import samples
from lipcore import Lips, kernels
from lipcore.cli import main
from lipcore.export import lips_files

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.register_profile("emulated", settings.get_profile("seeded"), max_examples=4)
settings.load_profile("seeded")


@pytest.fixture(scope="module", params=kernels.instruction_sets())
def every_isa(request):
    """Run a module's tests on each variant of the kernels."""
    before = kernels.instruction_set()
    kernels.use_instruction_set(request.param)
    yield request.param
    kernels.use_instruction_set(before)


@pytest.fixture(scope="session")
def carphone_track():
    return lipcore.track(samples.CARPHONE)


@pytest.fixture
def photo(tmp_path):
    path = tmp_path / "face.png"
    Image.fromarray(samples.face()).save(path)
    return path


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process. Returns its exit status, its output and its
    messages."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lipcore", *map(str, arguments)])
        monkeypatch.setattr(signal, "signal", lambda *_: None)
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code = stop.value.code
        return (1, out, f"{err}{code}\n") if isinstance(code, str) else (code, out, err)

    return run


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """A lab that draws lips 30% taller than the shipped models do."""
    folder, rng = tmp_path_factory.mktemp("labelled"), np.random.default_rng(0)
    lips = lipcore.segment(samples.face())
    center = lips.outer.mean(axis=0)
    outer = (lips.outer - center) * (1, 1.3) + center
    for index in range(20):
        matrix = cv2.getRotationMatrix2D((160, 180), rng.uniform(-5, 5), rng.uniform(0.8, 1))
        pixels = samples.noisy(
            cv2.warpAffine(samples.face(), matrix, (320, 352), borderMode=cv2.BORDER_REPLICATE), rng
        )
        Image.fromarray(pixels).save(folder / f"{index}.jpg")
        moved = Lips(*cv2.transform(np.array([outer, lips.inner]), matrix), lips.shape, 1, None)
        (folder / f"{index}.pts").write_text(lips_files.pts([moved]))
    return folder


@pytest.fixture(autouse=True)
def ordinary_priority():
    """As root, the AV1 encoder makes its caller real-time, which starves a pool on one core."""
    yield
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_FIFO:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
