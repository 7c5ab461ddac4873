from dataclasses import replace
from itertools import product

import pytest
import torch

from robustbook import assets, datasets, models, text
from robustbook.models.training import cross_entropy
from robustbook.text.search import logit_margins
from scripts.experiments.text_accuracy import worst_pair
from scripts.training import checkpoints, fused_bounds, fused_hotflip, text_recipes
from scripts.training.fused_hotflip import HotFlip

SENTENCES = ["a", "a great and funny movie", "dull , and far too long", "the worst film 4 years"]
LABELS = [1, 1, 0, 0]
TABLE = {"a": "sq", "o": "i", "l": "kp;", "t": "r"}


@pytest.mark.parametrize("delta", [0, 0.5, 2, 2.5, 3])
@pytest.mark.parametrize("method", ["simplex", "top"])
@pytest.mark.parametrize("sizes", [{"width": 2}, {"width": 6, "hidden": [7], "classes": 3}])
def test_the_fused_loss_has_the_gradient_of_the_plain_one(sizes, method, delta):
    model, y = models.text_cnn(channels=19, **sizes), torch.tensor(LABELS)
    problem = model, model.encode(SENTENCES, TABLE), y, delta, method
    fused = torch.stack(fused_bounds.clean_and_bound_losses(*problem))
    plain = torch.stack([cross_entropy(*problem[:3]), text.perturbed_loss(*problem)])
    slopes = (
        torch.autograd.grad(both[0] + 3 * both[1], model.parameters()) for both in (fused, plain)
    )
    torch.testing.assert_close(fused, plain)
    torch.testing.assert_close(*slopes, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_over_pairs_agrees_with_enumeration(seed):
    model = models.text_cnn(seed=seed, width=2 + 2 * seed, hidden=[8], classes=4).double()
    for sentence in [*SENTENCES, "xyz"]:
        expected = text.enumerate_worst(model, sentence, seed, TABLE, 2).margin
        assert worst_pair(model, sentence, seed, TABLE) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", text_recipes.SHIPPED)
def test_each_recipe_trains_and_its_checkpoint_is_on_record(name, tmp_path, monkeypatch):
    recipe, record = text_recipes.SHIPPED[name], models.record(name)
    assert record["recipe"] == recipe.as_record()
    table = (assets.FOLDER / "README.md").read_text(encoding="utf-8").splitlines()
    row = f"`{name.rpartition('-')[0]}-…`"
    assert any(row in line and f"{record['test_accuracy']:.1%}" in line for line in table)

    monkeypatch.setattr(datasets, "sentences", lambda *_: (SENTENCES, LABELS))
    short = replace(recipe, training=recipe.training | {"epochs": 8, "batch_size": 2})
    checkpoints.cook(short, path := tmp_path / f"{name}.safetensors")
    before, after = models.text_cnn(**recipe.arguments), models.load(path)
    assert (
        text.margin(after, SENTENCES, LABELS).sum() > text.margin(before, SENTENCES, LABELS).sum()
    )


def random_problem(seed, **sizes):
    model = models.text_cnn(seed=seed, channels=19, **sizes)
    return model, model.encode([*SENTENCES, "xyz"], TABLE), torch.tensor([*LABELS, 1])


@pytest.mark.parametrize("method", ["random", "hotflip"])
@pytest.mark.parametrize("delta", [0, 1, 3, 30])
@pytest.mark.parametrize("sizes", [{"width": 2}, {"width": 6, "hidden": [7, 5], "classes": 3}])
def test_the_fused_attacks_give_the_loss_and_gradient_of_the_plain_ones(sizes, delta, method):
    model, options, y = random_problem(delta, **sizes)
    attack = HotFlip() if method == "hotflip" else None
    torch.manual_seed(0)
    fused = torch.stack(fused_hotflip.clean_and_attacked_losses(model, options, y, delta, attack))
    torch.manual_seed(0)
    attacked = text.perturbed_loss(model, options, y, delta, method)
    plain = torch.stack([cross_entropy(model, options, y), attacked])
    slopes = (
        torch.autograd.grad(both[0] + 3 * both[1], model.parameters()) for both in (fused, plain)
    )
    torch.testing.assert_close(fused, plain)
    torch.testing.assert_close(fused_hotflip.clean_loss(model, options, y), plain[0])
    torch.testing.assert_close(*slopes, atol=1e-5, rtol=1e-4)


def plain_hotflip(model, options, label, delta, attack):
    """The margin that an attack on one sentence returns, by autograd and a loop."""

    def margin(vectors):
        layer = model.convolution
        features = torch.conv1d(vectors.T, layer.weight, layer.bias, padding=model.width - 1)
        logits = model.head(features.relu().mean(1))
        return logits[label] - logits[1 - label]

    clean = model.vectors[options[:, 0]].detach()
    vectors, visited = clean.clone(), [margin(clean)]
    left = [(i, symbol) for i, row in enumerate(options.tolist()) for symbol in row[1:] if symbol]
    while left and len(visited) <= delta:
        slopes = torch.func.grad(margin)(vectors if attack.fresh_gradients else clean)
        i, symbol = min(left, key=lambda s: (model.vectors[s[1]] - clean[s[0]]) @ slopes[s[0]])
        vectors[i], left = model.vectors[symbol].detach(), [s for s in left if s[0] != i]
        visited.append(margin(vectors))
    return min(visited) if attack.keep_worst else visited[-1]


def test_each_variant_of_hotflip_follows_its_definition():
    model, outcomes = models.load("sst-char-adversarial"), set()
    for attack in (HotFlip(*details) for details in product([True, False], repeat=2)):
        options, y = model.encode(SENTENCES, text.TYPOS), torch.tensor(LABELS)
        fast = logit_margins(fused_hotflip.attacked_logits(model, options, y, 6, attack), y)
        slow = [
            plain_hotflip(model, model.encode([sentence], text.TYPOS)[0], label, 6, attack)
            for sentence, label in zip(SENTENCES, LABELS, strict=True)
        ]
        torch.testing.assert_close(fast, torch.stack(slow), atol=1e-4, rtol=0)
        outcomes.add(tuple(fast.round(decimals=3).tolist()))
    assert len(outcomes) == 4, "these sentences must tell the variants apart"
