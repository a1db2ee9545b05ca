"""Fitting the two towers, so that a moment of lips picks its own moment of sound."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lipcore import models
from lipcore.files import Arrays
from lipcore.speech.model import SOFTNESS
from lipcore.training.speech import recordings
from lipcore.training.speech.recordings import WINDOW, Recording

# A tower sees 0.1 s. With more it learns GRID's 51 words, and does worse on any others.
_TAPS, _WIDTH, _VECTOR = (3, 3, 1), 48, 24
_SHARES = {"grid": 0.4, "grid-s1": 0.3, "hdtf": 0.25, "cremad": 0.05}
_BATCH, _EXAMPLES_A_STEP = 24, 4
_MOMENT = 4  # steps that are matched as one


def train(clips: Sequence[Recording], steps: int, rng: np.random.Generator) -> Arrays:
    """The arrays of ``model.Towers``, from recordings that are in sync."""
    movement, voice = _examples(clips, max(steps * _EXAMPLES_A_STEP, _BATCH), rng)
    lips, sound = _tower(movement.shape[1]), _tower(voice.shape[1])
    optimizer = torch.optim.AdamW([*lips.parameters(), *sound.parameters()], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, steps + 20, pct_start=0.1)
    for _ in range(steps):
        rows = torch.randint(len(voice), (_BATCH,))
        tones = torch.exp(0.2 * torch.randn(_BATCH, voice.shape[1], 1))
        loss = _loss(_soft(lips(_other_lips(movement[rows]))), _soft(sound(voice[rows] * tones)))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return models.joined(lips=_arrays(lips), sound=_arrays(sound))


def _examples(
    clips: Sequence[Recording], count: int, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Each set gets its share, and within it each person the same."""
    people: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for clip in clips:
        people[clip.dataset][clip.person] += 1
    weights = np.array(
        [_SHARES[c.dataset] / len(people[c.dataset]) / people[c.dataset][c.person] for c in clips]
    )
    chosen = rng.choice(len(clips), count, p=weights / weights.sum())
    movement, voice = zip(*(recordings.example(clips[i], clips, rng) for i in chosen), strict=True)
    return torch.tensor(np.stack(movement)).mT, torch.tensor(np.stack(voice)).mT


def _other_lips(movement: Tensor) -> Tensor:
    """As another person, pose or tracker would give them: rescaled, mixed, some lost, and noisy."""
    count, channels, _ = movement.shape
    gains = torch.exp(0.3 * torch.randn(count, channels))
    gains[torch.rand(count, channels) < 0.1] = 0
    mixing = torch.diag_embed(gains) + 0.125 * torch.randn(count, channels, channels)
    noise = functional.interpolate(torch.randn(count, channels, WINDOW // 2), WINDOW, mode="linear")
    return mixing @ movement + 0.6 * torch.rand(count, 1, 1) * noise


def _loss(lips: Tensor, sound: Tensor) -> Tensor:
    """Cross entropy among the clip's other moments and other clips'. A step off counts as right."""
    starts = torch.arange(_MOMENT, WINDOW - _MOMENT, _MOMENT)
    seen = lips.unfold(2, _MOMENT, 1)[:, :, starts].transpose(1, 2).flatten(2) * 2
    heard = sound.unfold(2, _MOMENT, 1).transpose(1, 2).flatten(2)
    own = seen @ heard.mT
    foreign = torch.einsum("amv,bnv->ambn", seen, heard[:, ::_MOMENT])
    foreign = foreign.masked_fill(torch.eye(_BATCH, dtype=torch.bool)[:, None, :, None], -99)
    right = own.gather(2, (starts[:, None] + torch.arange(-1, 2)).expand(_BATCH, -1, -1))
    return (torch.cat([own, foreign.flatten(2)], 2).logsumexp(2) - right.logsumexp(2)).mean()


def _soft(vectors: Tensor) -> Tensor:
    return vectors / torch.sqrt((vectors**2).sum(1, keepdim=True) + SOFTNESS)


def _tower(channels: int) -> nn.Sequential:
    sizes = [channels, *[_WIDTH] * (len(_TAPS) - 1), _VECTOR]
    layers: list[nn.Module] = []
    for depth, taps in enumerate(_TAPS):
        layers += [nn.Conv1d(sizes[depth], sizes[depth + 1], taps, padding=taps // 2), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def _arrays(tower: nn.Sequential) -> Arrays:
    arrays = {}
    for depth, layer in enumerate(tower[::2]):
        arrays[f"weights{depth}"] = layer.weight.detach().numpy().T.astype(np.float16)
        arrays[f"biases{depth}"] = layer.bias.detach().numpy().astype(np.float16)
    return arrays
