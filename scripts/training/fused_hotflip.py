"""The text networks' forward pass and HotFlip as compiled loops, for long training on a CPU.

``TextCNN.forward`` and ``text.hotflip`` are the definitions. These give the same results for one
sentence at a time, and after a substitution they recompute only the windows that it touches.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from robustbook import text
from robustbook._compiled import compiled
from robustbook.text.network import NOTHING, trimmed
from robustbook.text.search import chosen, random_choices

_compiled = compiled(fastmath=True, error_model="numpy")


class HotFlip(NamedTuple):
    """The two details in which implementations of HotFlip differ. The defaults are the library's.

    ``keep_worst`` returns the step that had the least true margin, which may be the clean
    sentence; otherwise the last step is returned. ``fresh_gradients`` takes a new gradient after
    each substitution; otherwise the gradient at the clean sentence chooses all of them.
    """

    keep_worst: bool = True
    fresh_gradients: bool = True


def clean_and_attacked_losses(
    model: text.TextCNN, options: Tensor, y: Tensor, delta: int, attack: HotFlip | None
) -> tuple[Tensor, Tensor]:
    """The mean cross-entropy without and with substitutions. No ``attack`` means random ones."""
    taps, kinds = _taps_and_kinds(model, options)
    if attack is None:
        choices = random_choices(kinds, delta)
    else:
        choices = _hotflip_choices(model, taps, kinds, y, delta, attack)
    both = _logits(model, taps, torch.cat([kinds[:, :, 0], chosen(kinds, choices)]))
    clean, attacked = both.chunk(2)
    return F.cross_entropy(clean, y), F.cross_entropy(attacked, y)


def clean_loss(model: Any, options: Tensor, y: Tensor) -> Tensor:
    taps, kinds = _taps_and_kinds(model, options[:, :, :1])
    return F.cross_entropy(_logits(model, taps, kinds[:, :, 0]), y)


@torch.no_grad()
def attacked_logits(
    model: text.TextCNN, options: Tensor, y: Tensor, delta: int, attack: HotFlip
) -> Tensor:
    taps, kinds = _taps_and_kinds(model, options)
    choices = _hotflip_choices(model, taps, kinds, y, delta, attack)
    return _logits(model, taps, chosen(kinds, choices))


def _taps_and_kinds(model: text.TextCNN, options: Tensor) -> tuple[Tensor, Tensor]:
    """The taps of the symbols that occur, and the options as row numbers of those taps."""
    options = trimmed(options)
    occurs = torch.zeros(len(model.vectors), dtype=torch.bool)
    occurs[NOTHING] = True  # so that the padding keeps its number
    occurs[options] = True
    return model.taps(occurs.nonzero()[:, 0]).contiguous(), (occurs.cumsum(0) - 1)[options]


def _logits(model: text.TextCNN, taps: Tensor, symbols: Tensor) -> Tensor:
    return model.head(_Pooled.apply(taps, model.convolution.bias, symbols.contiguous().numpy()))


def _hotflip_choices(
    model: text.TextCNN, taps: Tensor, kinds: Tensor, y: Tensor, delta: int, attack: HotFlip
) -> Tensor:
    dense = [layer for layer in model.head if isinstance(layer, nn.Linear)]
    head = tuple((layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in dense)
    bias: Any = model.convolution.bias
    arrays = (part.detach().numpy() for part in (taps, bias, kinds, y))
    return torch.from_numpy(_hotflip(*arrays, head, delta, *attack))


class _Pooled(torch.autograd.Function):
    """The mean, over each sentence's windows, of the convolution's output after the ReLU."""

    @staticmethod
    def forward(ctx: Any, taps: Tensor, bias: Tensor, symbols: NDArray) -> Tensor:
        pooled, active = _forward(taps.detach().numpy(), bias.detach().numpy(), symbols)
        ctx.shape, ctx.arguments = taps.shape, (symbols, active)
        return torch.from_numpy(pooled)

    @staticmethod
    def backward(ctx: Any, *slopes: Tensor) -> Any:
        to_taps = np.zeros(ctx.shape, np.float32)
        found = _backward(to_taps, *ctx.arguments, slopes[0].contiguous().numpy())
        return *map(torch.from_numpy, found), None


@numba.njit(inline="always")
def _convolve(taps: NDArray, bias: NDArray, sentence: NDArray, features: NDArray) -> None:
    """Fill the first rows of ``features``, one for each window, with the convolution's output."""
    width, channels = taps.shape[1:]
    for t in range(len(sentence) + width - 1):
        for c in range(channels):
            features[t, c] = bias[c]
    for place, kind in enumerate(sentence):
        for tap in range(width):
            window, added = features[place + width - 1 - tap], taps[kind, tap]
            for c in range(channels):
                window[c] += added[c]


@numba.njit(inline="always")
def _pool(features: NDArray) -> NDArray:
    total = np.zeros(features.shape[1], np.float32)
    for window in features:
        for c in range(len(total)):
            total[c] += max(window[c], np.float32(0))
    return total / np.float32(len(features))


@_compiled
def _forward(taps: NDArray, bias: NDArray, symbols: NDArray) -> tuple[NDArray, NDArray]:
    rim, channels = taps.shape[1] - 1, len(bias)
    features = np.empty((symbols.shape[1] + rim, channels), np.float32)
    pooled = np.empty((len(symbols), channels), np.float32)
    active = np.empty((len(symbols), len(features), channels), np.bool_)
    for row in range(len(symbols)):
        length = np.count_nonzero(symbols[row])
        _convolve(taps, bias, symbols[row, :length], features)
        pooled[row] = _pool(features[: length + rim])
        for t in range(length + rim):
            for c in range(channels):
                active[row, t, c] = features[t, c] > 0
    return pooled, active


@_compiled
def _backward(
    to_taps: NDArray, symbols: NDArray, active: NDArray, slopes: NDArray
) -> tuple[NDArray, NDArray]:
    width, channels = to_taps.shape[1:]
    to_bias, to_features = np.zeros(channels, np.float32), np.empty(active.shape[1:], np.float32)
    for row in range(len(symbols)):
        length = np.count_nonzero(symbols[row])
        slope = slopes[row] / np.float32(length + width - 1)
        for t in range(length + width - 1):
            for c in range(channels):
                to_features[t, c] = slope[c] * np.float32(active[row, t, c])
            for c in range(channels):
                to_bias[c] += to_features[t, c]
        for place in range(length):
            for tap in range(width):
                total, added = (
                    to_taps[symbols[row, place], tap],
                    to_features[place + width - 1 - tap],
                )
                for c in range(channels):
                    total[c] += added[c]
    return to_taps, to_bias


@_compiled
def _margin_and_slope(pooled: NDArray, head: tuple, label: int) -> tuple[float, NDArray]:
    """The margin that the dense layers give, and its gradient in the pooled features."""
    inputs = [pooled]
    for weight, bias in head:
        logits = weight @ inputs[-1] + bias
        inputs.append(np.maximum(logits, np.float32(0)))
    own, logits[label] = logits[label], logits.min() - 1
    rival, slope = logits.argmax(), np.zeros_like(logits)
    slope[label], slope[rival] = 1, -1
    for layer in range(len(head) - 1, -1, -1):
        slope = slope @ head[layer][0]
        if layer > 0:
            slope = slope * (inputs[layer] > 0).astype(np.float32)
    return own - logits[rival], slope


@numba.njit(inline="always")
def _first_order_change(old: NDArray, new: NDArray, windows: NDArray, slope: NDArray) -> Any:
    """What the gradient predicts for the margin, times the number of windows."""
    change, width = np.float32(0), len(old)
    for tap in range(width):
        window, before, after = windows[width - 1 - tap], old[tap], new[tap]
        for c in range(len(slope)):
            change += (after[c] - before[c]) * slope[c] * np.float32(window[c] > 0)
    return change


@_compiled
def _hotflip(
    taps: NDArray,
    bias: NDArray,
    kinds: NDArray,
    y: NDArray,
    head: tuple,
    delta: int,
    keep_worst: bool,
    fresh_gradients: bool,
) -> NDArray:
    width, closed = taps.shape[1], np.float32(1e30)
    features = np.empty((kinds.shape[1] + width - 1, len(bias)), np.float32)
    kept = np.zeros(kinds.shape[:2], np.int64)
    for row in range(len(kinds)):
        length = int(np.count_nonzero(kinds[row, :, 0]))
        options, windows = kinds[row, :length], features[: length + width - 1]
        _convolve(taps, bias, options[:, 0], windows)
        least, slope = _margin_and_slope(_pool(windows), head, y[row])
        choices, changes = np.zeros(length, np.int64), np.full(options.shape, closed)
        first, last = 0, length  # the places whose predicted changes are out of date
        for _ in range(delta):
            for place in range(first, last):
                for option in range(1, options.shape[1]):
                    if choices[place] == 0 and options[place, option] != NOTHING:
                        old, new = taps[options[place, 0]], taps[options[place, option]]
                        changes[place, option] = _first_order_change(
                            old, new, windows[place:], slope
                        )
            place, option = divmod(int(changes.argmin()), options.shape[1])
            if changes[place, option] == closed:
                break
            choices[place], changes[place] = option, closed
            moved = taps[options[place, option]] - taps[options[place, 0]]
            windows[place : place + width] += moved[::-1]
            margin, new_slope = _margin_and_slope(_pool(windows), head, y[row])
            if margin < least or not keep_worst:
                least, kept[row, :length] = margin, choices
            if not fresh_gradients:
                first, last = 0, 0
            elif (new_slope == slope).all():
                first, last = max(0, place - width + 1), min(length, place + width)
            else:
                first, last, slope = 0, length, new_slope
    return kept
