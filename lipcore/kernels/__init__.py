"""The C kernels. Those that the reference shows take any NumPy arrays, never change them, and
release the GIL. The other names are for lipcore's own use.

The fastest variant that the processor can run is chosen on import. The environment variable
``LIPCORE_ISA`` (``baseline``, ``avx2``, ``avxvnni``, ``avx512`` or ``dotprod``) forces one.
"""

import os

try:
    from lipcore.kernels._native import (
        Cascade,
        Glance,
        LipReader,
        Picture,
        Pursuit,
        Window,
        class_scores,
        decoded_window,
        dense,
        excerpt,
        expectation,
        extent,
        fill,
        flow,
        instruction_set,
        instruction_sets,
        inverse,
        join_arcs,
        jump_signs,
        keep_shares,
        lip_normals,
        mouth_window,
        normals,
        patches,
        propose,
        rasterize,
        ribbon,
        size_from_log,
        standardize,
        switching,
        use_instruction_set,
        vertex_normals,
    )
except ModuleNotFoundError as error:
    if error.name != "lipcore.kernels._native":
        raise
    raise ImportError(
        "lipcore was imported from its source folder, which has no compiled kernels. "
        "Start Python from another folder, or with `python -P`, to get the installed package."
    ) from None

from lipcore.kernels.gmm import gmm_log_likelihood
from lipcore.kernels.level_set import evolve_level_set
from lipcore.kernels.network import Network
from lipcore.kernels.resampling import effective_sample_size, resample

if forced := os.environ.get("LIPCORE_ISA"):
    use_instruction_set(forced)

__all__ = [
    "Cascade",
    "Glance",
    "LipReader",
    "Network",
    "Picture",
    "Pursuit",
    "Window",
    "class_scores",
    "decoded_window",
    "dense",
    "effective_sample_size",
    "evolve_level_set",
    "excerpt",
    "expectation",
    "extent",
    "fill",
    "flow",
    "gmm_log_likelihood",
    "instruction_set",
    "instruction_sets",
    "inverse",
    "join_arcs",
    "jump_signs",
    "keep_shares",
    "lip_normals",
    "mouth_window",
    "normals",
    "patches",
    "propose",
    "rasterize",
    "resample",
    "ribbon",
    "size_from_log",
    "standardize",
    "switching",
    "use_instruction_set",
    "vertex_normals",
]
