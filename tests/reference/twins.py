"""Slow, plain NumPy twins of the C kernels."""

import numpy as np
from scipy import ndimage, special


def gmm_log_likelihood(features, weights, means, variances):
    offsets = np.asarray(features, float)[..., None, :] - means
    logs = -0.5 * (offsets**2 / variances + np.log(2 * np.pi * variances)).sum(axis=-1)
    return special.logsumexp(logs, b=weights, axis=-1)


def uniforms(seed, count):
    """SplitMix64, as csrc/elementary.h draws it."""
    z = np.uint64(seed) + np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return (((z ^ z >> np.uint64(31)) >> np.uint64(12)) + 0.5) / 2**52


def resample(log_weights, scheme, seed):
    count, weights = len(log_weights), special.softmax(log_weights)
    copies = np.floor(count * weights).astype(int) * (scheme == "residual")
    if scheme in ("systematic", "stratified"):
        offsets = uniforms(seed, 1 if scheme == "systematic" else count)
        points = (np.arange(count) + offsets) / count
    else:
        gaps = np.cumsum(-np.log(uniforms(seed, count - copies.sum() + 1)))
        points = gaps[:-1] / gaps[-1]
    totals = np.cumsum(count * weights - copies)
    drawn = np.searchsorted(totals, points * totals[-1])
    return np.sort(np.r_[np.repeat(np.arange(count), copies), drawn])


def evolve_level_set(phi, speed, stopping, curvature, duration):
    """The textbook scheme on the whole grid, with no band and no re-initialization."""
    steps = int(np.ceil(duration * np.max(stopping) * (4 * np.abs(speed).max() + 8 * curvature)))
    for _ in range(steps):
        p = np.pad(phi, 1, mode="edge")
        west, east = phi - p[1:-1, :-2], p[1:-1, 2:] - phi
        north, south = phi - p[:-2, 1:-1], p[2:, 1:-1] - phi
        x, y = (west + east) / 2, (north + south) / 2
        xy = (p[2:, 2:] - p[2:, :-2] - p[:-2, 2:] + p[:-2, :-2]) / 4
        bend = ((east - west) * y**2 - 2 * x * y * xy + (south - north) * x**2) / (
            x**2 + y**2 + 1e-9
        )
        sign = np.sign(speed)
        upwind = np.hypot(
            np.maximum(sign * west, -sign * east).clip(0),
            np.maximum(sign * north, -sign * south).clip(0),
        )
        phi = phi + duration / steps * stopping * (curvature * bend - speed * upwind)
    return phi


def sample(pixels, warp, width, height, rough=False):
    matrix = np.reshape(warp, (2, 3))
    area = abs(np.linalg.det(matrix[:, :2]))
    taps = [0], [2 + 2j, -2 - 2j], (-1 - 3j) * 1j ** np.arange(4)
    eighths = taps[np.searchsorted([8] if rough else [2, 10], area)]
    places = (
        np.arange(width) + 1j * np.arange(height)[:, None] + np.reshape(eighths, (-1, 1, 1)) / 8
    )
    x, y = np.tensordot(matrix, [places.real, places.imag, np.ones(places.shape)], 1)
    if rough and area > 2:
        x, y = (
            np.floor(a).clip(0, n - 2) + 0.5
            for a, n in zip((x, y), pixels.shape[1::-1], strict=True)
        )
    return bilinear(pixels, x, y).mean(axis=0)


def bilinear(pixels, x, y):
    planes = np.moveaxis(np.broadcast_to(np.atleast_3d(pixels), (*pixels.shape[:2], 3)), -1, 0)
    return np.stack(
        [ndimage.map_coordinates(p, [y, x], float, order=1, mode="nearest") for p in planes], -1
    )


def by_arc(lips):
    """(2, 32, 2) values as (17, 4, 2)."""
    upper, lower = np.arange(17), -np.arange(17)
    return np.stack([lips[0, upper], lips[1, upper], lips[1, lower], lips[0, lower]], axis=1)


def normals(contours):
    along = np.roll(contours, -1, axis=-2) - np.roll(contours, 1, axis=-2)
    outward = along[..., ::-1] * (1, -1)
    outward[..., [0, 16], :] = contours[..., [0, 16], :] - contours[..., [16, 0], :]
    return outward / np.linalg.norm(outward, axis=-1, keepdims=True)


def lip_normals(lips):
    return normals(0.7 * lips + 0.3 * lips[0])


def ribbon(pixels, lips, step=1):
    steps = (np.arange(12)[:, None] - 5.5) * step
    lines = by_arc(lips)[:, :, None] + by_arc(lip_normals(lips))[:, :, None] * steps
    rows = np.arange(33)
    places = ((lines[rows // 2] + lines[(rows + 1) // 2]) / 2).reshape(33, 48, 2)
    return bilinear(pixels, places[..., 0], places[..., 1])


def shifted(lips, shifts):
    """``shifts`` is (17, 4, 2): along the normal and along the contour."""
    moves = (by_arc(lip_normals(lips)) @ (1, 1j)) * (shifts @ (1, 1j))
    moves[[0, 16]] = (moves[[0, 16]] + moves[[0, 16], ::-1]) / 2
    loops = np.r_[moves[:, :2], moves[15:0:-1, :1:-1]].T
    return lips + np.stack([loops.real, loops.imag], axis=-1)


def standardize(window):
    centered = window - window.mean(axis=(0, 1))
    return centered / (centered.std() + 4)


def in_bytes(values):
    """Rounded to 255 levels, of which 0 is one."""
    unit = (max(values.max(), 0) - min(values.min(), 0)) / 254 + 1e-20
    return np.floor(values / unit + 0.5) * unit


def network(window, layers, stored=np.asarray):
    """``stored`` is what becomes of a map before it is multiplied."""
    maps = [window]
    for weights, bias, source, skip, stride_y, stride_x, pad_y, pad_x, rectify in layers:
        padded = np.pad(stored(maps[source]), ((pad_y, pad_y), (pad_x, pad_x), (0, 0)))
        views = np.lib.stride_tricks.sliding_window_view(padded, weights.shape[1:])[
            ::stride_y, ::stride_x, 0
        ]
        result = np.tensordot(views, weights, ((2, 3, 4), (1, 2, 3))) + bias
        if skip >= 0:
            added = (
                maps[skip]
                if maps[skip].shape == result.shape
                else maps[skip].repeat(2, 0).repeat(2, 1)
            )
            result = result + added[: len(result), : result.shape[1]]
        maps.append(np.maximum(result, 0) if rectify else result)
    return maps[-1]


def fill(polygon, width, height, fine=32):
    """The mean winding number over a fine grid in each pixel."""
    y, x = (np.mgrid[: height * fine, : width * fine] + 0.5) / fine - 0.5
    winding = np.zeros_like(x)
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
        if y0 != y1:
            crosses = ((y0 <= y) != (y1 <= y)) & (x > x0 + (y - y0) * (x1 - x0) / (y1 - y0))
            winding += crosses * np.sign(y0 - y1)
    return winding.reshape(height, fine, width, fine).mean(axis=(1, 3))


def stages_passed(gray, taps, stumps, stage_ends, stage_floors):
    """For the window at each place, how many stages it comes through."""
    windows = np.lib.stride_tricks.sliding_window_view(gray.astype(float), (20, 20))
    sums = np.pad(windows.cumsum(axis=2).cumsum(axis=3), ((0, 0), (0, 0), (1, 0), (1, 0)))
    features = (sums[:, :, taps[..., 1], taps[..., 0]] * taps[..., 2]).sum(axis=-1)
    features /= windows.std(axis=(2, 3))[..., None] + 2
    votes = np.where(features < stumps[:, 0], stumps[:, 1], stumps[:, 2]).cumsum(axis=-1)
    return (votes[..., stage_ends - 1] >= stage_floors).cumprod(axis=-1).sum(axis=-1)


def join_arcs(lips, shut, parted):
    outer, inner = lips.astype(float).view(complex)[..., 0]
    upper, lower = np.arange(1, 16), np.arange(31, 16, -1)
    gaps = ((inner[lower] - inner[upper]) / (outer[16] - outer[0])).imag
    if parted and not shut and gaps[7] < 0.008:
        lacking = (0.008 * (1 - (upper / 8 - 1) ** 2) - gaps).clip(0)
        inner[upper] -= 0.5j * lacking * (outer[16] - outer[0])
        inner[lower] += 0.5j * lacking * (outer[16] - outer[0])
        gaps += lacking
    aperture = gaps[7] if gaps[7] > 1e-3 and not shut else 0
    joined = (gaps < 0) | (aperture == 0)
    inner[upper[joined]] = inner[lower[joined]] = ((inner[upper] + inner[lower]) / 2)[joined]
    return np.c_[inner.real, inner.imag], aperture
