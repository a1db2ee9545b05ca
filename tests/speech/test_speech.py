import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import samples
from lipcore import Face, Track, speech
from lipcore.speech import model, sound

RATE = sound.SAMPLE_RATE


def syllables(seed, times):
    """How far a mouth is open, from 0 to 1, in a babble of uneven syllables."""
    rng = np.random.default_rng(seed)
    knots = np.cumsum(rng.uniform(0.06, 0.22, 400)) - 3
    heights = rng.uniform(0.3, 1, 400)
    heights[::2] = 0
    return np.interp(times, knots, heights)


def talker(seed, seconds=8, fps=25, size=1.0):
    times = np.arange(round(seconds * fps)) / fps
    gaps = 12 * size * syllables(seed, times)
    return Track(
        frames=np.arange(len(times)),
        times=times,
        track_ids=np.zeros(len(times), np.int64),
        confidence=np.ones(len(times), np.float32),
        outer=np.array([samples.ellipse(40, 12 + gap) for gap in gaps]),
        inner=np.array([samples.ellipse(15 + gap, gap) for gap in gaps]),
        face=Face.from_values(np.full((len(times), 10), np.nan)),
        shape=(80, 120),
    )


def babble(seed, seconds=8, late=0.0):
    """A hum whose loudness and first formant rise as that mouth opens."""
    times = np.arange(round(seconds * RATE)) / RATE
    opening = syllables(seed, times - late)
    voice = sum(
        np.sin(2 * np.pi * pitch * times) / (1 + ((pitch - 250 - 500 * opening) / 200) ** 2)
        for pitch in range(150, 3000, 150)
    )
    noise = np.random.default_rng(0).normal(0, 10, len(times))
    return (3000 * (0.05 + opening) * voice + noise).astype(np.int16)


@pytest.fixture(scope="module")
def heard():
    return speech.listen([babble(0)])


@pytest.mark.parametrize("fps", [15, 25, 60])
def test_the_speaker_is_told_from_others(heard, fps):
    assert speech.match(heard, talker(0, fps=fps)).speaking > 0.99
    for other in (talker(1, fps=fps), talker(2, fps=fps), talker(0, fps=fps, size=0)):
        found = speech.match(heard, other)
        assert found.speaking < 0.2
        assert np.isnan(found.offset)


@pytest.mark.parametrize("late", [-0.5, -0.13, 0.0, 0.27, 0.5])
def test_a_shift_is_found_within_a_frame(late):
    found = speech.match(speech.listen([babble(0, late=late)]), talker(0))
    assert found.offset == pytest.approx(late, abs=0.04)


def test_the_sound_is_placed_by_its_start(heard):
    person = talker(0).between(2, 7)
    moved = speech.match(replace(heard, start=100.3), replace(person, times=person.times + 100))
    assert moved.offset - speech.match(heard, person).offset == pytest.approx(0.3, abs=0.005)


def test_frames_without_lips_are_left_out(heard):
    person = talker(0)
    person.outer[50:90] = person.inner[50:90] = np.nan
    for gappy in (person, person.take(person.found)):
        found = speech.match(heard, gappy)
        assert found.speaking > 0.99
        assert abs(found.offset) < 0.04


def test_it_says_when_it_cannot_tell(heard):
    person = talker(0)
    elsewhere = replace(heard, start=60)
    for found in (
        *(speech.match(heard, person.take(slice(rows))) for rows in (0, 1, 8)),
        speech.match(elsewhere, person),
        speech.match(speech.listen([]), person),
    ):
        assert found.speaking == 0.5
        assert np.isnan(found.offset)


@pytest.mark.parametrize("level", [0, 3000])
def test_silence_and_noise_are_nobodys(level):
    noise = np.random.default_rng(1).normal(0, level, 8 * RATE).astype(np.int16)
    found = speech.match(speech.listen([noise]), talker(0))
    assert found.speaking < 0.2
    assert np.isnan(found.offset)


def test_wrong_input_is_refused(heard):
    with pytest.raises(ValueError, match="several faces"):
        speech.match(heard, talker(0).take([0, 0, 1]))
    for block in (np.zeros(9, np.float32), np.zeros((9, 2), np.int16)):
        with pytest.raises(ValueError, match="mono int16"):
            speech.listen([block])


def test_levels_do_not_depend_on_the_blocks(heard):
    cuts = np.sort(np.random.default_rng(0).integers(8 * RATE, size=40))
    pieces = speech.listen(np.split(babble(0)[:, None], cuts))
    np.testing.assert_allclose(pieces.levels, heard.levels, atol=0.07)
    click = np.zeros(RATE, np.int16)
    click[RATE // 2] = 30_000
    assert speech.listen([click]).levels[:, 5].argmax() == sound.RATE // 2


def test_pauses():
    voice = babble(0)
    voice[2 * RATE : 3 * RATE] //= 100
    pauses = speech.pauses(speech.listen([voice], 10), 11, 14)
    assert pauses == pytest.approx(np.array([[12, 13]]), abs=0.1)
    assert speech.pauses(speech.listen([voice * 0]), 0, 8).shape == (0, 2)


def test_matching_imports_no_scipy():
    code = "import sys, lipcore.speech as s; s.model.load(); sys.exit('scipy' in sys.modules)"
    subprocess.run([sys.executable, "-P", "-c", code], check=True)


def test_a_tower_runs_as_it_was_trained():
    torch = pytest.importorskip("torch")
    from lipcore.training.speech import towers

    tower = towers._tower(8).half().float()
    values = np.random.default_rng(0).normal(size=(30, 8)).astype(np.float32)
    theirs = towers._soft(tower(torch.tensor(values.T[None]))).detach().numpy()[0].T
    ours = model.Tower.from_arrays(towers._arrays(tower))(values)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
