"""Why does adversarial training on SST's characters do better here than in Huang et al.?

Each variant changes one thing in the recipe of ``sst-char-adversarial``, and the last one takes
over all that we know of their set-up. Every network is measured on the dev set as it trains. The
last variant's rate is constant, so its early measurements are also those of a shorter training.
"""

from typing import Any

import torch
from torch import Tensor

from robustbook import datasets, models, text
from robustbook.models.training import Loss
from scripts.training import fused_hotflip
from scripts.training.fused_hotflip import HotFlip

_THEIR_RATE = {"method": "adam", "learning_rate": 0.001}
SETTINGS: dict[str, Any] = {
    "delta": 3,
    "batch_size": 40,
    "measurements": 10,
    "seeds": [0, 1, 2],
    "recipe": {
        "keep_worst": True,
        "fresh_gradients": True,
        "embedding_scale": 0.3,
        "method": "adam-decay",
        "learning_rate": 0.002,
        "epochs": 20,
    },
    "variants": {
        "ours": {},
        "last step": {"keep_worst": False},
        "one gradient": {"fresh_gradients": False},
        "small embeddings": {"embedding_scale": 0.02},
        "constant rate": _THEIR_RATE,
        "combined": {"keep_worst": False, "embedding_scale": 0.02, "epochs": 78} | _THEIR_RATE,
    },
}


def tasks() -> list[dict[str, Any]]:
    return [
        {"variant": variant, "seed": seed}
        for seed in SETTINGS["seeds"]
        for variant in SETTINGS["variants"]
    ]


def run(device: str, variant: str, seed: int) -> list[dict[str, Any]]:
    """Train one network. The kernels are for the CPU, so ``device`` is not used."""
    recipe = SETTINGS["recipe"] | SETTINGS["variants"][variant]
    attack = HotFlip(recipe["keep_worst"], recipe["fresh_gradients"])
    model = models.text_cnn(seed=seed)
    model.vectors.data *= recipe["embedding_scale"] / SETTINGS["recipe"]["embedding_scale"]
    phrases, labels = datasets.sentences("sst", "phrases")
    options, dev = model.encode(phrases, text.TYPOS), datasets.sentences("sst", "dev")
    steps = recipe["epochs"] * -(-len(labels) // SETTINGS["batch_size"])
    rows: list[dict[str, Any]] = []

    def loss(model: Any, options: Tensor, y: Tensor) -> Tensor:
        both = fused_hotflip.clean_and_attacked_losses(model, options, y, SETTINGS["delta"], attack)
        return (both[0] + both[1]) / 2

    def watched(done: float) -> Loss:
        if done >= (len(rows) + 1) / SETTINGS["measurements"]:
            rows.append({"steps": round(done * steps)} | measure(model, *dev, attack))
        return loss

    models.train(
        model,
        options,
        torch.tensor(labels),
        curriculum=watched,
        lengths=options[:, :, 0].count_nonzero(1),
        batch_size=SETTINGS["batch_size"],
        seed=seed,
        **{name: recipe[name] for name in ("epochs", "learning_rate", "method")},
    )
    watched(1)
    return rows


@torch.no_grad()
def measure(
    model: text.TextCNN, sentences: list[str], labels: list[int], attack: HotFlip
) -> dict[str, float]:
    """The accuracy when clean, under the library's HotFlip and the training's, and at worst."""
    options, y, delta = model.encode(sentences, text.TYPOS), torch.tensor(labels), SETTINGS["delta"]

    def accuracy(delta: int, attack: HotFlip) -> float:
        logits = fused_hotflip.attacked_logits(model, options, y, delta, attack)
        return (logits.argmax(1) == y).double().mean().item()

    worst = text.worst_cases(model, sentences, labels, text.TYPOS, delta)
    return {
        "clean": accuracy(0, attack),
        "hotflip": accuracy(delta, HotFlip()),
        "training_attack": accuracy(delta, attack),
        "exact": sum(found.margin > 0 for found in worst) / len(worst),
        "typo_distance": typo_distance(model),
    }


@torch.no_grad()
def typo_distance(model: text.TextCNN) -> float:
    """How far a typo moves the convolution's output, relative to any other change of a letter."""
    letters = model.encode(["abcdefghijklmnopqrstuvwxyz"], text.TYPOS)[0].long()
    own, typo = model.taps(letters).flatten(2).unbind(1)
    return ((own - typo).norm(dim=1).mean() / torch.pdist(own).mean()).item()
