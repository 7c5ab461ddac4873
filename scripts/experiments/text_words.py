"""Huang et al.'s word models again, with vectors of 300 dimensions and one long schedule for all.

The vectors are those of spaCy's English pipeline ``en_core_web_lg`` (3.8, MIT licence). They are
too large to ship, so this experiment needs spaCy and that pipeline, and keeps no network.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from robustbook import datasets, intervals, models, text
from robustbook._nn.seeds import seeded
from robustbook.datasets.corpora import word_vectors
from scripts.training.text_recipes import TRAININGS, mixed_loss
from scripts.training.word_vectors import counter_fit, pairs

SETTINGS: dict[str, Any] = {
    "pipeline": "en_core_web_lg",
    "delta": 3,
    "training": {"epochs": 10, "batch_size": 40, "learning_rate": 0.001, "method": "adam-decay"},
    "ramp": 0.8,
    "seeds": [0],
    "networks": {
        "original": ["paper", "normal", "augmented", "adversarial"],
        "counter-fitted": ["paper", "normal"],
    },
}


def tasks() -> list[dict[str, Any]]:
    return [
        {"vectors": vectors, "training": training, "seed": seed}
        for seed in SETTINGS["seeds"]
        for vectors, trainings in SETTINGS["networks"].items()
        for training in trainings
    ]


def run(device: str, vectors: str, training: str, seed: int) -> list[dict[str, Any]]:
    words, table = word_vectors("glove")[0], datasets.synonyms()
    embedding = original(tuple(words))
    with seeded(seed):
        fixed = embedding if vectors == "original" else counter_fitted(words, embedding)
        model = text.TextCNN(words, "word", fixed).to(device)
    phrases, labels = datasets.sentences("sst", "phrases")
    options = model.encode(phrases, table)
    ramp = SETTINGS["ramp"] if training == "paper" else 0
    models.train(
        model,
        options,
        torch.tensor(labels, device=device),
        curriculum=mixed_loss(TRAININGS[training], SETTINGS["delta"], ramp),
        lengths=options[:, :, 0].count_nonzero(1),
        seed=seed,
        **SETTINGS["training"],
    )
    return [{"split": split} | measure(model, split) for split in ("dev", "test")]


@cache
def original(words: tuple[str, ...]) -> Tensor:
    """The pipeline's vector of each word. A word that it does not know gets zeros."""
    import spacy

    vocabulary = spacy.load(SETTINGS["pipeline"]).vocab
    return torch.stack([torch.tensor(vocabulary.get_vector(word)) for word in words])


def counter_fitted(words: list[str], vectors: Tensor) -> Tensor:
    """The vectors after counter-fitting. Each keeps its length, so only the directions change."""
    numbers = {word: n for n, word in enumerate(words) if vectors[n].any()}
    synonyms = pairs(numbers, "ppdb_synonyms")
    antonyms = pairs(numbers, "ppdb_antonyms", "wordnet_antonyms")
    return counter_fit(F.normalize(vectors), synonyms, antonyms) * vectors.norm(dim=1, keepdim=True)


@torch.no_grad()
def measure(model: text.TextCNN, split: str) -> dict[str, float]:
    sentences, labels = datasets.sentences("sst", split)
    problem = model, sentences, labels, datasets.synonyms(), SETTINGS["delta"]
    safe = {"clean": text.margin(model, sentences, labels) > 0}
    for method in ("simplex", "top"):
        safe[method] = text.verified_margin(*problem, method) > intervals.TOLERANCE
    for name, attack in {"hotflip": text.hotflip, "exact": text.worst_cases}.items():
        safe[name] = torch.tensor([found.margin > 0 for found in attack(*problem)])
    shares = {name: values.double().mean().item() for name, values in safe.items()}
    return {"sentences": len(labels)} | shares
