"""Plain NumPy twins of the tracker's kernels."""

import numpy as np
from scipy import ndimage, special

from reference.twins import uniforms


def switching(walk, shift, observed, seed, particles):
    """The particles and log weights before any resampling, the mean, and the backward gain."""
    variance, regime, means = particles[:, :1].astype(float), particles[:, 1:2], particles[:, 2:]
    innovation = observed - (means + shift).astype(float)
    predicted = variance + walk["steps"]
    spread = predicted + walk["noise"]
    miss = (innovation**2).mean(axis=1, keepdims=True)
    prior = walk["switching"] / 4 + (1 - walk["switching"]) * (regime == np.arange(4))
    logs = np.log(prior) - walk["freedom"] / 2 * (np.log(spread) + miss / spread)
    shares, gains = special.softmax(logs, axis=1), predicted / spread
    chosen = (shares.cumsum(axis=1)[:, :-1] <= uniforms(seed, len(means))[:, None]).sum(axis=1)
    gain = np.take_along_axis(gains, chosen[:, None], axis=1)
    log_weights = special.logsumexp(logs, axis=1)
    weights = special.softmax(log_weights)
    mean = weights @ (observed - (1 - (shares * gains).sum(axis=1, keepdims=True)) * innovation)
    moved = np.c_[gain * walk["noise"], chosen, observed - (1 - gain) * innovation]
    return moved, log_weights, mean, weights @ (shares * variance / predicted).sum(axis=1)


def flow(before, now, back, weights, points):
    """Each point's movement across and down."""
    height, width = now.shape
    y, x = np.mgrid[:height, :width]
    if back is not None:
        u, v = np.tensordot(back.reshape(2, 3), [x, y, np.ones_like(x)], 1)
        inside = (u >= 0) & (u <= width - 1) & (v >= 0) & (v <= height - 1)
        before = np.where(inside, ndimage.map_coordinates(before, [v, u], order=1), now)

    def filtered(values, across, down):
        """Rows run on into each other, as they lie in memory."""
        rows = ndimage.correlate1d(values.astype(float), down, axis=0)
        rows[[0, -1]] = 0
        return ndimage.correlate1d(rows.ravel(), across).reshape(rows.shape)

    smooth, steep, mean = np.array([1, 4, 1]) / 6, [-0.5, 0, 0.5], (before + now) / 2
    gx, gy = filtered(mean, steep, smooth), filtered(mean, smooth, steep)
    change, gray = filtered(now - before, smooth, smooth), filtered(mean, [1], smooth)
    flat = (4 + gx**2 + gy**2) ** -2 * ((y % 2 == 1) & (y < height - 1))
    usual_gray, usual_change = (np.average(each, weights=flat) for each in (gray, change))
    spread = np.cov(gray.ravel(), change.ravel(), aweights=flat.ravel(), ddof=0)
    gain = (spread[0, 1] + 100 * usual_change / (usual_gray + 1)) / (spread[0, 0] + 100)
    change -= usual_change + gain * (gray - usual_gray)

    counted = (x >= 2) & (x < width - 2) & (y >= 2) & (y < height - 2)
    counted &= (y // 2 >= points["first_row"]) & (y // 2 < points["end_row"])
    weight, side = weights[:, y // 2, x // 4]
    moves = []
    for px, py, facing in zip(points["x"], points["y"], points["side"], strict=True):
        dx = (x // 4 * 4 + 1.5 - px) / points["reach_x"]
        dy = (y // 2 * 2 + 0.5 - py) / points["reach_y"]
        near = (
            counted * weight * (1 + facing * side).clip(0, 1) / (1 + dx**2 + dy**2) ** 3
        ).ravel()
        terms = np.reshape([gx, gy, gx * dx, gx * dy, gy * dx, gy * dy], (6, -1))
        normal = (terms * near) @ terms.T
        ridge = np.array([1e-4] * 2 + [5e-3] * 4) * np.trace(normal[:2, :2]) + 1e-2
        moves.append(np.linalg.solve(normal + np.diag(ridge), -(terms * near) @ change.ravel())[:2])
    return np.array(moves)


def edges(gray):
    falling, rising = gray[1:, 1:] - gray[:-1, :-1], gray[:-1, 1:] - gray[1:, :-1]
    gradient = falling + rising + 1j * (falling - rising)
    return gradient / np.hypot(abs(gradient), 2 + 0.3 * abs(gradient).sum() / gray.size)


def unlikeness(one, other, reach):
    def part(values, dx, dy):
        return values[max(dy, 0) : 31 + min(dy, 0), max(dx, 0) : 31 + min(dx, 0)]

    shifts = range(-reach, reach + 1)
    pairs = [(part(edges(one), -x, -y), part(edges(other), x, y)) for x in shifts for y in shifts]
    return min((abs(a - b) ** 2).sum() / ((abs(a) ** 2 + abs(b) ** 2).sum() + 1) for a, b in pairs)


def jump_signs(grays, at, scale):
    steps = np.diff(grays, axis=0)
    changes, step, contrast = abs(steps), scale * steps[at], grays[at].std() + 5
    nearby = changes[[i for i in range(len(steps)) if 0 < abs(i - at) <= 4]]
    counted, size, totals = abs(step) - contrast / 100, abs(step).mean(), changes.mean(axis=(1, 2))
    sudden, margin = counted > 2 * nearby.max(axis=0), step.shape[1] // 4
    across = abs(grays[max(at - 2, 0)] - grays[min(at + 3, len(steps))]).mean()
    pairs = [totals[i : i + 2] for i in range(len(totals) - 1) if at not in (i, i + 1)]
    return {
        "contrast": contrast,
        "size": size,
        "peak": np.sqrt((step**2).mean()) / size,
        "balance": 1 - abs(step.mean()) / size,
        "stride": min(size / across, 1),
        "sudden": sudden.mean(),
        "abrupt": (counted > 3 * changes[at - 1 : at + 2 : 2].max(axis=0)).mean(),
        "unusual": (counted > 4 * nearby.mean(axis=0)).mean(),
        "upper": sudden[: int(np.ceil(0.42 * len(step))), margin:-margin].mean(),
        "depth": abs(step)[sudden].mean(),
        "largest": np.delete(totals, at).max(),
        "stutter": max((max(pair) / (min(pair) + 0.03) for pair in pairs), default=0),
    }
