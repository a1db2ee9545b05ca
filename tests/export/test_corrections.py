"""A wrong frame can be corrected, in Python or in a spreadsheet, and all else follows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import samples
from lipcore import InputError, Track
from lipcore.results.tracks import POINT_COLUMNS
from made_tracks import made_track

POINTS = list(POINT_COLUMNS)


def test_derived_values_follow_the_points(tmp_path):
    track = made_track()
    assert (track.measures["aperture"][0], track.stage[0]) == (12, "semi-open")
    track.measures["aperture"][1] = 99  # only a copy changes
    track.inner[0] = samples.ellipse(30, 0)
    track.outer[3], track.inner[3] = track.outer[4], track.inner[4]
    track.outer[6] = track.inner[6] = np.nan
    track.save(tmp_path / "a.csv")
    for table in (pd.read_csv(tmp_path / "a.csv").fillna({"stage": ""}), track.columns()):
        np.testing.assert_allclose(table["aperture"], [0, 0, 0, 18, 18, 4, np.nan])
        assert list(table["stage"]) == ["closed"] * 3 + ["open", "open", "semi-open", ""]
        assert list(table["found"]) == [1, 1, 1, 1, 1, 1, 0]
        assert list(table["track_id"]) == [0, 0, 0, 0, 0, 1, -1]
    assert track.closures(0) == pytest.approx(np.array([[1, 1.25]]))
    assert (track.lips(0).stage, track.lips(3).track_id, track.lips(6)) == ("closed", 0, None)


@pytest.fixture
def track():
    """Far enough to the right that a spreadsheet groups its thousands."""
    track = made_track()
    track.outer[..., 0] += 1000.25
    track.inner[..., 0] += 1000.25
    shares = np.where(track.found, 0.25, np.nan).astype(np.float32)
    track.face.pose[:] = shares[:, None] * (8, -4, 2)
    extras = {"hidden": shares, "areas": {"teeth_area": shares * 50}, "cuts": np.array([1.2])}
    return replace(track, shape=(80, 1200), complete=False, **extras)


@pytest.fixture
def table(track, tmp_path):
    track.save(tmp_path / "a.csv", unit="mm", mm_per_pixel=0.3)
    return pd.read_csv(tmp_path / "a.csv")


@pytest.fixture
def load(tmp_path):
    def run(content):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / "b.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return Track.load(tmp_path / "b.csv")

    return run


SAVED = {
    "plain": lambda table: table.to_csv(index=False),
    "excel": lambda table: table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig"),
    "german": lambda table: "sep=;\n" + table.to_csv(index=False, sep=";", decimal=","),
    "quoted commas": lambda table: table.to_csv(index=False, decimal=","),
    "unicode text": lambda table: table.to_csv(index=False, sep="\t").encode("utf-16"),
    "r": lambda table: table.to_csv(na_rep="NA", quoting=1),
    "old mac": lambda table: table.to_csv(index=False, lineterminator="\r"),
    "grouped": lambda table: table.to_csv(index=False, float_format="{:,.3f}".format),
    "sorted": lambda table: table.sort_values("aperture").iloc[:, ::-1].to_csv(index=False),
    "titled": lambda table: "Take 1,,\n\n" + table.rename(columns=str.title).to_csv() + ",,\n\n",
    "noted": lambda table: table.copy().assign(note="é,\n1").to_csv(index=False).encode("cp1252"),
    "booleans": lambda table: table.astype({"found": bool}).to_csv(index=False),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_csv_comes_back_whole(track, table, load, saved):
    arrays = load(saved(table)).arrays()
    assert list(arrays) == list(track.arrays())
    for name, values in track.arrays().items():
        assert arrays[name].dtype == values.dtype
        np.testing.assert_allclose(arrays[name] * 1.0, values * 1.0, atol=0.0051, err_msg=name)


def test_a_csv_of_0_1_0_opens():
    folder = Path(__file__).parent
    loaded, whole = (Track.load(folder / f"two-people-1.{suffix}") for suffix in ("csv", "npz"))
    np.testing.assert_allclose(loaded.outer, whole.outer, atol=0.0051)
    assert loaded.stage.tolist() == whole.stage.tolist()
    assert loaded.lips(1).mask().sum() == pytest.approx(whole.lips(1).mask().sum(), abs=3)


def test_corrections_in_a_spreadsheet(table, load):
    table.loc[0, "inner_y24"] += 3
    table.loc[3, POINTS] = table.loc[4, POINTS]  # pasted into a frame that had no lips
    table.loc[2, "found"] = 0
    table.loc[5, POINTS] = np.nan  # the second face was none
    track = load(table.drop(index=1))
    assert track.frames.tolist() == [0, 1, 2, 3, 4, 5]
    assert track.times == pytest.approx(1 + np.arange(6) / 10)
    assert track.track_ids.tolist() == [0, -1, -1, 0, 0, 0]
    np.testing.assert_allclose(track.measures["aperture"], [15, np.nan, np.nan, 18, 18, 8])


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("outer_x3", "12. Mai", "line 4, outer_x3: '12. Mai' is not a number"),
        ("outer_x3", "1,234", "line 4, outer_x3: .* thousands"),
        ("outer_y3", "4025", "line 4: outer_y3 lies far outside"),
        ("inner_y3", "", "line 4: inner_y3 is empty"),
        ("inner_y3", "inf", "line 4: inner_y3 is too large"),
        ("time", "1.1", "line 4: the time does not rise"),
        ("time", "", "line 4: time is empty"),
        ("frame", "1", "line 4: another row has the same frame"),
        ("frame", "2.5", "line 4: frame is not a whole number"),
        ("frame_width", "9", "line 4: frame_width differs"),
    ],
)
def test_a_wrong_cell_is_named(table, load, column, value, message):
    table = table.astype({column: object})
    table.loc[2, column] = value
    with pytest.raises(InputError, match=message):
        load(table)


def test_a_wrong_table_is_refused(table, load):
    far = table.copy()
    far.loc[6, "frame"] = 10**9
    for content, message in (
        (table.drop(columns="inner_x7"), "lacks the columns inner_x7"),
        (table.iloc[:0], "no rows"),
        (table.assign(time=table["time"] * 1e6), "decimal points"),
        (table.to_csv(index=False)[:-300], "line 8: .* cells"),
        (table.rename(columns={"stage": "time"}), "two columns"),
        (far, "are missing"),
        (bytes(range(256)) * 9, "lacks the columns"),
    ):
        with pytest.raises(InputError, match=message):
            load(content)
