"""The trainable twin of the C network, and the loop that fits it."""

import copy
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from lipcore import progress

# Where the processor has it, bfloat16 trains half again as fast; elsewhere it is far slower.
_BFLOAT16 = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)


class Conv(NamedTuple):
    """A layer. ``source`` and ``skip`` count maps back from this layer: 1 is the one before.

    Pairs are down and across. By default only a kernel of 3 is padded, and a pair is a dense layer.
    """

    outputs: int
    kernel: int | tuple[int, int] = 3
    stride: int | tuple[int, int] = 1
    source: int = 1
    skip: int = 0
    rectify: bool = True
    pad: tuple[int, int] | None = None


class ConvNet(nn.Module):
    """Layers as ``kernels.Network`` runs them, with a batch norm in each but the last."""

    def __init__(self, layers: Sequence[Conv], normalize: bool = True) -> None:
        super().__init__()
        self.layers, self.normalize = layers, normalize
        self.blocks = nn.ModuleList()
        widths = [3]
        for index, layer in enumerate(layers):
            last = index == len(layers) - 1
            plain = last or not normalize
            pad = layer.pad or int(layer.kernel == 3)
            conv = nn.Conv2d(
                widths[-layer.source], layer.outputs, layer.kernel, layer.stride, pad, bias=plain
            )
            norm = nn.Identity() if plain else nn.BatchNorm2d(layer.outputs)
            if last:
                nn.init.normal_(conv.weight, 0, 0.005)
            elif layer.skip and normalize:
                nn.init.constant_(norm.weight, 0.4)
            self.blocks.append(nn.Sequential(conv, norm))
            widths.append(layer.outputs)
        self.to(memory_format=torch.channels_last)

    @classmethod
    def from_arrays(cls, layers: Sequence[Conv], arrays: dict[str, NDArray[Any]]) -> "ConvNet":
        """The reverse of ``arrays``. The norms stay folded in."""
        network = cls(layers, normalize=False)
        for index, (conv, _) in enumerate(network.blocks):
            conv.weight.data.copy_(torch.tensor(arrays[f"weights{index}"]).permute(0, 3, 1, 2))
            conv.bias.data.copy_(torch.tensor(arrays[f"bias{index}"]))
        return network.eval()

    def state(self) -> dict[str, NDArray[Any]]:
        """All that is needed to train on, norms included."""
        return {name: value.numpy() for name, value in self.state_dict().items()}

    @classmethod
    def from_state(cls, layers: Sequence[Conv], state: dict[str, NDArray[Any]]) -> "ConvNet":
        """The reverse of ``state``."""
        network = cls(layers)
        network.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
        return network.eval()

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """(N, H, W, 3) windows to the last map, float32 (N, rows, columns, outputs)."""
        maps = [windows.permute(0, 3, 1, 2)]
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training and _BFLOAT16):
            for layer, block in zip(self.layers[:-1], self.blocks, strict=False):
                result = block(maps[-layer.source])
                if layer.skip:
                    skip = maps[-layer.skip]
                    if skip.shape != result.shape:
                        skip = functional.interpolate(skip, scale_factor=2)
                    result = result + skip[..., : result.shape[2], : result.shape[3]]
                maps.append(result.relu_() if layer.rectify else result)
        # The last layer gives coordinates, for which bfloat16's 8 bits are too few.
        return self.blocks[-1](maps[-1].float()).permute(0, 2, 3, 1)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The weights with batch norms folded in, and the wiring, as a model file holds them."""
        arrays, wiring = {}, []
        for index, (layer, block) in enumerate(zip(self.layers, self.blocks, strict=True)):
            conv, norm = copy.deepcopy(block).eval()
            if isinstance(norm, nn.BatchNorm2d):
                conv = nn.utils.fuse_conv_bn_eval(conv, norm)
            weights = conv.weight.detach().permute(0, 2, 3, 1).numpy()
            arrays[f"weights{index}"] = np.ascontiguousarray(weights, np.float16)
            arrays[f"bias{index}"] = conv.bias.detach().numpy()
            source, skip = index + 1 - layer.source, index + 1 - layer.skip if layer.skip else -1
            rectify = layer.rectify and index < len(self.layers) - 1
            wiring.append((source, skip, *conv.stride, *conv.padding, rectify))
        return {**arrays, "wiring": np.array(wiring, np.int32)}


def standardized(windows: NDArray[Any]) -> torch.Tensor:
    """(N, H, W, 3) windows as ``Picture.sample(standardize=True)`` gives them."""
    values = torch.from_numpy(windows).float()
    values -= values.mean(1, keepdim=True).mean(2, keepdim=True)
    deviation = torch.linalg.vector_norm(values, dim=(1, 2, 3), keepdim=True)
    return values.div_(deviation / math.sqrt(values[0].numel()) + 4)


def _orthogonalized(update: torch.Tensor) -> torch.Tensor:
    """Push a matrix's singular values toward 1 by Newton-Schulz iteration."""
    x = (update / (update.norm() + 1e-7)).to(torch.bfloat16 if _BFLOAT16 else torch.float32)
    x = x.T if update.shape[0] > update.shape[1] else x
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.T if update.shape[0] > update.shape[1] else x).float()


def fit(
    network: ConvNet,
    losses: Iterable[torch.Tensor],
    steps: int,
    rate: float,
) -> None:
    """Take a step on each of the losses.

    The hidden layers take orthogonalized steps (the Muon optimizer), which reach a lower error
    than Adam's in the same time; the first and last layers and the norms take Adam's.
    """
    hidden = [block[0].weight for block in network.blocks[1:-1]]
    rest = [p for p in network.parameters() if all(p is not h for h in hidden)]
    adam = torch.optim.AdamW(rest, rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    momenta = [torch.zeros_like(weight) for weight in hidden]
    # Folding a norm in scales a layer's weights, which it had left about 0.08 in size.
    sizes = [1 if network.normalize else float(weight.detach().std()) / 0.08 for weight in hidden]
    network.train()
    for step, loss in zip(progress.each(range(steps), "training"), losses, strict=False):
        pace = rate * min((step + 1) / 100, 1, 1.4 * (1 - step / steps))
        adam.param_groups[0]["lr"] = pace
        network.zero_grad()
        loss.backward()
        adam.step()
        with torch.no_grad():
            for weight, momentum, size in zip(hidden, momenta, sizes, strict=True):
                momentum.lerp_(weight.grad, 0.08)
                update = weight.grad.lerp(momentum, 0.92).permute(0, 2, 3, 1)
                flat = _orthogonalized(update.reshape(len(weight), -1))
                weight.mul_(1 - 0.05 * pace)
                scale = 0.2 * size * math.sqrt(max(flat.shape))
                weight.sub_(flat.reshape(update.shape).permute(0, 3, 1, 2), alpha=pace * scale)
    network.eval()
