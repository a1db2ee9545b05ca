"""lipcore inside other programs."""

import gc
import multiprocessing
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import pytest

import lipcore
import samples


def test_the_first_result_is_quiet_and_light(photo):
    code = f"""
import os, sys, cv2
from PIL import Image
settings = lambda: (dict(os.environ), cv2.getNumThreads(), Image.MAX_IMAGE_PIXELS)
before = settings()
import lipcore
for method in ("network", "color", "fused"):
    assert lipcore.segment({str(photo)!r}, method=method).mask().any()
assert lipcore.Tracker(method="dbn").update({str(photo)!r})
assert not {{"torch", "sklearn", "scipy", "av", "matplotlib"}} & set(sys.modules)
assert settings() == before
"""
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_importing_the_source_folder_names_the_cure():
    code = """
import sys
sys.meta_path[:] = [f for f in sys.meta_path if "Mesonpy" not in type(f).__name__]
import lipcore
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert "python -P" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("method", ["network", "dbn"])
def test_threads_share_a_model(method):
    def follow(_):
        tracker = lipcore.Tracker(method=method)
        return [
            lips.outer for frame in samples.carphone_frames()[:40] for lips in tracker.update(frame)
        ]

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(follow, range(4))), [follow(0)] * 4)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_worker_processes(start, carphone_track):
    expected = lipcore.segment(samples.face(), method="fused")
    with multiprocessing.get_context(start).Pool(1) as pool:
        lips = pool.apply_async(lipcore.segment, (samples.face(),), {"method": "fused"}).get(60)
        track = pool.apply_async(lipcore.track, (samples.CARPHONE,)).get(60)
    np.testing.assert_array_equal(lips.alpha(), expected.alpha())
    np.testing.assert_array_equal(track.outer, carphone_track.outer)


def test_a_tracker_holds_on_to_nothing():
    tracker = lipcore.Tracker(max_faces=2)
    frames = [
        av.VideoFrame.from_ndarray(rgb, "rgb24").reformat(format="yuv420p")
        for rgb in samples.carphone_frames()
    ]
    frames += [np.zeros((144, 176), np.uint8)] * 60  # long enough to be forgotten

    def grown_after(rounds):
        for frame in frames * rounds:
            tracker.update(frame)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early, late = grown_after(2), grown_after(10)
    finally:
        tracemalloc.stop()
    assert late - early < 10_000
