"""Every format that the manual names is read, alone and in a folder."""

import csv
import shutil
from pathlib import Path

import pytest
from PIL import Image

import lipcore
import samples
from lipcore.media import photos, video
from media.recordings import record

PHOTOS = {
    "JPEG": ".jpg .jpeg .jpe .jfif",
    "MPO": ".mpo",
    "PNG": ".png",
    "TIFF": ".tif .tiff",
    "WEBP": ".webp",
    "BMP": ".bmp",
    "GIF": ".gif",
    "PPM": ".ppm .pgm .pbm .pnm",
    "JPEG2000": ".jp2 .j2k .jpx",
    "AVIF": ".avif",
    "HEIF": ".heic .heif .hif",
}
# FFmpeg's container: its suffixes, a codec and that codec's pixels.
VIDEOS = {
    "mp4": (".mp4 .m4v .f4v", "libx264", "yuv420p"),
    "mov": (".mov .qt", "prores", "yuv422p10le"),
    "3gp": (".3gp .3g2", "mpeg4", "yuv420p"),
    "matroska": (".mkv", "ffv1", "yuv420p"),
    "webm": (".webm", "libvpx", "yuv420p"),
    "avi": (".avi .divx", "mpeg4", "yuv420p"),
    "mpeg": (".mpg .mpeg .mpe", "mpeg1video", "yuv420p"),
    "vob": (".vob", "mpeg2video", "yuv420p"),
    "mpegts": (".ts .mts .m2ts .m2t", "libx264", "yuv420p"),
    "flv": (".flv", "flv", "yuv420p"),
    "ogv": (".ogv", "libvpx", "yuv420p"),
    "asf": (".wmv .asf", "wmv2", "yuv420p"),
    "mxf": (".mxf", "mpeg2video", "yuv420p"),
    "dv": (".dv", "dvvideo", "yuv420p"),
    "rm": (".rm .rmvb", "rv20", "yuv420p"),
    "nut": (".nut", "rawvideo", "gray"),
    "ivf": (".ivf", "libvpx", "yuv420p"),
    "yuv4mpegpipe": (".y4m", "rawvideo", "yuv420p"),
    "gif": (".gif", "gif", "rgb8"),
    "apng": (".apng", "apng", "rgb24"),
    "h264": (".h264 .264", "libx264", "yuv420p"),
    "hevc": (".h265 .265 .hevc", "libx265", "yuv420p"),
    "mpeg2video": (".m2v .m1v", "mpeg2video", "yuv420p"),
    "mjpeg": (".mjpeg .mjpg", "mjpeg", "yuvj420p"),
    "obu": (".obu", "libsvtav1", "yuv420p"),
}


def statuses(folder):
    with (folder / "manifest.csv").open(encoding="utf-8-sig") as file:
        return [(row["status"], float(row["found"])) for row in csv.DictReader(file)]


def spread(path, suffixes):
    """Copies of a file under each suffix, in the folder "in" beside it."""
    (path.parent / "in").mkdir(exist_ok=True)
    for suffix in suffixes.split():
        shutil.copy(path, path.parent / "in" / f"{suffix[1:]}{suffix}")


def test_photos(tmp_path, cli):
    image, truth = Image.fromarray(samples.face()), lipcore.segment(samples.face())
    palette = image.quantize(method=Image.Quantize.FASTOCTREE)
    for form, suffixes in PHOTOS.items():
        path = tmp_path / form
        if form == "HEIF":
            shutil.copy(Path(__file__).with_name("face.heic"), path)
        else:
            (palette if form == "GIF" else image).save(
                path, form, **({"speed": 10} if form == "AVIF" else {})
            )
        assert samples.distance(lipcore.segment(path).outer, truth.outer) < 1.5, form
        spread(path, suffixes)
    assert cli("segment", tmp_path / "in", "-o", tmp_path / "out")[0] == 0
    assert statuses(tmp_path / "out") == [("ok", 1)] * len(photos.SUFFIXES)


def test_videos(tmp_path, cli):
    for form, (suffixes, codec, pix_fmt) in VIDEOS.items():
        size = (720, 576) if form == "dv" else (64, 64)
        path = record(
            tmp_path / form, codec, None, seconds=0.24, size=size, pix_fmt=pix_fmt, format=form
        )
        times = [frame.time for frame in video.read(path)]
        assert (len(times), times[-1] - times[0]) == pytest.approx((6, 0.2), abs=1e-3), form
        spread(path, suffixes)
    assert cli("track", tmp_path / "in", "-o", tmp_path / "out")[0] == 0
    assert statuses(tmp_path / "out") == [("ok", 0)] * len(video.SUFFIXES)
