"""Train the shipped models from the public sets, after ``teachers`` has labelled them::

    python -P -m lipcore.training.recipe DATA OUTPUT [STEP ...] [--leave-out SET] [--commit HASH]

Each step keeps its result under OUTPUT, so steps can be run one at a time.
"""

from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
import typer

from lipcore.training.color import steps as color
from lipcore.training.data import sources
from lipcore.training.data import steps as banks
from lipcore.training.dbn import steps as dbn
from lipcore.training.networks import cover_network, finder_steps
from lipcore.training.networks import steps as networks
from lipcore.training.speech import steps as speech
from lipcore.training.synthetic.heads import steps as heads
from lipcore.training.workshop import Workshop

STEPS: dict[str, Callable[[Workshop, np.random.Generator], None]] = {
    "banks": banks.cut,
    "scenes": banks.cut_scenes,
    "things": banks.draw_things,
    "draw": banks.draw_mouths,
    "heads": heads.render_mouths,
    "second-head": heads.render_second_head,
    "head-faces": heads.render_faces,
    "proposals": finder_steps.train_proposals,
    "polish-proposals": finder_steps.polish_proposals,
    "mouth-check": finder_steps.train_mouth_check,
    "face-check": finder_steps.train_face_check,
    "finder": finder_steps.ship,
    "steady-eyes": finder_steps.steady_eyes,
    "rendered": banks.cut_rendered,
    "draft": networks.draft_lips,
    "teacher": networks.draft_parts,
    "relabel": networks.relabel_openings,
    "lips": networks.train_lips,
    "adopt": networks.adopt,
    "polish": networks.polish,
    "readopt": networks.readopt,
    "repolish": networks.repolish,
    "last-adopt": networks.last_adopt,
    "close-ups": finder_steps.close_ups,
    "finish": networks.finish,
    "edges": networks.train_edges,
    "parts": networks.train_parts,
    "polish-parts": networks.polish_parts,
    "network": networks.ship,
    "cover": cover_network.train_cover,
    "polish-cover": cover_network.polish_cover,
    "cascade": color.train_cascade,
    "color": color.train_color,
    "dbn-labels": dbn.redraw_labels,
    "dbn-coarse": dbn.train_coarse,
    "dbn-observers": dbn.train_observers,
    "dbn-points": dbn.train_pointwise,
    "dbn": dbn.train_dbn,
    "speech": speech.train_speech,
}
_OPTIONAL = tuple(name for name in sources.NAMES if name not in sources.TEACHERS)


def main(
    data: Path,
    output: Path,
    steps: Annotated[
        list[str] | None, typer.Argument(help=f"Of {', '.join(STEPS)}. Default: all.")
    ] = None,
    leave_out: Annotated[list[str] | None, typer.Option(help="A set not to use.")] = None,
    length: Annotated[float, typer.Option(help="Scales how long everything trains.")] = 1,
    pretrain: Annotated[bool, typer.Option(help="Whether the DBNs start from RBMs.")] = True,
    commit: Annotated[
        str, typer.Option(help="The commit of this recipe, for the models' stamps.")
    ] = metadata.version("lipcore"),
    seed: int = 0,
) -> None:
    """Write the model files."""
    for given, known in ((steps, STEPS), (leave_out, _OPTIONAL)):
        if unknown := set(given or ()) - set(known):
            raise typer.BadParameter(f"{', '.join(unknown)}: not one of {', '.join(known)}")
    cv2.setNumThreads(1)  # the crops are too small to share out
    torch.set_flush_denormal(True)
    used = [name for name in sources.NAMES if name not in (leave_out or ())]
    shop = Workshop(data, output, used, length, pretrain, commit, seed)
    for step in steps or STEPS:
        torch.manual_seed(seed)
        shop.record(step)
        STEPS[step](shop, np.random.default_rng(seed))


if __name__ == "__main__":
    typer.run(main)
