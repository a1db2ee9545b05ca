"""A corpus run owns only what it wrote, and accounts for all that it saw."""

import csv
import os
import shutil
import time
from concurrent import futures
from contextlib import contextmanager
from pathlib import Path

import pytest
import typer
from distributed import LocalCluster
from PIL import Image

import samples
from lipcore import InputError, files, models
from lipcore.batch import cluster, workers
from lipcore.batch.attempt import attempt
from lipcore.batch.work import Table
from lipcore.cli import running
from toy_work import Words

LABEL = ("segment", "photos", "-o", "photos", "--format", "labelme")


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def here(monkeypatch):
    """Do jobs in this process, which saves starting one."""

    def submit(self, *arguments):
        future = futures.Future()
        future.set_result(attempt(*arguments))
        return future

    monkeypatch.setattr(workers.Worker, "submit", submit)


def put(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if content == "face":
        Image.fromarray(samples.face()).save(path)
    elif isinstance(content, int):
        samples.write_video(path, samples.carphone_frames()[:content])
    else:
        path.write_text(content)
    return path


def rows(path="out/manifest.csv"):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def statuses(folder="out"):
    return {os.path.relpath(row["input"]): row["status"] for row in rows(f"{folder}/manifest.csv")}


def words(source="in", *, jobs=1, scheduler=None, overwrite=False):
    """The exit status of a run with any number of outputs for each source."""
    how, table = (
        running.How(jobs, scheduler, overwrite),
        Table("words.csv", ("file", "source", "word")),
    )
    with pytest.raises(typer.Exit) as stop:
        running.run_corpus(Words(), [source], {".words"}, {"output": ("out", [""])}, how, table)
    return stop.value.exit_code


def contents(folder):
    return {path.name: path.read_text() for path in Path(folder).iterdir()}


def drafts():
    return list(Path("out").rglob(".lipcore-*.txt"))


def test_corrected_and_earlier_labels_survive(cli, here):
    for name in ("corrected", "earlier", "untouched"):
        put(f"photos/{name}.jpg", "face")
    earlier = put("photos/earlier.json", "by hand")
    status, _, message = cli(*LABEL)
    assert (status, "--overwrite" in message, "2 done" in message) == (1, True, True)

    # Neither its size nor its time gives this correction away.
    corrected = Path("photos/corrected.json")
    before, correction = corrected.stat(), corrected.read_text().replace("upper", "UPPER")
    corrected.write_text(correction)
    os.utime(corrected, ns=(before.st_atime_ns, before.st_mtime_ns))
    models.save("network", "mine.npz", models.read("network"))
    status, _, message = cli(*LABEL, "--model", "mine.npz")
    assert (status, "1 done, 0 up to date, 0 failed, 2 refused" in message) == (1, True)
    assert "corrected.json was changed after lipcore wrote it" in message
    assert (corrected.read_text(), earlier.read_text()) == (correction, "by hand")
    assert list(statuses("photos").values()) == ["refused", "refused", "ok"]

    status, _, message = cli(*LABEL, "--model", "mine.npz", "--overwrite")
    assert (status, "2 done, 1 up to date" in message) == (0, True)
    assert "upper_lip" in corrected.read_text()
    assert "upper_lip" in earlier.read_text()


def test_an_edit_is_kept_and_told_when_nothing_is_due(cli, here):
    put("photos/a.jpg", "face")
    cli(*LABEL)
    edited = put("photos/a.json", "corrected")
    status, _, message = cli(*LABEL)
    assert (status, "is kept; --overwrite" in message, edited.read_text()) == (0, True, "corrected")
    assert statuses("photos") == {"photos/a.jpg": "edited"}
    assert "1 done" in cli(*LABEL, "--overwrite")[2]


def test_a_users_manifest_is_not_replaced(cli, here):
    put("set/a.mp4", 3)
    manifest = put("set/manifest.csv", "speaker,age")
    status, _, message = cli("track", "set", "-o", "set")
    assert (status, "--overwrite" in message, manifest.read_text()) == (1, True, "speaker,age")
    assert not Path("set/a.csv").exists()
    assert cli("track", "set", "-o", "set", "--overwrite")[0] == 0
    assert cli("track", "set", "-o", "set")[0] == 0
    manifest.write_text(manifest.read_text() + "my note")
    assert cli("track", "set", "-o", "set")[0] == 1
    assert manifest.read_text().endswith("my note")


@pytest.mark.parametrize("frames", [3, 5], ids=["a copy", "another video"])
def test_two_corpora_share_a_folder(cli, here, frames):
    put("a/001.mp4", 3), put("b/001.mp4", frames), put("b/002.mp4", 4)
    cli("track", "a", "-o", "out")
    first = Path("out/001.csv").read_text()
    status, _, message = cli("track", "b", "-o", "out")
    assert (status, f"is the result for {Path('a/001.mp4').resolve()}" in message) == (1, True)
    assert Path("out/001.csv").read_text() == first
    assert statuses() == {"a/001.mp4": "ok", "b/001.mp4": "refused", "b/002.mp4": "ok"}
    assert "0 done, 1 up to date" in cli("track", "a", "-o", "out")[2]
    assert cli("track", "b", "-o", "out", "--overwrite")[0] == 0
    assert statuses() == {"b/001.mp4": "ok", "b/002.mp4": "ok"}


def test_a_result_outlives_its_deleted_source(here):
    put("a/x.words", "one"), put("b/x.words", "two")
    words("a")
    shutil.rmtree("a")
    assert (words("b"), contents("out/x")) == (1, {"0.txt": "one"})


def test_another_format_may_share_an_overlay(cli, here):
    put("in/a.jpg", "face")
    for format in ("json", "pts"):
        assert cli("segment", "in", "-o", "out", "--format", format, "--overlay", "drawn")[0] == 0
    assert [row["status"] for row in rows()] == ["ok", "ok"]
    assert cli("segment", "in", "-o", "other", "--overlay", "drawn")[0] == 1


@pytest.mark.parametrize("source", ["in", "in/**/*"])
def test_links_are_followed_and_the_rest_is_counted(cli, here, source):
    put("elsewhere/b.gif", "face"), put("in/a.jfif", "face"), put("in/c.jp2", "face")
    put("in/notes.txt", "x"), put("in/._a.jpg", "x")
    Path("in/linked").symlink_to("../elsewhere")
    Path("in/again").symlink_to(".")
    Path("in/up").symlink_to("..")
    Path("in/gone.jpg").symlink_to("nowhere.jpg")
    status, _, message = cli("segment", source, "-o", "out")
    done = dict.fromkeys(["in/a.jfif", "in/c.jp2", "in/linked/b.gif"], "ok")
    assert (status, statuses()) == (1, done | {"in/gone.jpg": "failed"})
    for told in ("4 passed over", "1 .txt", "1 hidden", "2 linking to its own parent"):
        assert told in message


def test_an_emptied_output_is_redone(cli, here):
    put("in/a.jpg", "face")
    cli("segment", "in", "-o", "out")
    whole = Path("out/a.png").read_bytes()
    Path("out/a.png").write_bytes(b"")
    assert "1 done" in cli("segment", "in", "-o", "out")[2]
    assert Path("out/a.png").read_bytes() == whole


@pytest.mark.parametrize(
    ("moves", "source", "output"),
    [
        ({"old": "new/deep"}, "new/deep/in", "new/deep/out"),
        ({"old/in": "videos"}, "videos", "old/out"),
        ({"old/out": "results"}, "old/in", "results"),
    ],
)
@pytest.mark.parametrize("copy", [shutil.copy, shutil.copy2], ids=["new times", "same times"])
def test_a_moved_corpus_is_not_redone(cli, here, moves, source, output, copy):
    put("old/in/sub/a.jpg", "face")
    cli("segment", "old/in", "-o", "old/out", "--overlay", "old/out/drawn")
    for old, new in moves.items():
        shutil.copytree(old, new, copy_function=copy)
        shutil.rmtree(old)
    again = "segment", source, "-o", output, "--overlay", f"{output}/drawn"
    assert cli(*again)[2].startswith("0 done, 1 up to date, 0 failed;")
    assert statuses(output) == {f"{source}/sub/a.jpg": "ok"}
    assert cli(*again, "--part", "upper")[2].startswith("1 done")


@pytest.mark.parametrize(
    ("source", "output"), [("in", "results_0.5/"), ("in", "results_0.5"), ("in/a.mp4", "v1.csv/")]
)
def test_a_folder_may_have_a_dot(cli, here, source, output):
    put("in/a.mp4", 3)
    assert cli("track", source, "-o", output)[0] == 0
    assert len(rows(Path(output, "a.csv"))) == 3


def test_any_number_of_outputs_and_rows(here):
    put("in/a.words", "one two three"), put("in/=b.words", "=four"), put("in/none.words", " ")
    assert words() == 0
    put("in/a.words", "five")
    put("out/a/mine.txt", "my notes")
    assert words() == 0
    assert contents("out/a") == {"0.txt": "five", "mine.txt": "my notes"}
    assert [
        (row["file"], Path(row["source"]).name, row["word"]) for row in rows("out/words.csv")
    ] == [
        ("./=b/0.txt", "=b.words", "'=four"),
        ("a/0.txt", "a.words", "five"),
    ]
    assert [row["words"] for row in rows()] == ["1", "1", "0"]
    Path("out/a/0.txt").unlink()
    assert (words(), contents("out/a")["0.txt"]) == (0, "five")

    put("out/a/1.txt", "mine too"), put("in/a.words", "six seven")
    assert words() == 1
    assert contents("out/a") == {"0.txt": "five", "1.txt": "mine too", "mine.txt": "my notes"}


def test_a_job_that_fails_publishes_nothing(here):
    put("in/a.words", "one")
    words()
    put("in/a.words", "two fail")
    assert (words(), contents("out/a")) == (1, {"0.txt": "one"})


@pytest.mark.parametrize("published", [0, 1, 2])
def test_a_run_stopped_while_publishing_resumes(here, monkeypatch, published):
    put("in/a.words", "one two")
    words()
    put("in/a.words", "three four")

    def stop(held):
        for path in list(held)[:published]:
            held[path].replace(path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "publish", stop)
        words()
    assert statuses() == {"in/a.words": "pending"}
    assert (words(), contents("out/a")) == (0, {"0.txt": "three", "1.txt": "four"})


@contextmanager
def waiting_run(source, **options):
    """A run that is half way through writing a file, until the block ends."""
    with futures.ThreadPoolExecutor(1) as pool:
        status = pool.submit(words, str(source.parent), **options)
        try:
            while not drafts() and not status.done():
                time.sleep(0.01)
            yield status
        finally:
            source.with_suffix(".go").touch()


def test_two_runs_at_once():
    slow = put("a/x.words", "wait")
    put("b/x.words", "fail"), put("b/y.words", "quick")
    with waiting_run(slow) as status:
        assert words("b") == 1
        assert len(drafts()) == 1
    assert (status.result(), contents("out/x")) == (0, {"0.txt": "wait"})
    assert statuses() == {"a/x.words": "ok", "b/x.words": "failed", "b/y.words": "ok"}


def test_a_file_that_appears_during_the_work_is_kept():
    with waiting_run(put("in/x.words", "wait")) as status:
        put("out/x/0.txt", "mine")
    assert (status.result(), contents("out/x")) == (1, {"0.txt": "mine"})


def test_a_dead_worker_fails_only_its_job():
    put("in/a.words", "die"), put("in/b.words", "fine")
    assert words() == 1
    assert (statuses(), drafts()) == ({"in/a.words": "failed", "in/b.words": "ok"}, [])
    assert "worker died" in rows()[0]["message"]


@pytest.fixture(scope="module")
def dask_cluster():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as local:
        yield local


def test_a_file_that_kills_its_dask_worker_fails_alone(dask_cluster):
    slow = put("in/a.words", "wait")
    put("in/b.words", "die")
    pid = dask_cluster.workers[0].pid
    with waiting_run(slow, scheduler=dask_cluster.scheduler_address) as status:
        while b"worker died" not in Path("out/.lipcore-runs/journal").read_bytes():
            assert not status.done()
            time.sleep(0.01)
    assert (status.result(), statuses()) == (1, {"in/a.words": "ok", "in/b.words": "failed"})
    assert (dask_cluster.workers[0].pid, drafts()) == (pid, [])


def test_dask_outlives_a_worker(dask_cluster):
    with waiting_run(put("in/a.words", "wait"), scheduler=dask_cluster.scheduler_address) as status:
        os.kill(dask_cluster.workers[0].pid, 9)
    assert (status.result(), contents("out/a")) == (0, {"0.txt": "wait"})


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("not_installed:__version__", "scheduler at .* cannot import lipcore"),
        ("os:__version__", "scheduler at .* has an older lipcore"),
        ("only_here:__version__", "worker at .* cannot import lipcore"),
        ("pytest:__version__", f"has lipcore {pytest.__version__}"),
    ],
)
def test_a_cluster_without_lipcore_is_named(dask_cluster, monkeypatch, asked, message):
    monkeypatch.setattr(cluster, "_VERSION", asked)
    monkeypatch.syspath_prepend(
        put("only_here.py", "from lipcore import __version__").resolve().parent
    )
    put("in/a.words", "fine")
    with pytest.raises(InputError, match=message):
        words(scheduler=dask_cluster.scheduler_address)


@pytest.mark.parametrize("name", ["0.txt", "manifest.csv"])
def test_a_file_that_is_open_on_windows_costs_nothing(here, monkeypatch, name):
    put("in/a.words", "one")
    words()
    put("in/a.words", "three")
    replace = Path.replace

    def refuse(draft, target):
        if target.name == name:
            raise PermissionError(13, "Access is denied", str(draft))
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse)
        patch.setattr(files, "_PAUSES", (0, 0))
        if name == "manifest.csv":
            with pytest.raises(PermissionError, match=r"open in another program.*manifest\.csv"):
                words()
        else:
            assert (words(), contents("out/a")) == (1, {"0.txt": "one"})
            assert "0.txt: it is open in another program" in rows()[0]["message"]
    assert (words(), contents("out/a"), drafts()) == (0, {"0.txt": "three"}, [])


@pytest.mark.parametrize("name", ["nul.csv", "AUX.tar.csv", "a:b.csv"])
def test_a_device_is_no_output_on_windows(cli, monkeypatch, name):
    monkeypatch.setattr(files, "_ON_WINDOWS", True)
    assert "Windows allows no file" in cli("track", "missing.mp4", "-o", name)[2]
    assert "No such file" in cli("track", "missing.mp4", "-o", "auxiliary.csv")[2]


def test_odd_names_fail_alone(cli, here):
    good = [os.fsdecode(b"caf\xe9.jpg"), "a [1].jpg", "new\nline.b.JPG"]
    for name in (*good, "x" * 251 + ".jpg"):  # its .json is too long
        put(f"in/{name}", "face")
    os.mkfifo("in/pipe.jpg")
    assert (
        "3 done, 0 up to date, 2 failed" in cli("segment", "in", "-o", "out", "--format", "json")[2]
    )
    assert (
        "0 done, 3 up to date, 2 failed" in cli("segment", "in", "-o", "out", "--format", "json")[2]
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in", "-o", ""], "--output is empty"),
        (["typo/", "-o", "out"], "No such file"),
        (["in", "-o", "out", "--model", "in/a.jpg"], "not a readable lipcore network model"),
        (["in", "-o", "in/a.jpg/out"], "a.jpg: not a folder"),
        (["in/a.jpg", "-o", "in/a.jpg/b.png"], "a.jpg: not a folder"),
    ],
)
def test_a_mistake_is_told_once_before_any_work(cli, arguments, cause):
    put("in/a.jpg", "face")
    status, _, message = cli("segment", *arguments)
    assert (status, cause in message, message.count("\n")) == (1, True, 1)
    assert [path.name for path in Path().iterdir()] == ["in"]
