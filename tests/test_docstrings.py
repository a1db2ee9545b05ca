"""Every public name is documented, and every example in a docstring runs."""

import doctest
import importlib
import inspect
import re
import shutil
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import lipcore
import samples

ROOT = Path(__file__).parents[1]
# The kernels that the reference shows. The others are for lipcore's own use.
KERNELS = re.search(r":members: (.+)", (ROOT / "docs/reference.md").read_text())[1].split(", ")


def public_names():
    for module, names in ((lipcore, lipcore.__all__), (lipcore.kernels, KERNELS)):
        for name in names:
            value = getattr(module, name)
            if callable(value):
                yield name, value
            if inspect.isclass(value) and not issubclass(value, Exception):
                for member, function in vars(value).items():
                    is_code = isinstance(function, property | cached_property | classmethod)
                    if not member.startswith("_") and (is_code or inspect.isfunction(function)):
                        yield f"{name}.{member}", getattr(value, member)


def examples():
    """Those of every module that has any. The others are not imported: some need torch."""
    names = ["lipcore.kernels._native"]
    for source in sorted((ROOT / "lipcore").rglob("*.py")):
        if ">>>" in source.read_text(encoding="utf-8"):
            parts = source.relative_to(ROOT).with_suffix("").parts
            names.append(".".join(parts).removesuffix(".__init__"))
    for name in names:
        yield from doctest.DocTestFinder().find(importlib.import_module(name))


def described(text):
    """The names in a docstring's Parameters and Attributes."""
    sections = re.findall(
        r"^(?:Parameters|Attributes|Other Parameters)\n-+\n(.*?)(?=^[A-Z][\w ]+\n-+\n|\Z)",
        text,
        re.DOTALL | re.MULTILINE,
    )
    heads = re.findall(r"^(\*{0,2}\w[^:\n]*)", "\n".join(sections), re.MULTILINE)
    return set(re.findall(r"\w+", " ".join(heads)))


def faults(value):
    text = inspect.getdoc(value)
    if not text:
        yield "no docstring"
    elif callable(value):
        if not re.search(r"^Examples\n-+\n.*>>>", text, re.DOTALL | re.MULTILINE):
            yield "no example"
        if inspect.isclass(value) and issubclass(value, Exception):
            return
        signature = inspect.signature(value)
        parameters = {name for name in signature.parameters if not name.startswith("_")}
        if missing := parameters - described(text) - {"self"}:
            yield f"does not describe {sorted(missing)}"
        returns = not inspect.isclass(value) and signature.return_annotation not in (None, "None")
        if returns and not re.search(r"^(Returns|Yields)\n-+\n", text, re.MULTILINE):
            yield "does not say what it returns"


@pytest.mark.parametrize(("name", "value"), [pytest.param(*p, id=p[0]) for p in public_names()])
def test_a_public_name_is_documented(name, value):
    assert not list(faults(value)), name


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    Image.fromarray(samples.face()).save(folder / "face.jpg")
    samples.write_video(folder / "talk.mp4", samples.carphone_frames()[:15], sound=0, format="mov")
    return folder


@pytest.mark.parametrize(
    "test", [test for test in examples() if test.examples], ids=lambda test: test.name
)
def test_an_example_runs(test, inputs, request, tmp_path, monkeypatch):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    test.globs |= {"lipcore": lipcore, "np": np}
    code = "".join(example.source for example in test.examples)
    if "lips" in code:
        test.globs["lips"] = lipcore.segment("face.jpg")
    if "track" in code:
        test.globs["track"] = lipcore.track("talk.mp4")
    if "labelled" in code:
        shutil.copytree(request.getfixturevalue("labelled"), "labelled")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test).failed
