"""A starter defence: the book's LeNet that was trained on PGD, which has no certificate."""

from pathlib import Path

from torch import nn

from robustbook import models


def load(folder: Path) -> nn.Module:
    """Return a model from digits of shape (N, 1, 28, 28) in [0, 1] to ten logits."""
    # Once train.py has written your own weights, replace the last line by this one:
    #     return models.load(folder / "weights.safetensors")
    #
    # For an architecture of your own, define its class in this file. Save it with
    # safetensors.torch.save_model, and read it here with safetensors.torch.load_model.
    return models.load("mnist-lenet-adversarial")
