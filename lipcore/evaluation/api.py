"""``lipcore.evaluate``."""

from pathlib import Path

from lipcore import files, methods
from lipcore.errors import InputError
from lipcore.evaluation import labels, report
from lipcore.evaluation import sheet as sheets
from lipcore.evaluation.labels import GivenNames
from lipcore.export import overlay
from lipcore.export.lips_files import Scheme
from lipcore.files import StrPath
from lipcore.methods import AnyMethod


def evaluate(
    folder: StrPath,
    *,
    method: AnyMethod = "network",
    model: StrPath | None = None,
    scheme: Scheme | None = None,
    names: GivenNames = None,
    sheet: StrPath | None = None,
) -> report.Summary:
    """Score a method on your own labelled pictures.

    Parameters
    ----------
    folder : path
        Pictures with masks, label maps, or ``.pts``, LabelMe, COCO, CVAT or DeepLabCut labels.
    method : {"network", "color", "fused", "dbn"}
        The method to score.
    model : path, optional
        A model file from ``train``, in place of the shipped one.
    scheme : {"celebamask", "face-parsing", "helen", "lapa", "lipcore"}, optional
        The numbers in label maps, if they follow one of these.
    names : dict, optional
        lipcore's name for each of your own label names, numbers or ``"#rrggbb"`` colors, such as
        ``{1: "upper", 2: "lower"}`` or ``{"LC": "left_corner"}``.
    sheet : path, optional
        A picture to write, of the worst cases.

    Returns
    -------
    dict
        The number of ``"mouths"``, and each score that the labels allow.

    Raises
    ------
    InputError
        If a label cannot be read with certainty. The message names the file and the cause.

    Notes
    -----
    What was inferred or left out is logged to ``logging.getLogger("lipcore")``, as ``INFO``.

    Examples
    --------
    >>> import pathlib, shutil
    >>> from PIL import Image
    >>> pathlib.Path("scored").mkdir()
    >>> _ = shutil.copy("face.jpg", "scored/a.jpg")
    >>> Image.fromarray(lips.mask("mouth")).save("scored/a_mask.png")
    >>> scores = lipcore.evaluate("scored")
    >>> scores["mouths"], scores["hammoude"] < 0.05
    (1, True)
    """
    methods.named(method).load(model)  # a wrong model is told before the labels are read
    if sheet is not None and Path(sheet).suffix.lower() not in overlay.PICTURE_SUFFIXES:
        raise InputError(f"{sheet}: a sheet's name ends in {', '.join(overlay.PICTURE_SUFFIXES)}")
    found = labels.read_folder(folder, scheme, names)
    if sheet is not None:
        files.check_is_no_input(sheet, found.files)
    summary, cases = report.run(found.labels, method, model)
    if sheet is not None:
        sheets.save(cases, sheet)
    return summary
