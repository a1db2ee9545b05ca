"""The public face of tracking: a live ``Tracker``, and ``track`` for files."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lipcore import methods
from lipcore.errors import BrokenVideoError
from lipcore.files import StrPath
from lipcore.media import frames, photos, pictures
from lipcore.media.pictures import Channels
from lipcore.methods import VideoMethod
from lipcore.results.lips import Lips
from lipcore.results.tracks import Track
from lipcore.settings import Settings
from lipcore.tracking.engine import Engine
from lipcore.tracking.recorder import Recorder
from lipcore.tracking.stream import follow
from lipcore.windows import box_window

if TYPE_CHECKING:
    from av import VideoFrame


class Tracker:
    """Follows lips through the frames of one stream. Use one for each stream and thread.

    An id is one person in one shot. A tracker can be pickled, and its copy goes on alike.

    Parameters
    ----------
    method : {"network", "dbn"}
        See docs/methods.md.
    channels : {"rgb", "bgr"}
        The order of the channels in arrays. OpenCV's are "bgr".
    max_faces : int
        How many people to follow, the most prominent first.
    fps : float
        The rate of frames that come without a time.
    box : (x0, y0, x1, y1), optional
        Where the mouth is at first, so that no face is needed.
    model : path, optional
        A file from ``lipcore train``.
    settings : NetworkSettings or DbnSettings, optional
        The method's settings.
    seed : int
        The same frames and seed give the same results.

    See Also
    --------
    track : The same for a whole file.

    Examples
    --------
    >>> import av
    >>> tracker = lipcore.Tracker(max_faces=2)
    >>> with av.open("talk.mp4") as container:
    ...     found = [tracker.update(frame) for frame in container.decode(video=0)]
    >>> [lips.track_id for lips in found[-1]], tracker.cuts
    ([0], [])
    """

    def __init__(
        self,
        *,
        method: VideoMethod = "network",
        channels: Channels = "rgb",
        max_faces: int = 1,
        fps: float = 25,
        box: Sequence[float] | None = None,
        model: StrPath | None = None,
        settings: Settings | None = None,
        seed: int = 0,
    ) -> None:
        pictures.check_channels(channels)
        if max_faces < 1:
            raise ValueError(f"max_faces must be at least 1, not {max_faces}")
        if not 0 < fps < math.inf:
            raise ValueError(f"fps must be positive, not {fps}")
        hint, rng = None if box is None else box_window(box), np.random.default_rng(seed)
        finder = methods.finder(method, model, settings, hint, rng)
        self.engine = Engine(finder, max_faces)
        self._channels, self._interval = channels, 1 / fps
        self._rotation: int | None = None
        self._turn = pictures.UPRIGHT

    def update(
        self, frame: "NDArray[Any] | VideoFrame | photos.Photo", *, time: float | None = None
    ) -> list[Lips]:
        """Go on to the next frame.

        Parameters
        ----------
        frame : array, PIL image or av.VideoFrame
            A PyAV frame is the quickest, because nothing is converted.
        time : float, optional
            In seconds. It must not go back. Without it a PyAV frame's own time is used, or else
            a step of ``1 / fps``.

        Returns
        -------
        list of Lips
            In the order of their ids; empty when there are none.

        Examples
        --------
        >>> lipcore.Tracker().update(np.zeros((240, 320, 3), np.uint8), time=0.0)
        []
        """
        last = self.engine.time
        if time is not None and not (-math.inf if last is None else last) <= time < math.inf:
            raise ValueError(f"time must be finite and must not go back: {time} follows {last}")
        if hasattr(frame, "planes"):
            decoded: Any = frame
            if decoded.rotation != self._rotation:
                self._rotation, self._turn = decoded.rotation, frames.turn_of(decoded)
            picture = frames.from_frame(decoded, self._turn)
            if time is None and decoded.time is not None and (last is None or decoded.time > last):
                time = decoded.time
        else:
            picture = photos.picture_of(frame, self._channels)
        if time is None:
            time = 0.0 if last is None else last + self._interval
        return self.engine.step(picture, float(time))

    @property
    def cuts(self) -> list[float]:
        """The times of the first frames of new shots, so far.

        ``update`` sees no later frames, so it tells jump cuts, and cuts between pictures that are
        much alike, four frames late. It ends the ids then.
        """
        return self.engine.cuts


def track(
    video: StrPath,
    *,
    smooth: bool = False,
    areas: bool = False,
    progress: Callable[[float], object] | None = None,
    method: VideoMethod = "network",
    channels: Channels = "rgb",
    max_faces: int = 1,
    fps: float = 25,
    box: Sequence[float] | None = None,
    model: StrPath | None = None,
    settings: Settings | None = None,
    seed: int = 0,
) -> Track:
    """Track the lips through a video.

    Parameters
    ----------
    video : path
        A file, or a folder of numbered frames.
    smooth : bool
        Let the next eight frames revise each frame. It steadies lips at rest, and keeps the size
        and the timing of movements.
    areas : bool
        Also measure ``teeth_area`` and ``tongue_area``, which runs the part network in each frame.
    progress : callable, optional
        Is called with the share that is done.
    method, channels, max_faces, fps, box, model, settings, seed
        As for ``Tracker``. ``fps`` spaces the frames of a folder.

    Returns
    -------
    Track
        A row for each frame and face, and the times of the cuts.

    Raises
    ------
    BrokenVideoError
        If the file is damaged. Its ``partial`` is the track of the frames that could be read.

    Examples
    --------
    >>> track = lipcore.track("talk.mp4", smooth=True)
    >>> track.outer.shape, track.ids, track.cuts.tolist()
    ((15, 32, 2), [0], [])
    """
    from lipcore.media.video import read  # PyAV takes as long to import as all the rest

    tracker = Tracker(
        method=method,
        channels=channels,
        max_faces=max_faces,
        fps=fps,
        box=box,
        model=model,
        settings=settings,
        seed=seed,
    )
    recorder = Recorder(areas=areas)
    try:
        for tracked in follow(read(video, fps), tracker, smooth=smooth):
            recorder.add(tracked)
            if progress:
                progress(tracked.frame.done)
    except BrokenVideoError as error:
        error.partial = recorder.finish(complete=False)
        raise
    return recorder.finish(complete=True)
