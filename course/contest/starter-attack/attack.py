"""A starter attack: the fast gradient sign method (FGSM), which takes a single step."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def attack(model: nn.Module, x: Tensor, y: Tensor, eps: float) -> Tensor:
    """Return digits like x, with each pixel in [0, 1] and within eps of its value in x."""
    x = x.clone().requires_grad_()
    loss = F.cross_entropy(model(x), y)
    (gradient,) = torch.autograd.grad(loss, x)
    # Move every pixel by the whole budget, in the direction that raises the loss.
    attacked = x.detach() + eps * gradient.sign()
    return attacked.clamp(0, 1)
