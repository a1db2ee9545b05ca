"""Build the sdist and every wheel that a Linux x86-64 machine can, and run the main job from each.

docs/platforms.md lists what it needs. Run it with Python 3.11, the oldest that the wheels serve.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import venv
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import PathDistribution
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

CHECKOUT = Path(__file__).resolve().parent.parent
PYTHON = "3.11"
ROUNDING = 0.05  # the most by which a platform's results may differ from this machine's, in pixels
ZIG = (sys.executable, "-m", "ziglang")

# The oldest systems for which docs/platforms.md promises wheels of every dependency: uv's name
# for the platform, its Python, and for a Mac its version.
OLDEST_SYSTEMS = (
    ("x86_64-manylinux_2_28", PYTHON, ""),
    ("aarch64-manylinux_2_28", PYTHON, ""),
    ("x86_64-pc-windows-msvc", PYTHON, ""),
    ("aarch64-pc-windows-msvc", "3.12", ""),
    ("x86_64-apple-darwin", PYTHON, "12.0"),
    ("aarch64-apple-darwin", PYTHON, "14.0"),
)
VARIANTS = {"x86_64": ("avx2", "avxvnni", "avx512"), "aarch64": ("dotprod",)}
# No Python for these runs here, so only csrc/ is built: Zig's target, Meson's system.
COMPILED_ONLY = {
    "aarch64-macos": "darwin",
    "x86_64-macos": "darwin",
    "aarch64-windows-gnu": "windows",
}


@dataclass(frozen=True)
class Platform:
    """A platform whose Python runs here."""

    name: str
    """As ``sysconfig.get_platform`` gives it."""
    uv_name: str
    python: Sequence[object]
    """The command that starts its Python."""
    environment: Mapping[str, str] = field(default_factory=dict)
    build_options: Sequence[str] = ()
    """For Meson, when this is not the machine's own platform."""
    pins: Sequence[str] = ()
    """Versions of dependencies that its emulator needs."""


def run(*command: object, **options: Any) -> str:
    """Run a command quietly, and return its output. If it fails, stop the release with that."""
    words, start = [*map(str, command)], time.monotonic()
    print("+", shlex.join(words), end="", flush=True)
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", **options)
    print(f"  # {time.monotonic() - start:.0f} s", flush=True)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
    return done.stdout


def program(name: str) -> str:
    """The full path of a program, since jobs run with no PATH."""
    return shutil.which(name) or sys.exit(f"{name} is not installed")


def cross_file(work: Path, target: str, system: str) -> str:
    """Meson's option to compile for one of Zig's targets, with its Clang."""
    processor, path = target.split("-")[0], work / f"{target}.ini"
    path.write_text(
        f"[binaries]\nc = {[*ZIG, 'cc', '-target', target]}\nar = {[*ZIG, 'ar']}\n"
        f"[host_machine]\nsystem = '{system}'\ncpu_family = '{processor}'\n"
        f"cpu = '{processor}'\nendian = 'little'\n"
        "[properties]\nneeds_exe_wrapper = true\n"
    )
    return f"--cross-file={path}"


def python_details(work: Path, name: str, headers: Path, library: Path | None = None) -> str:
    """Meson's option to build for another Python (PEP 739). Only Windows links its ``library``."""
    suffix = ".pyd" if library else ".abi3.so"
    links = dict.fromkeys(("dynamic", "dynamic-stableabi", "dynamic_stableabi"), str(library))
    details = {
        "schema_version": "1.0",
        "base_prefix": str(headers),
        "platform": name,
        "language": {"version": PYTHON},
        "implementation": {"name": "cpython"},
        "abi": {"flags": [], "extension_suffix": suffix, "stable_abi_suffix": suffix},
        "libpython": {"link_extensions": library is not None, **(links if library else {})},
        "c_api": {"headers": str(headers)},
    }
    path = work / f"{name}.json"
    path.write_text(json.dumps(details))
    return f"-Dpython.build_config={path}"


def native(work: Path) -> Platform:
    """This machine, in an empty environment: an installed lipcore would hide the wheel's."""
    venv.create(work / "empty", symlinks=True)
    return Platform("linux-x86_64", "x86_64-manylinux_2_36", [work / "empty/bin/python"])


def arm64(work: Path, root: Path) -> Platform:
    """Debian's arm64 Python, unpacked under ``root``, on QEMU."""
    headers = work / "arm64-headers"
    shutil.copytree(root / f"usr/include/python{PYTHON}", headers)
    shutil.copy(root / f"usr/include/aarch64-linux-gnu/python{PYTHON}/pyconfig.h", headers)
    # Python takes this script for itself, so that the programs it starts are emulated too.
    python = work / "arm64-python"
    emulated = [program("qemu-aarch64"), "-cpu", "neoverse-n1", "-L", root, "-0", python]
    python.write_text(
        f'#!/bin/sh\nexec {shlex.join(map(str, [*emulated, root / "usr/bin/python3"]))} "$@"\n'
    )
    python.chmod(0o755)
    options = (
        cross_file(work, "aarch64-linux-gnu.2.28", "linux"),
        python_details(work, "linux-aarch64", headers),
    )
    environment = {"PYTHONHOME": str(root / "usr")}
    return Platform("linux-aarch64", "aarch64-manylinux_2_28", [python], environment, options)


def windows(work: Path, root: Path) -> Platform:
    """The Windows Python in ``root``, on Wine, with its own C library in place of Wine's."""
    options = (
        cross_file(work, "x86_64-windows-gnu", "windows"),
        python_details(work, "win-amd64", root / "include", root / "libs/python3.lib"),
    )
    environment = {
        "WINEPREFIX": str(work / "wine"),
        "WINEDEBUG": "-all",
        "LC_ALL": "C.UTF-8",  # or Wine cannot store a name with an accent
        "WINEDLLOVERRIDES": "ucrtbase=n,b",
        "WINEPATH": str(root / "Library/bin"),
    }
    python = [program("wine"), root / "python.exe"]
    pins = ["typer<0.20"]  # the newest loads a Rust library, which fails to load on Wine 8
    return Platform("win-amd64", "x86_64-pc-windows-msvc", python, environment, options, pins)


def build_wheel(source: Path, platform: Platform, work: Path, output: Path) -> Path:
    """A wheel from the unpacked sdist, repaired if it is for Linux."""
    raw, repaired = work / f"raw-{platform.name}", work / f"repaired-{platform.name}"
    build = work / f"build-{platform.name}"
    options = [f"-Cbuild-dir={build}", *(f"-Csetup-args={each}" for each in platform.build_options)]
    run(
        *(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", raw, *options, source),
        env=os.environ | {"_PYTHON_HOST_PLATFORM": platform.name},
    )
    check_variants(build, platform.uv_name.split("-")[0])
    (wheel,) = raw.iterdir()
    if platform.name.startswith("linux"):
        run(sys.executable, "-m", "auditwheel", "repair", "-w", repaired, wheel)
        (wheel,) = repaired.iterdir()
    run(sys.executable, "-m", "abi3audit", "--strict", wheel)
    return Path(shutil.copy(wheel, output))


def run_job(
    source: Path, wheel: Path, platform: Platform, work: Path, *, kernel_tests: bool
) -> dict[str, Any]:
    """Install a wheel, and run the main job with no PATH. Returns each variant's results."""
    folder = work / platform.name
    packages, results = folder / "packages", folder / "results.json"
    extra = ["hypothesis", "pytest", "scikit-video"] if kernel_tests else []
    run(
        *("uv", "pip", "install", "--target", packages, "--only-binary", ":all:"),
        *("--python-platform", platform.uv_name, "--python-version", PYTHON),
        *(f"{wheel}[demo]", *platform.pins, *extra),
    )
    shutil.copy(source / "scripts/main_job.py", folder)
    bare = {"PATH": "", "HOME": str(folder), "PYTHONPATH": str(packages), **platform.environment}
    run(*platform.python, "main_job.py", results.name, cwd=folder, env=bare)
    if kernel_tests:
        shutil.copytree(source / "tests", folder / "tests")
        shutil.copy(source / "pyproject.toml", folder)
        # An emulator is tens of times slower, so there each property gets fewer random cases.
        profile = "emulated" if platform.build_options else "seeded"
        pytest = *platform.python, "-m", "pytest", "-q", f"--hypothesis-profile={profile}"
        print(run(*pytest, "tests/kernels", cwd=folder, env=bare).splitlines()[-1], flush=True)
    return json.loads(results.read_text())


def compare(name: str, results: dict[str, Any], expected: dict[str, list[float]]) -> None:
    """Print how far each variant's results lie from the expected ones, and stop if too far."""
    for variant, answers in results.items():
        apart = {key: np.abs(np.subtract(answers[key], expected[key])).max() for key in expected}
        print(name, variant, *(f"{key}: {value:.2g}," for key, value in apart.items()), flush=True)
        if not all(value <= ROUNDING for value in apart.values()):
            raise SystemExit(f"{name} with {variant} differs by more than {ROUNDING}")


def check_variants(build: Path, processor: str) -> None:
    """Stop if a compiler's refusal of some option left a variant out."""
    for variant in VARIANTS[processor]:
        if not any(build.glob(f"csrc/*kernels_{variant}_*")):
            raise SystemExit(f"{build} lacks the {variant} kernels")


def compile_kernels(source: Path, work: Path, target: str, system: str) -> None:
    """Build every variant of csrc/ for a target, as a project of its own."""
    project = work / target
    shutil.copytree(source / "csrc", project / "csrc")
    (project / "meson.build").write_text("project('csrc', 'c')\nsubdir('csrc')\n")
    options = ("-Dbuildtype=release", "-Dc_std=c11")
    run("meson", "setup", cross_file(work, target, system), *options, "build", cwd=project)
    run("meson", "compile", "-C", "build", cwd=project)
    check_variants(project / "build", target.split("-")[0])


def check_dependencies(wheel: Path) -> None:
    """Stop unless every dependency has a wheel for each of the oldest systems."""
    (info,) = (path for path in zipfile.Path(wheel).iterdir() if path.name.endswith(".dist-info"))
    wanted = [line for line in PathDistribution(info).requires or () if "extra ==" not in line]
    for platform, python, macos in OLDEST_SYSTEMS:
        run(
            *("uv", "pip", "compile", "-", "--only-binary", ":all:"),
            *("--python-platform", platform, "--python-version", python),
            input="\n".join(wanted),
            env=os.environ | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {}),
        )


def _folder(help_text: str) -> Any:
    return typer.Option(help=help_text, exists=True, file_okay=False, resolve_path=True)


def main(
    output: Annotated[Path, typer.Option(help="Where the files go.", resolve_path=True)] = Path(
        "dist"
    ),
    arm64_root: Annotated[Path | None, _folder("Debian's arm64 Python, unpacked.")] = None,
    windows_python: Annotated[Path | None, _folder("A Windows Python, with its headers.")] = None,
    cross_compile: Annotated[bool, typer.Option(help="Build csrc/ for the rest.")] = True,
    kernel_tests: Annotated[bool, typer.Option(help="Also run tests/kernels on each.")] = True,
) -> None:
    """Build the files of a release from the last commit, and try each."""
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        work = Path(folder)
        run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "-o", work, CHECKOUT)
        (sdist,) = work.glob("*.tar.gz")
        shutil.copy(sdist, output)
        with tarfile.open(sdist) as archive:
            archive.extractall(work, filter="data")
        source = work / sdist.name.removesuffix(".tar.gz")

        # First, because this soon shows what Clang refuses.
        for target, system in COMPILED_ONLY.items() if cross_compile else ():
            compile_kernels(source, work, target, system)

        platforms = [native(work)]
        if arm64_root:
            platforms.append(arm64(work, arm64_root))
        if windows_python:
            platforms.append(windows(work, windows_python))
        expected = None
        for platform in platforms:
            wheel = build_wheel(source, platform, work, output)
            results = run_job(source, wheel, platform, work, kernel_tests=kernel_tests)
            expected = expected or results["baseline"]
            compare(platform.name, results, expected)
        check_dependencies(wheel)
    print(*sorted(output.iterdir()), sep="\n")


if __name__ == "__main__":
    typer.run(main)
