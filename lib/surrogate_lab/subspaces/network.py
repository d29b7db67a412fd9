"""The network of a deep active subspace: one forward pass and one backward pass.

Several networks of one shape are evaluated together, one for each of `S` random starts. The rows
of the data run along the last axis, so a layer is `W @ a + b` as on paper.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import torch
from torch import Tensor

CHUNK = 2048  # rows held at once, so that working memory does not grow with n


@dataclass(frozen=True)
class Network:
    """The shape of f(x) = g(h(x)). Its parameters live outside, in `theta` of shape (S, P)."""

    encoder: tuple[int, ...]  # widths of h, from the D inputs to the d coordinates
    link: tuple[int, ...]  # hidden widths of g
    projects: bool = False  # whether the first layer is linear

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        """(inputs, outputs) of each layer."""
        return list(pairwise((*self.encoder, *self.link, 1)))

    @cached_property
    def sizes(self) -> list[int]:
        """How `theta` divides: weights, biases, weights, biases, ..."""
        return [size for fan_in, width in self.shapes for size in (width * fan_in, width)]

    @property
    def bottleneck(self) -> int:
        """Index of the layer whose output is z = h(x)."""
        return len(self.encoder) - 2

    def is_linear(self, layer: int) -> bool:
        """Swish follows every layer but the last of h, the last of g and a projection."""
        return layer in (self.bottleneck, len(self.shapes) - 1) or (self.projects and layer == 0)

    def layers(self, theta: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Views into `theta`: W (S, outputs, inputs) and b (S, outputs, 1) of each layer."""
        parts = theta.split_with_sizes(self.sizes, dim=1)
        return [
            (W.view(-1, width, fan_in), b.view(-1, width, 1))
            for W, b, (fan_in, width) in zip(parts[::2], parts[1::2], self.shapes, strict=True)
        ]

    def draw(self, starts: int, generator: torch.Generator) -> Tensor:
        """(S, P) parameters, uniform on ±1/sqrt(inputs) as `torch.nn.Linear` draws them."""
        bounds = [
            fan_in**-0.5 for fan_in, width in self.shapes for _ in range((fan_in + 1) * width)
        ]
        # Single precision, or one seed would not give the numbers that it gives `torch.nn.Linear`.
        uniform = torch.rand(starts, sum(self.sizes), generator=generator, dtype=torch.float32)
        return (2 * uniform.double() - 1) * torch.tensor(bounds, dtype=torch.float64)


def forward(network: Network, theta: Tensor, x: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    """Each layer's input a and pre-activation u = W a + b, all (S, width, n), for x of (D, n).

    The coordinates z are `u[network.bottleneck]` and the prediction is `u[-1]`.
    """
    a, inputs, pre_activations = x.expand(len(theta), -1, -1), [], []
    for layer, (W, b) in enumerate(network.layers(theta)):
        u = torch.baddbmm(b, W, a)
        inputs.append(a)
        pre_activations.append(u)
        a = u if network.is_linear(layer) else torch.nn.functional.silu(u)  # Swish: u s(u)
    return inputs, pre_activations


def backward(network: Network, theta: Tensor, pre_activations: list[Tensor]) -> list[Tensor]:
    """delta = df/du for each layer and each row, (S, width, n), by the chain rule.

    The derivative of one row's prediction by W is the outer product of delta and the input a.
    """
    layers, deltas = network.layers(theta), [torch.ones_like(pre_activations[-1])]
    for layer in reversed(range(len(layers) - 1)):
        delta = torch.bmm(layers[layer + 1][0].mT, deltas[0])
        if not network.is_linear(layer):
            delta = torch.ops.aten.silu_backward(delta, pre_activations[layer])  # times Swish'(u)
        deltas.insert(0, delta)
    return deltas


def evaluate(network: Network, theta: Tensor, x: Tensor, layer: int = -1) -> Tensor:
    """The output of a linear layer, (S, width, n): by default the prediction."""
    return torch.cat([forward(network, theta, rows)[1][layer] for rows in x.split(CHUNK, 1)], 2)


@dataclass(frozen=True)
class Trained:
    """What a solver returns for one output."""

    network: Network
    theta: Tensor  # (1, P)
    history: Tensor  # (steps,) training MSE after each step
    validation_mse: float = math.nan
    freedom: float = 0.0  # the effective number of parameters


@dataclass(frozen=True)
class Networks:
    """A trained network for each output. Methods take rows x of shape (n, D)."""

    fits: list[Trained]

    def __call__(self, x: Tensor) -> Tensor:
        """f(x), shape (k, n)."""
        return torch.cat([evaluate(fit.network, fit.theta, x.T)[0] for fit in self.fits])

    def encode(self, x: Tensor) -> Tensor:
        """h(x), shape (n, k d)."""
        z = [evaluate(fit.network, fit.theta, x.T, fit.network.bottleneck)[0] for fit in self.fits]
        return torch.cat(z).T
