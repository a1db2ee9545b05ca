"""The kernels beside scikit-learn, SimpleITK and ``particles``. Run under ``taskset -c 0``."""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from skimage import data as scenery

import harness
from lipcore import kernels, models
from lipcore.files import Arrays
from lipcore.media import pictures
from lipcore.models import lip_layout as layout
from lipcore.models import networks

RNG = np.random.default_rng(0)


def _row(name: str, ours: float, theirs: float) -> tuple[object, ...]:
    return name, f"{ours:.4f}", f"{theirs:.4f}", f"{theirs / ours:.1f}x"


X86_FLAGS = {
    "avx2": "-mavx2",
    "avxvnni": "-mavx2 -mavxvnni",
    "avx512": "-mavx512f -mavx512bw -mavx512vnni",
}


def gmm(data: Path) -> None:
    """Milliseconds for 160 x 100 x 3 features and 5 components."""
    from sklearn.mixture import GaussianMixture

    harness.require_cores(1)
    features = RNG.random((100, 160, 3))
    peer = GaussianMixture(5, covariance_type="diag", random_state=0).fit(features[0])
    times = harness.processor_milliseconds(
        lambda: kernels.gmm_log_likelihood(features, peer.weights_, peer.means_, peer.covariances_),
        lambda: peer.score_samples(features.reshape(-1, 3)),
        rounds=101,
    )
    harness.table(("", "lipcore", "scikit-learn", "ratio"), [_row("GMM field", *times)])


def _overlap(one: np.ndarray, other: np.ndarray) -> float:
    return (one & other).sum() / (one | other).sum()


def level_set(data: Path) -> None:
    """Milliseconds to grow a circle onto an ellipse. Both stop at 99% overlap with the end."""
    import SimpleITK as itk

    harness.require_cores(1)
    rows = []
    for height, width in ((100, 160), (2000, 2000)):
        y, x = np.mgrid[:height, :width].astype(np.float32) - np.float32(
            [[[height / 2 + 0.3]], [[width / 2 + 0.2]]]
        )
        start, speed = np.hypot(x, y) - 15, np.clip((1 - np.hypot(x / 55, y / 30)) * 10, -1, 1)
        ours = kernels.evolve_level_set(start, speed, curvature=0.5) < 0
        images = itk.GetImageFromArray(start), itk.GetImageFromArray(speed)
        peer = (
            itk.ThresholdSegmentationLevelSetImageFilter()
        )  # its speed is the distance into the thresholds
        (
            peer.SetLowerThreshold(0),
            peer.SetUpperThreshold(4),
            peer.SetCurvatureScaling(0.5),
            peer.SetMaximumRMSError(0),
        )
        for steps in range(50, 500, 10):
            peer.SetNumberOfIterations(steps)
            theirs = itk.GetArrayFromImage(peer.Execute(*images)) < 0
            if _overlap(ours, theirs) > 0.99:
                break
        flow = partial(kernels.evolve_level_set, start, speed, curvature=0.5)
        duration = next(t for t in range(20, 200) if _overlap(flow(duration=t) < 0, ours) > 0.99)
        times = harness.processor_milliseconds(
            partial(flow, duration=duration),
            lambda peer=peer, images=images: peer.Execute(*images),
            flow,
            rounds=11,
        )
        rows.append((*_row(f"{width} x {height}", *times[:2]), steps, times[2]))
    harness.table(
        ("grid", "lipcore", "SimpleITK", "ratio", "its steps", "lipcore, until it rests"), rows
    )


def resampling(data: Path) -> None:
    """Milliseconds from log weights to systematic indices."""
    from particles import resampling as peer

    harness.require_cores(1)
    rows = []
    for count in (1000, 100_000):
        weights = RNG.normal(0, 2, (20, count))
        times = harness.processor_milliseconds(
            lambda weights=weights: [kernels.resample(each, seed=0) for each in weights],
            lambda weights=weights: [
                peer.systematic(peer.exp_and_normalise(each)) for each in weights
            ],
            rounds=21,
        )
        rows.append(_row(f"{count:,} particles", times[0] / 20, times[1] / 20))
    harness.table(("", "lipcore", "particles", "ratio"), rows)


def _multiply_adds(arrays: Arrays) -> int:
    """In one pass of the lip network."""
    sizes, total = [np.array((layout.HEIGHT, layout.WIDTH))], 0
    for index, (source, _, *steps, _) in enumerate(arrays["wiring"].tolist()):
        weights, stride, pad = arrays[f"weights{index}"], steps[:2], np.array(steps[2:])
        sizes.append((sizes[source] + 2 * pad - weights.shape[1:3]) // stride + 1)
        total += weights.size * int(sizes[-1].prod())
    return total


def _peak(variant: str) -> int:
    """The processor's limit for a variant's instructions, in billions a second: see peak.c."""
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as folder:
        program, flags = Path(folder, "peak"), X86_FLAGS[variant].split()
        subprocess.run(
            ["cc", "-O2", *flags, "-I", here.parent / "csrc", here / "peak.c", "-o", program],
            check=True,
        )
        return int(subprocess.check_output(program))


def _mouth() -> kernels.Picture:
    """A picture whose first pixels are a window on a mouth."""
    return pictures.from_array(scenery.astronaut()[121:220, 192:291])


def network(data: Path) -> None:
    """One pass of the lip network with each variant, beside the processor's limit."""
    harness.require_cores(1)
    arrays = models.part(models.read("network"), "lips")
    picture = _mouth()
    window = pictures.IDENTITY, layout.WIDTH, layout.HEIGHT
    lips, work, rows = networks.network(arrays, standardize=True), _multiply_adds(arrays), []
    for name in reversed(kernels.instruction_sets()):
        kernels.use_instruction_set(name)
        whole, cutting = harness.processor_milliseconds(
            partial(lips.run, picture, *window), partial(picture.sample, *window), rounds=499
        )
        rate, limit = work / (whole - cutting) / 1e6, ("", "")
        if name in X86_FLAGS:
            peak = _peak(name)
            limit = str(peak), f"{rate / peak:.0%}"
        rows.append((name, whole, cutting, f"{rate:.0f}", *limit))
    print(f"{work:,} multiply-adds a pass. Rates are in billions a second.\n")
    harness.table(("variant", "pass, ms", "of which cutting", "rate", "limit", "share"), rows)


def _as_onnx(arrays: Arrays) -> bytes:
    """The lip network in float32."""
    from onnx import TensorProto, helper, numpy_helper

    nodes, tensors = [], []
    for index, (source, skip, *steps, rectify) in enumerate(arrays["wiring"].tolist()):
        weights, bias = arrays[f"weights{index}"].transpose(0, 3, 1, 2), arrays[f"bias{index}"]
        for name, values in ((f"w{index}", weights), (f"b{index}", bias)):
            tensors.append(numpy_helper.from_array(values.astype(np.float32), name))
        inputs = [f"map{source}", f"w{index}", f"b{index}"]
        shape = {"kernel_shape": weights.shape[2:], "strides": steps[:2], "pads": steps[2:] * 2}
        nodes.append(helper.make_node("Conv", inputs, [last := f"conv{index}"], **shape))
        if skip >= 0:
            nodes.append(helper.make_node("Add", [last, f"map{skip}"], [last := f"sum{index}"]))
        nodes.append(
            helper.make_node("Relu" if rectify else "Identity", [last], [f"map{index + 1}"])
        )
    ends = {
        "map0": (1, 3, layout.HEIGHT, layout.WIDTH),
        f"map{index + 1}": (1, len(bias), 1, 1),
    }
    start, end = ([helper.make_tensor_value_info(n, TensorProto.FLOAT, s)] for n, s in ends.items())
    graph = helper.make_graph(nodes, "lips", start, end, tensors)
    opsets = [helper.make_opsetid("", 13)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


def runtimes(data: Path) -> None:
    """The same pass elsewhere. Only lipcore's time includes cutting the window."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    harness.require_cores(1)
    arrays = models.part(models.read("network"), "lips")
    picture = _mouth()
    window = pictures.IDENTITY, layout.WIDTH, layout.HEIGHT
    pixels = picture.sample(*window, standardize=True).transpose(2, 0, 1)[None].copy()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(_as_onnx(arrays), options)
    dnn = cv2.dnn.readNetFromONNX(np.frombuffer(_as_onnx(arrays), np.uint8))
    calls = {
        "lipcore": partial(networks.network(arrays, standardize=True).run, picture, *window),
        "ONNX Runtime": lambda: session.run(None, {"map0": pixels})[0],
        "cv2.dnn": lambda: dnn.setInput(pixels) or dnn.forward(),
    }
    ours = calls["lipcore"]().ravel()[: layout.COORDINATES]
    harness.table(
        ("runtime", "ms", "largest difference, in mouth sizes"),
        (
            (
                name,
                *harness.processor_milliseconds(call, rounds=999),
                f"{np.abs(call().ravel()[: layout.COORDINATES] - ours).max():.5f}",
            )
            for name, call in calls.items()
        ),
    )


if __name__ == "__main__":
    harness.main(gmm, level_set, resampling, network, runtimes)
