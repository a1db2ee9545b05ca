"""A photo as people save it gives the result of a clean one."""

import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import lipcore
import samples
from samples import distance

T = Image.Transpose
STORED_AS = {
    1: None,
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def assert_clean(photo, gray=False, tolerance=0.5):
    clean = cv2.cvtColor(samples.face(), cv2.COLOR_RGB2GRAY) if gray else samples.face()
    lips = lipcore.segment(photo)
    assert lips.shape == clean.shape[:2]
    assert distance(lips.outer, lipcore.segment(clean).outer) < tolerance


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_orientations(tmp_path, orientation, suffix):
    image, exif = Image.fromarray(samples.face()), Image.Exif()
    exif[0x0112] = orientation
    stored = image if orientation == 1 else image.transpose(STORED_AS[orientation])
    stored.save(
        path := tmp_path / f"a.{suffix}", exif=exif, **({} if suffix == "tiff" else {"quality": 95})
    )
    assert_clean(path)
    with Image.open(path) as opened:
        assert_clean(opened)


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        ("RGB", "JPEG", {"progressive": True, "quality": 95}),
        ("CMYK", "JPEG", {"quality": 95}),
        ("RGBA", "PNG", {}),
        ("P", "PNG", {}),
        ("L", "PNG", {}),
        ("LA", "PNG", {}),
        ("RGB", "TIFF", {"compression": "tiff_lzw"}),
        ("RGB", "BMP", {}),
    ],
)
def test_modes_under_a_misleading_name(tmp_path, mode, format, options):
    path = tmp_path / "José ñ 口 1.JPG"
    Image.fromarray(samples.face()).convert(mode, palette=Image.Palette.ADAPTIVE).save(
        path, format, **options
    )
    assert_clean(str(path), gray=mode.startswith("L"), tolerance=1 if mode == "P" else 0.5)


@pytest.mark.parametrize("gain", [257, 4], ids=["16 bits", "10 bits"])
@pytest.mark.parametrize(
    ("suffix", "colors"),
    [(suffix, colors) for suffix in (".png", ".tiff", ".pnm") for colors in ("GRAY", "BGR")]
    + [(".png", "BGRA")],
)
def test_16_bit_files(tmp_path, colors, suffix, gain):
    pixels = cv2.cvtColor(samples.face(), getattr(cv2, f"COLOR_RGB2{colors}"))
    (path := tmp_path / f"a{suffix}").write_bytes(
        cv2.imencode(suffix, pixels.astype(np.uint16) * gain)[1]
    )
    assert_clean(path, gray=colors == "GRAY", tolerance=1e-3)


def test_heic_as_a_phone_turns_it():
    """The sample is samples.face(), stored on its side with the rotation in its metadata."""
    assert_clean(Path(__file__).with_name("face.heic"))


def test_what_is_transparent_is_not_seen(tmp_path):
    Image.fromarray(np.dstack([samples.face(), np.zeros((352, 320), np.uint8)])).save(
        tmp_path / "a.png"
    )
    assert lipcore.segment(tmp_path / "a.png") is None


@pytest.mark.parametrize(
    "change",
    [
        lambda a: np.dstack([a, a[..., 0]]),
        lambda a: a.astype(np.uint16) * 257,
        lambda a: a.astype(np.uint16) * 16,
        lambda a: a.astype(">u2") << 8,
        lambda a: a.astype(np.int64),
        lambda a: a / 255,
        lambda a: (a / 255).astype(np.float16),
        np.asfortranarray,
        lambda a: a.repeat(2, axis=1)[:, ::2],
        lambda a: a[::-1].copy()[::-1],
        lambda a: a[..., ::-1].copy()[..., ::-1],
        lambda a: np.pad(a, ((3, 3), (5, 5), (0, 0)))[3:-3, 5:-5],
        Image.fromarray,
    ],
)
def test_arrays(change):
    assert_clean(change(samples.face()), tolerance=1e-2)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (samples.face().astype(float), "0 to 1"),
        (np.full((9, 9), np.nan), "0 to 1"),
        (samples.face().transpose(2, 0, 1), "channels last"),
        (samples.face()[None], "channels last"),
        (np.zeros((0, 9, 3), np.uint8), "pixels"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "pixels"),
        (np.full((9, 9), -5), "0 to 65535"),
        (np.zeros((9, 9), complex), "complex"),
    ],
)
def test_ambiguous_arrays_name_the_cause(array, message):
    with pytest.raises(lipcore.InputError, match=message):
        lipcore.segment(array)


def test_a_cut_off_photo_is_refused(tmp_path):
    Image.fromarray(samples.face()).save(file := io.BytesIO(), "JPEG")
    (tmp_path / "a.jpg").write_bytes(file.getvalue()[:-3000])
    with pytest.raises(lipcore.InputError, match="cannot decode"):
        lipcore.segment(tmp_path / "a.jpg")


@pytest.mark.skipif(sys.platform != "linux", reason="sets a Linux memory cap")
@pytest.mark.parametrize("side", [13_000, 60_000])
def test_a_decompression_bomb_is_refused_under_a_memory_cap(tmp_path, side):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6)))
    )
    code = samples.limited_command("DATA", 500 << 20)
    done = subprocess.run(
        [sys.executable, "-P", "-c", code, "segment", "a.png", "-o", "b.png"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "pixels" in done.stderr
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize(("zoom", "orientation"), [(6, 1), (6, 6), (1, 1)])
def test_a_large_jpeg_gives_the_result_of_its_pixels(tmp_path, zoom, orientation):
    face, exif = cv2.resize(samples.face(), None, fx=zoom, fy=zoom), Image.Exif()
    exif[0x0112] = orientation
    image = Image.fromarray(samples.pasted(np.full((2600, 3200, 3), 99, np.uint8), face, 901, 300))
    (image.transpose(STORED_AS[6]) if orientation == 6 else image).save(
        tmp_path / "a.jpg", exif=exif
    )
    with Image.open(tmp_path / "a.jpg") as opened:
        ours, whole = lipcore.segment(tmp_path / "a.jpg"), lipcore.segment(opened)
    assert ours.shape == (2600, 3200)
    assert distance(ours.outer, whole.outer) <= (1.5 if zoom > 1 else 0)
