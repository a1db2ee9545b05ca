"""Small tracks whose measures are known."""

import numpy as np

import samples
from lipcore import Face, Track


def of_gaps(gaps, times, ids=None, frames=None):
    """Mouths 80 wide whose apertures are twice ``gaps``; a NaN gap is a frame without lips."""
    lost = np.where(np.isnan(gaps), np.nan, 0).astype(np.float32)
    return Track(
        frames=np.arange(len(gaps)) if frames is None else frames,
        times=np.asarray(times, float),
        track_ids=np.where(np.isnan(gaps), -1, 0) if ids is None else np.array(ids),
        confidence=np.nan_to_num(lost + 0.875),
        outer=samples.ellipse(40, 20) + lost[:, None, None],
        inner=np.array([samples.ellipse(30, gap) for gap in gaps]) + lost[:, None, None],
        face=Face.from_values(
            np.float32([0, -90, 120, 70, 10, -50, 110, -50, 60, 0]) + lost[:, None],
            pose=np.zeros(3, np.float32) + lost[:, None],
        ),
        shape=(80, 120),
    )


def made_track():
    """Six frames at 10 fps: open, shut, shut, lost, open with a second person, open."""
    frames = np.array([0, 1, 2, 3, 4, 4, 5])
    return of_gaps([6, 0, 0, np.nan, 9, 2, 4], 1 + frames / 10, [0, 0, 0, -1, 0, 1, 0], frames)
