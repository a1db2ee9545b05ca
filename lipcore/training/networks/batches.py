"""Views of several banks, mixed into batches."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from lipcore.files import Arrays
from lipcore.training.data.banks import Bank
from lipcore.training.synthetic.mouth_views import MouthViews, View
from lipcore.training.workshop import Workshop

Source = tuple[Bank, dict[str, float]]
"""A bank, and the share of all views that each of its groups gives."""

Shares = dict[str, dict[str, float]]
"""For each bank, the share of all views that each of its groups gives."""

_ROUND = 512  # batches; a view comes up again only after about a quarter as many
_USES = 4


def sources_of(shop: Workshop, shares: Shares, labels: Arrays | None = None) -> list[Source]:
    """The rows that ``shares`` asks for, in memory. ``labels`` replaces the mouths' table."""
    sources = []
    for name, groups in shares.items():
        if (shop.output / name).exists():
            bank = shop.bank(name)
            table = labels if name == "mouths" and labels else bank.table
            rows = np.flatnonzero(np.isin(table["group"], list(groups)) & ~table["held_out"])
            if len(rows):
                sources.append((Bank(bank.crops, table).part(rows), groups))
    return sources


def mixed(
    sources: Sequence[Source],
    count: int,
    viewer: Callable[[Bank], MouthViews],
    rng: np.random.Generator,
) -> Iterator[View]:
    """``count`` views, each group as often as its share says."""
    totals = np.array([sum(shares.values()) for _, shares in sources])
    order = rng.choice(len(sources), count, p=totals / totals.sum())
    views = [
        map(viewer(bank).view, bank.draw(shares, int((order == index).sum()), rng))
        for index, (bank, shares) in enumerate(sources)
    ]
    return (next(views[index]) for index in order)


def batches(
    sources: Sequence[Source],
    steps: int,
    size: int,
    viewer: Callable[[Bank], MouthViews],
    rng: np.random.Generator,
) -> Iterator[list[View]]:
    """``steps`` batches. Making a view takes as long as learning from it, so each is used a few
    times, half of them mirrored."""
    fresh = mixed(sources, steps * size // _USES, viewer, rng)
    for first in range(0, steps, _ROUND):
        count = min(_ROUND, steps - first)
        views = [next(fresh) for _ in range(count * size // _USES)]
        views += [view.mirrored() for view in views]
        order = np.concatenate([rng.permutation(len(views)) for _ in range(_USES // 2)])
        for rows in order.reshape(count, size):
            yield [views[row] for row in rows]
