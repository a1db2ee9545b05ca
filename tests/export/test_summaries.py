import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from parselmouth.praat import call

import lipcore
import samples
from lipcore import InputError
from lipcore.export import text_grids
from made_tracks import made_track, of_gaps

LABELS = ['=ʃ "1"\n2 ! [3]', "", "b"]


@pytest.mark.parametrize("fps", [25, 60, 200])
def test_velocities_keep_the_speed_of_speech(fps):
    times = (np.arange(fps) + np.random.default_rng(0).uniform(-0.2, 0.2, fps)) / fps
    track = of_gaps(5 + 2 * np.sin(8 * np.pi * times), times)
    truth = 2 * 2 * 8 * np.pi * np.cos(8 * np.pi * times)
    assert np.abs(track.velocities["aperture"] - truth)[2:-2].max() < 0.05 * truth.max()
    in_mm = track.columns(unit="mm", mm_per_pixel=0.5)["aperture_velocity"]
    np.testing.assert_allclose(in_mm, track.velocities["aperture"] / 2, atol=1e-3)


def test_no_velocity_reaches_over_a_gap_a_cut_or_to_another_person():
    np.testing.assert_allclose(
        made_track().velocities["aperture"], [-120, -60, 0, np.nan, -100, np.nan, -100], atol=1e-3
    )
    cut = replace(of_gaps([1, 1, 1, 8, 8, 8], np.arange(6) / 25), cuts=np.array([3 / 25]))
    assert not cut.velocities["aperture"].any()
    assert not replace(cut, cuts=np.empty(0)).take([0, 1, 4, 5]).velocities["aperture"].any()


def test_a_summary_has_known_answers():
    intervals = [(1, 1.3, "a"), (1.3, 1.4, "lost"), (1.3, 1.6, "two"), (1.01, 1.03, "short")]
    table = pd.DataFrame(lipcore.summarize(made_track(), [*intervals, (9, 10, "after")]))
    nan = np.nan
    expected = {
        "interval": [1, 2, 3, 3, 4, 5],
        "track_id": [0, -1, 0, 1, 0, -1],
        "frames": [3, 1, 3, 3, 1, 0],
        "found": [1, 0, 2 / 3, 1 / 3, 1, 0],
        "aperture_mean": [4, nan, 13, 4, 12, nan],
        "aperture_min": [0, nan, 8, 4, 12, nan],
        "aperture_min_time": [1.1, nan, 1.5, 1.4, 1, nan],
        "aperture_max": [12, nan, 18, 4, 12, nan],
        "aperture_max_time": [1, nan, 1.4, 1.4, 1, nan],
        "aperture_peak_velocity": [-120, nan, -100, nan, -120, nan],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(table[name], values, atol=1e-3, err_msg=name)
    assert table["aperture_peak_velocity_time"][0] == 1
    assert len(lipcore.summarize(made_track(), [])["aperture_mean"]) == 0
    with pytest.raises(ValueError, match="measures must be"):
        lipcore.summarize(made_track(), intervals, measures=["aperature"])


def write_grid(path, form="text"):
    """As Praat saves it, which for these labels is in UTF-16."""
    grid = call("Create TextGrid", -1, 2, "words bells words", "bells")
    for time in (1e-5, 1.25):
        call(grid, "Insert boundary", 1, time)
    for number, label in enumerate(LABELS, 1):
        call(grid, "Set interval text", 1, number, label)
    call(grid, "Insert point", 2, 1.0, "ding")
    path.parent.mkdir(exist_ok=True)
    call(grid, f"Save as {form} file", str(path))
    return path


@pytest.mark.parametrize("form", ["text", "short text"])
@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-8-sig"])
def test_text_grids_are_read_as_praat_saves_them(tmp_path, form, encoding):
    path = write_grid(tmp_path / "a.TextGrid", form)
    if encoding:
        path.write_text(path.read_text("utf-16"), encoding, newline="\r\n")
    assert text_grids.read(path) == {
        "words": list(zip((-1, 1e-5, 1.25), (1e-5, 1.25, 2), LABELS, strict=True)),
        "words (3)": [(-1, 2, "")],
    }


def test_a_bad_text_grid_is_refused_with_its_cause(tmp_path):
    text = write_grid(path := tmp_path / "a.TextGrid").read_text("utf-16")
    for content, message in (
        (text[:-30].encode(), "ends early"),
        (text.replace("intervals: size = 3", "intervals: size = 2").encode(), "line 2[0-9]"),
        (text.replace("size = 3", "size = 2", 1).encode(), "more after the last tier"),
        (text.replace("xmax = 1.25", "xmax = -5").encode(), "before its start"),
        (text.replace("ʃ", "é").encode("latin-1"), "UTF-8"),
        (write_grid(tmp_path / "b", "binary").read_bytes(), "Save as text file"),
        (b"0 100 word", "not a TextGrid"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            lipcore.summarize(made_track(), path)
    with pytest.raises(InputError, match=r"there are \['words'"):
        lipcore.summarize(made_track(), write_grid(path), tier="phones")


def test_the_command_makes_one_table(cli, tmp_path):
    tracks, grids, output = tmp_path / "tracks", tmp_path / "grids", tmp_path / "words.csv"
    for name in ("a.csv", "b.npz"):
        made_track().select().save(tracks / name)
        write_grid((grids / name).with_suffix(".TextGrid"))
    assert cli("summarize", tracks, grids, "-o", output, "--tier", "words")[0] == 0
    table = pd.read_csv(output)
    assert table["source"].tolist() == ["a"] * 3 + ["b"] * 3
    assert table["label"][0] == "'" + LABELS[0]  # a spreadsheet would run it as a formula
    np.testing.assert_allclose(table["aperture_max"], [np.nan, 12, 18] * 2)

    one = tracks / "a.csv", grids / "a.TextGrid"
    assert cli("summarize", *one, "-o", output, "--mm-per-pixel", 2, "--measure", "spread")[0] == 0
    assert pd.read_csv(output).filter(like="_max").columns[0] == "spread_max"
    assert pd.read_csv(output)["spread_max"].max() == 160
    assert "replace its own track" in cli("summarize", *one, "-o", one[0])[2]
    write_grid(grids / "c.TextGrid")
    assert "there is no track" in cli("summarize", tracks, grids, "-o", output)[2]


def test_the_example_tabulates_and_plots_words(tmp_path, monkeypatch):
    video = samples.write_video(tmp_path / "a.mkv", samples.carphone_frames()[:15], sound=0)
    (tmp_path / "a.align").write_text("0 2500 sil\n2500 7500 bin\n7500 15000 blue\n")
    monkeypatch.setattr(sys, "argv", ["words.py", video, tmp_path / "a.align", tmp_path / "out"])
    runpy.run_path(Path(__file__).parents[2] / "examples/words.py")
    table = pd.read_csv(tmp_path / "out/words.csv")
    assert table[["label", "frames"]].values.tolist() == [["bin", 5], ["blue", 7]]
    assert table["rounding_mean"].between(0.1, 0.6).all()
    assert (tmp_path / "out/words.png").stat().st_size > 10_000
