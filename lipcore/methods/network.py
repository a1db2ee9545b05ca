"""The default method: a detector, a lip network, an edge network and a part network."""

from collections.abc import Iterator

from lipcore.kernels import Picture
from lipcore.methods.method import Method
from lipcore.methods.network_follower import NetworkFinder
from lipcore.models import networks
from lipcore.models.networks import Networks
from lipcore.observe import network, parts, search
from lipcore.results.lips import Lips
from lipcore.settings import NetworkSettings
from lipcore.windows import Window


def find(
    model: Networks, picture: Picture, hint: Window | None, settings: NetworkSettings, seed: int
) -> Iterator[Lips]:
    """The lips at the user's ``hint``, or else of each face. Nothing here is random."""
    for first, face in search.everywhere(model, picture, settings.threshold, hint):
        seen = network.study(model.lips, picture, first.window)
        lips = Lips.from_points(
            seen.points,
            seen.shut > 0,
            (picture.height, picture.width),
            seen.confidence,
            face.result() if face else None,
            parted=seen.shut < network.PARTED,
        )
        lips.pixels = parts.Deferred(model.parts, picture, seen.window, mirror=True)
        lips.hidden_estimate = seen.hidden_share
        yield lips


METHOD = Method(
    name="network",
    settings=NetworkSettings,
    load=networks.load,
    in_photo=find,
    in_video=NetworkFinder,
    trainer="lipcore.training.custom:fit_network",
)
