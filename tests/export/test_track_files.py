import csv
import pickle
import pickletools
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lipcore
import samples
from lipcore import Track
from made_tracks import made_track


def test_csv(tmp_path):
    made_track().save(tmp_path / "a.csv", unit="mm", mm_per_pixel=0.5)
    text = (tmp_path / "a.csv").read_text()
    assert text.startswith("frame,time,track_id,found,confidence,stage,aperture,spread,")
    assert " " not in text
    rows = list(csv.DictReader(text.splitlines()))
    assert [row["stage"] for row in rows] == [
        "semi-open",
        "closed",
        "closed",
        "",
        "open",
        "semi-open",
        "semi-open",
    ]
    assert [row["aperture"] for row in rows] == ["6", "0", "0", "", "9", "2", "4"]
    assert [row["found"] for row in rows] == list("1110111")
    assert (rows[0]["outer_x16"], rows[0]["inner_y24"], rows[0]["right_eye_x"]) == (
        "100.00",
        "46.00",
        "110.00",
    )
    ours = (
        pd.DataFrame(made_track().columns(unit="mm", mm_per_pixel=0.5))
        .drop(columns="stage")
        .astype(float)
    )
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "a.csv").drop(columns="stage").astype(float), ours, atol=0.006
    )


def test_people_and_closures():
    track = made_track()
    assert track.closures(0) == pytest.approx(np.array([[1.05, 1.25]]))
    assert track.select(1).found.tolist() == [False] * 4 + [True, False]
    assert track.select().track_ids.tolist() == [0, 0, 0, -1, 0, 0]
    assert track.measures_in("eyes")["spread"][0] == pytest.approx(0.8)
    assert repr(track) == "Track(6 frames, 1.00 to 1.50 s, lips in 83%, ids=[0, 1])"


def test_npz_comes_back_whole(tmp_path, carphone_track):
    rows = np.linspace(0, 1, 7, dtype=np.float32)
    extras = {"hidden": rows, "cuts": np.array([1.2]), "areas": {"teeth_area": rows * 9}}
    for track in (replace(made_track(), complete=False, **extras), carphone_track):
        track.save(tmp_path / "a.npz")
        np.testing.assert_equal(Track.load(tmp_path / "a.npz").arrays(), track.arrays())
        np.testing.assert_equal(pickle.loads(pickle.dumps(track)).arrays(), track.arrays())


@pytest.mark.parametrize("name", ["track-1.npz", "two-people-1.npz"])
def test_a_track_saved_by_0_1_0_opens_whole(tmp_path, name):
    path = Path(__file__).with_name(name)
    Track.load(path).save(tmp_path / "a.npz")
    arrays = Track.load(tmp_path / "a.npz").arrays()
    with np.load(path) as stored:
        assert stored["version"] == 1
        for key in set(stored) - {"kind", "version"}:
            np.testing.assert_array_equal(arrays.pop(key), stored[key], strict=True)
    assert set(arrays) == {"pose", "hidden", "cuts"}
    assert all(np.isnan(values).all() for values in arrays.values())


def test_the_columns_of_0_1_0_keep_their_places_and_values():
    old = pd.read_csv(Path(__file__).with_name("two-people-1.csv")).fillna({"stage": ""})
    new = pd.DataFrame(Track.load(Path(__file__).with_name("two-people-1.npz")).columns())
    new = new.iloc[:, : old.shape[1]].astype({"found": int})
    pd.testing.assert_frame_equal(new, old, check_dtype=False, atol=0.006)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "format 3"),
        ({"cuts": np.array([1.3, 1.2])}, "cuts"),
        ({"hidden": np.zeros(3, np.float32)}, "hidden"),
        ({"kind": "network model"}, "kind"),
        ({"outer": np.zeros((7, 5, 2), np.float32)}, "outer"),
        ({"times": np.array([None] * 7)}, "not a readable"),
    ],
)
def test_foreign_files_are_refused(tmp_path, change, message):
    np.savez(
        tmp_path / "a.npz", **{"kind": "track", "version": 2, **made_track().arrays(), **change}
    )
    with pytest.raises(lipcore.InputError, match=message):
        Track.load(tmp_path / "a.npz")


def test_a_damaged_file_is_refused_or_whole(tmp_path):
    made_track().save(path := tmp_path / "a.npz")
    good, refused = path.read_bytes(), 0
    for place in range(0, len(good), 13):
        path.write_bytes(good[:place] + bytes([good[place] ^ 0x55]) + good[place + 1 :])
        try:
            np.testing.assert_equal(Track.load(path).arrays(), made_track().arrays())
        except lipcore.InputError:
            refused += 1
    assert refused > 300


def test_a_garbled_header_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("kind.npy", b"\x93NUMPY\x01\x00\x03\x00{(\n")
    with pytest.raises(lipcore.InputError, match="not a readable"):
        Track.load(tmp_path / "a.npz")


def test_an_oversized_model_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("weights.npy", bytes(257 * 2**20))
    with pytest.raises(lipcore.InputError, match="256 MiB"):
        lipcore.segment(samples.face(), model=tmp_path / "a.npz")


def test_auto_avsr_landmarks_load_under_any_numpy(tmp_path):
    made_track().save(tmp_path / "a.pkl")
    stored = (tmp_path / "a.pkl").read_bytes()
    assert {text for _, text, _ in pickletools.genops(stored) if isinstance(text, str)} == {
        "builtins",
        "list",
        "numpy",
        "array",
    }
    entries = pickle.loads(stored)
    assert [entry is None for entry in entries] == [False] * 3 + [True] + [False] * 2
    assert entries[0] == pytest.approx(
        np.array([(10, -50), (110, -50), (60, 0), (60, 40)]), abs=1e-4
    )
