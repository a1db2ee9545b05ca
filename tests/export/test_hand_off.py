"""Other programs' own readers get what we meant, and what is missing stays missing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import parselmouth
import pympi
import pytest
import textgrid
import tgt
from parselmouth.praat import call
from praatio import textgrid as praatio

from lipcore import InputError
from made_tracks import made_track, of_gaps


def by_praat(path):
    grid = parselmouth.read(path)
    return {
        call(grid, "Get tier name", tier): [
            tuple(
                call(grid, f"Get {what} of interval", tier, number)
                for what in ("start time", "end time", "label")
            )
            for number in range(1, call(grid, "Get number of intervals", tier) + 1)
        ]
        for tier in range(1, call(grid, "Get number of tiers") + 1)
    }


def by_praatio(path):
    return {t.name: t.entries for t in praatio.openTextgrid(path, False, "error").tiers}


def by_textgrid(path):
    grid = textgrid.TextGrid.fromFile(path)
    return {tier.name: [(i.minTime, i.maxTime, i.mark) for i in tier] for tier in grid}


def by_tgt(path):
    grid = tgt.read_textgrid(path)
    return {tier.name: [(i.start_time, i.end_time, i.text) for i in tier] for tier in grid}


def by_pympi(path):
    return {tier.name: tier.intervals for tier in pympi.TextGrid(path).get_tiers()}


def by_pympi_from_eaf(path):
    eaf = pympi.Eaf(path)
    return {
        name: [(a / 1000, b / 1000, text) for a, b, text in eaf.get_annotation_data_for_tier(name)]
        for name in eaf.get_tier_names()
    }


@pytest.mark.parametrize(
    "reader", [by_praat, by_praatio, by_textgrid, by_tgt, by_pympi, by_pympi_from_eaf]
)
def test_every_reader_gets_the_tiers(tmp_path, reader):
    def read(track):
        track.save(path := tmp_path / ("a.eaf" if reader is by_pympi_from_eaf else "a.TextGrid"))
        return {name: [tuple(i) for i in tier if i[2]] for name, tier in reader(str(path)).items()}

    assert read(replace(made_track(), cuts=np.array([1.2]))) == {
        "stage_0": [
            (1.0, 1.05, "semi-open"),
            (1.05, 1.15, "closed"),
            (1.15, 1.25, "closed"),
            (1.35, 1.45, "open"),
            (1.45, 1.6, "semi-open"),
        ],
        "closure_0": [(1.05, 1.15, "closed"), (1.15, 1.25, "closed")],
        "stage_1": [(1.35, 1.45, "semi-open")],
        "closure_1": [],
        "gap_0": [(1.25, 1.35, "missing")],
        "gap_1": [(1.0, 1.35, "missing"), (1.45, 1.6, "missing")],
        "shot": [(1.0, 1.15, "0"), (1.15, 1.6, "1")],
    }
    before_the_sound = of_gaps([9, 0, 0, 9], [-0.2, -0.1, 0, 0.1])
    assert read(before_the_sound)["stage"] == [(0, 0.05, "closed"), (0.05, 0.2, "open")]
    assert read(of_gaps([np.nan], [0]))["gap"] == [(0, 0.04, "missing")]


def test_praat_interpolates_between_frames_but_not_across_a_gap(tmp_path):
    made_track().save(tmp_path / "a.Collection")
    objects = {each.name: each for each in call("Read from file", str(tmp_path / "a.Collection"))}
    assert call(objects["lips"], "Get number of tiers") == 6

    def at(name, *times):
        return [call(objects[name], "Get value at time", time) for time in times]

    np.testing.assert_allclose(
        at("aperture_0", 1.0, 1.05, 1.2, 1.26, 1.3, 1.34, 1.4, 1.5),
        [12, 6, 0, np.nan, np.nan, np.nan, 18, 8],
    )
    np.testing.assert_allclose(at("aperture_1", 1.0, 1.4, 1.5), [np.nan, 4, np.nan])


def test_missing_is_missing_in_the_csv(tmp_path):
    made_track().save(path := tmp_path / "a.csv")
    assert pd.read_csv(path).loc[3, ["stage", "aperture", "outer_x0", "yaw"]].isna().all()
    table = call("Read Table from comma-separated file", str(path))
    apertures = [call(table, "Get value", row, "aperture") for row in (3, 4)]
    assert apertures[0] == "0"
    assert apertures[1] in ("", "?")
    # ELAN splits a line as Java does, which drops empty cells at its end, and takes those for 0.
    lines = path.read_text().splitlines()
    assert {len(line.rstrip(",").split(",")) for line in lines} == {len(made_track().columns())}
    assert all("." in line.split(",")[1] for line in lines[1:])


@pytest.mark.parametrize("name", ["a.csv", "a.Collection"])
def test_eyes_need_a_face(tmp_path, name):
    track = made_track()
    track.face.values[5] = np.nan
    track.save(tmp_path / name, unit="eyes")  # one of two people still has one
    (tmp_path / name).unlink()
    track.face.values[:] = np.nan
    with pytest.raises(InputError, match="needs a face"):
        track.save(tmp_path / name, unit="eyes")
    assert not list(tmp_path.iterdir())
