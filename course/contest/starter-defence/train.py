"""Train the starter further on PGD, and write weights.safetensors beside this file."""

from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional as F

from robustbook import attacks, datasets, models

EPS = 0.2


def adversarial_loss(model: nn.Module, x: Tensor, y: Tensor) -> Tensor:
    """The cross-entropy on attacked digits, which earns no certificate.

    To earn one, mix in intervals.verified_loss, with a budget that grows from zero. The
    argument `curriculum` of models.train lets the loss change as training goes on.
    """
    attacked = attacks.pgd(model, x, y, EPS, steps=5)
    return F.cross_entropy(model(attacked), y)


if __name__ == "__main__":
    # These 5,000 digits ship with the book. The split "train" downloads all 60,000.
    # The splits "sample" and "test" are the test set, on which you may not train.
    x, y = datasets.images("mnist", "train-sample")
    model = models.load("mnist-lenet-adversarial")
    models.train(model, x, y, adversarial_loss, learning_rate=1e-4, progress=True)
    models.save(Path(__file__).with_name("weights.safetensors"), model, "lenet")
