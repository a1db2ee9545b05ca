"""The choice of a variant."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from lipcore import kernels

# The flags that Linux lists for each variant's instructions.
FLAGS = {
    "avx512": {"avx2", "fma", "avx512f", "avx512dq", "avx512bw", "avx512vl", "avx512_vnni"},
    "avxvnni": {"avx2", "fma", "avx_vnni"},
    "avx2": {"avx2", "fma"},
}


@pytest.mark.skipif(
    sys.platform != "linux" or os.uname().machine != "x86_64", reason="reads Linux's x86 flags"
)
def test_the_variants_are_those_that_the_system_reports():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    usable = [name for name, needed in FLAGS.items() if needed <= flags]
    # Old compilers cannot build AVX-VNNI, and old kernels do not list it.
    assert [name for name in kernels.instruction_sets() if name != "avxvnni"] == [
        *(name for name in usable if name != "avxvnni"),
        "baseline",
    ]


def test_the_environment_forces_a_variant():
    code = "from lipcore import kernels; print(kernels.instruction_set())"
    forced = os.environ | {"LIPCORE_ISA": "baseline"}
    printed = subprocess.check_output([sys.executable, "-P", "-c", code], env=forced, text=True)
    assert printed.strip() == "baseline"


def test_an_unknown_variant_is_refused():
    with pytest.raises(ValueError, match=r"mmx.*baseline"):
        kernels.use_instruction_set("mmx")
