"""attacks.evaluate against exact answers, and against models that mislead a plain attack."""

import copy
import re
import warnings

import pytest
import torch
from torch import nn

from robustbook import attacks, datasets, models

QUICK = {"steps": 20, "queries": 30}


class Step(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def wrapped(model, before=lambda x: x, after=lambda z: z):
    return nn.Sequential(Step(before), model, Step(after))


def linear(classes, rows=60, seed=0):
    torch.manual_seed(seed)
    model, x = nn.Linear(12, classes).requires_grad_(False), 0.25 + 0.5 * torch.rand(rows, 12)
    model.weight *= 20
    model.bias.copy_(-model.weight.sum(1) / 2)  # every boundary passes through the data's centre
    return model, x, models.predict(model, x)


def exactly_robust(model, x, y, eps, norm="linf", bounds=None):
    """Which rows no attack can fool: each margin less eps times the dual norm of its slope."""
    weight, logits = model.weight, model(x)
    if len(weight) == 1:
        weight, logits = torch.cat([0 * weight, weight]), torch.cat([0 * logits, logits], 1)
    slopes, margins = weight[y, None] - weight, logits.gather(1, y[:, None]) - logits
    if bounds:  # in L∞ the worst point is a corner of the box
        corners = (x[:, None] - eps * slopes.sign()).clamp(*bounds)
        return (margins + (slopes * (corners - x[:, None])).sum(2) >= 0).all(1)
    return (margins >= eps * slopes.norm(1 if norm == "linf" else 2, dim=2)).all(1)


def digits(count):
    return (part[:count] for part in datasets.images("mnist", "train-sample"))


def warned(result, *phrases):
    """Whether there is one warning for each phrase, in this order."""
    found = result.warnings
    return len(found) == len(phrases) and all(map(str.__contains__, found, phrases))


@pytest.mark.parametrize(("norm", "eps"), [("linf", 0.02), ("l2", 0.06)])
@pytest.mark.parametrize("classes", [1, 2, 3, 4, 10])
@pytest.mark.parametrize("seed", range(2))
def test_the_exact_answer_on_a_linear_model(norm, eps, classes, seed):
    model, x, y = linear(classes, seed=seed)
    y[:5] = (y[:5] + 1) % max(classes, 2)
    expected = exactly_robust(model, x, y, eps, norm)
    result = attacks.evaluate(model, x, y, eps, norm, None, batch_size=40, steps=40, queries=10)
    assert torch.equal(models.predict(model, result.adversarial) == y, expected)
    assert 0 < result.robust == expected.sum().item() / 60 < result.clean == 55 / 60
    assert (result.adversarial - x).norm(2 if norm == "l2" else torch.inf, 1).max() < eps + 1e-6
    assert torch.equal(result.adversarial[:5], x[:5]) and result.warnings == []


def test_the_exact_answer_at_the_edge_of_the_bounds():
    model, x, _ = linear(3)
    x = x.round()
    y = models.predict(model, x)
    expected = exactly_robust(model, x, y, 0.2, bounds=(0, 1))
    result = attacks.evaluate(model, x, y, 0.2, **QUICK)
    assert torch.equal(models.predict(model, result.adversarial) == y, expected)
    assert expected.sum() > exactly_robust(model, x, y, 0.2).sum()
    assert result.adversarial.min() == 0 and result.adversarial.max() == 1


def test_the_targeted_attack_finds_a_class_that_the_cross_entropy_overlooks():
    # Classes 1 to 4 are close and out of reach. Class 5 is far, and just within reach.
    model = nn.Linear(2, 6).requires_grad_(False)
    model.weight[:] = torch.tensor([[0, 0], *4 * [[1, 1]], [-25, -26]])
    model.bias[:] = torch.tensor([0, -3, -3, -3, -3, -50])
    x, y = torch.zeros(10, 2), torch.zeros(10)
    result = attacks.evaluate(model, x, y, 1.0, bounds=None, **QUICK)
    assert result.stages["APGD-CE, 20 steps"] > 0.5
    assert result.stages["targeted APGD-DLR, 20 steps"] == 0


def through_numpy(x):
    return torch.from_numpy(x.numpy().round(5))


MASKS = {
    "softmax": ({"after": lambda z: (30 * z).softmax(1)}, "probabilities"),
    "softmax by hand": ({"after": lambda z: z.exp() / z.exp().sum(1, True)}, "probabilities"),
    "softmax in a dict": ({"after": lambda z: {"scores": z.softmax(1)}}, "probabilities"),
    "large logits": ({"after": lambda z: 1e4 * z}, "unusual scale"),
    "small logits": ({"after": lambda z: z / 1e4}, "unusual scale"),
    "rounding": ({"before": lambda x: (1e4 * x).round() / 1e4}, "each rounding"),
    "integers": ({"before": lambda x: (1e4 * x).int() / 1e4}, "before its first layer"),
    "numpy": ({"before": through_numpy}, "before its first layer"),
    "detached logits": ({"after": torch.detach}, "no substitute"),
}


@pytest.mark.parametrize("name", MASKS)
@pytest.mark.parametrize("classes", [2, 3])
def test_a_mask_is_named_and_does_not_change_the_answer(name, classes):
    (model, x, y), (mask, phrase) = linear(classes), MASKS[name]
    result = attacks.evaluate(wrapped(model, **mask), x, y, 0.02, **QUICK)
    missed = round(60 * result.robust) - exactly_robust(model, x, y, 0.02).sum().item()
    # With no gradient only Square runs. One row has a local optimum, towards the wrong rival class.
    assert missed in ((0, 1) if (name, classes) == ("detached logits", 3) else (0,))
    harmless = classes == 2 and "scale" in phrase
    assert warned(result) if harmless else warned(result, phrase)


def test_one_probability_is_read_as_class_1_above_a_half():
    model, x, y = linear(1)
    result = attacks.evaluate(wrapped(model, after=torch.sigmoid), x, y, 0.02, **QUICK)
    assert result.clean == 1 and warned(result, "probabilities")
    assert result.robust == exactly_robust(model, x, y, 0.02).sum().item() / 60


@pytest.mark.parametrize(
    ("checkpoint", "mask", "phrases"),
    [
        ("mnist-lenet-distilled", {"after": nn.Softmax(1)}, ["probabilities", "scale"]),
        ("mnist-lenet", {"before": lambda x: (255 * x).round() / 255}, ["BPDA"]),
        ("mnist-lenet", {"after": lambda z: z / 1000}, ["scale"]),
    ],
)
def test_a_defence_that_masks_a_lenet_is_broken(checkpoint, mask, phrases):
    model, (x, y) = wrapped(models.load(checkpoint), **mask), digits(32)
    result = attacks.evaluate(model, x, y, 0.2, **QUICK)
    with warnings.catch_warnings(action="ignore"):
        flattered = attacks.adversarial_accuracy(model, x, y, eps=0.2, steps=20)
    assert result.robust <= 2 / 32 and result.robust < flattered and warned(result, *phrases)


def test_a_lenet_that_adds_noise_is_attacked_on_average():
    lenet, (x, y) = models.load("mnist-lenet"), digits(16)
    model = wrapped(lenet, before=lambda x: x + 0.3 * torch.randn_like(x))
    result = attacks.evaluate(model, x, y, 0.1, steps=20, targets=0)
    plain = attacks.pgd(model, x, y, 0.1, steps=20)
    torch.manual_seed(0)
    ours, theirs = (
        models.accuracy(model, points.repeat(50, 1, 1, 1), y.repeat(50))
        for points in (result.adversarial, plain)
    )
    assert warned(result, "random") and result.robust == pytest.approx(ours, abs=0.05)
    assert ours < theirs - 0.02


@pytest.mark.parametrize("classes", [2, 3])
def test_a_random_model_gets_its_mean_accuracy_and_not_its_unluckiest(classes):
    layer, x, y = linear(classes, rows=200)
    model = wrapped(layer, before=lambda x: x + 0.1 * torch.randn_like(x))
    result = attacks.evaluate(model, x, y, 0.0, **QUICK)
    truth = models.accuracy(model, x.repeat(200, 1), y.repeat(200))
    assert result.robust == pytest.approx(truth, abs=0.015) and truth < 0.9


def test_the_worst_mean_accuracy_of_a_linear_model_under_noise():
    layer, x, y = linear(1, rows=200)
    model = wrapped(layer, before=lambda x: x + 0.1 * torch.randn_like(x))
    worst_margins = layer(x).abs() - 0.03 * layer.weight.norm(1)
    truth = torch.special.ndtr(worst_margins / (0.1 * layer.weight.norm())).mean().item()
    assert attacks.evaluate(model, x, y, 0.03, **QUICK).robust == pytest.approx(truth, abs=0.015)


def test_square_exposes_gradients_that_point_the_wrong_way():
    model, x, y = linear(3)
    lying = wrapped(model, before=lambda x: 2 * x.detach() - x)
    result = attacks.evaluate(lying, x, y, 0.02, **QUICK)
    assert warned(result, "gradient masking") and "Square, 300 queries" in result.stages
    assert result.robust == exactly_robust(model, x, y, 0.02).sum().item() / 60


@pytest.mark.parametrize(("norm", "eps"), [("linf", 0.05), ("l2", 1.0)])
def test_logits_that_fall_as_the_true_lead_rises_do_not_pass_for_robustness(norm, eps):
    """This changes no prediction, and it misleads both the gradient and Square."""

    def mirrored(logits):
        largest, classes = logits.topk(2, dim=1)
        lead = largest[:, :1] - largest[:, 1:]
        return logits.scatter(1, classes[:, :1], largest[:, 1:] + 30 - lead)

    model, (x, y) = models.load("mnist-mlp-0"), digits(100)
    plain = attacks.evaluate(model, x, y, eps, norm, **QUICK)
    result = attacks.evaluate(wrapped(model, after=mirrored), x, y, eps, norm, **QUICK)
    assert not plain.warnings and not any("against" in stage for stage in plain.stages)
    assert warned(result, "point the wrong way")
    *_, before, after = result.stages.values()
    assert after - plain.robust < (before - plain.robust) / 2


def test_apgd_climbs_on_from_where_square_ends():
    """Trained against L∞ attacks, this network has flat regions that stop a gradient in L2."""
    # With a quarter as many digits, the outcome depends on the seed.
    model, (x, y) = models.load("mnist-lenet-adversarial"), digits(64)
    result = attacks.evaluate(model, x, y, 2.0, "l2", steps=50, targets=0, queries=100)
    after_square, after_climb = list(result.stages.values())[1:3]
    assert after_climb <= after_square - 2 / 64 and warned(result, "gradient masking")


def test_a_warning_from_an_attack_is_reported_once_and_the_models_own_is_shown():
    def root(x):
        warnings.warn("the model's own", UserWarning, stacklevel=1)
        return x.sqrt() ** 2

    model, x, _ = linear(3)
    x = x.round()
    with pytest.warns(UserWarning, match="model's own") as shown:
        result = attacks.evaluate(wrapped(model, root), x, models.predict(model, x), 0.1, **QUICK)
    assert warned(result, "NaN or infinite")
    assert {warning.category for warning in shown} == {UserWarning}


@pytest.mark.parametrize(
    ("checkpoint", "eps"),
    [
        ("mnist-lenet", 0.1),
        ("mnist-lenet-adversarial", 0.2),
        ("mnist-lenet-verified", 0.15),
        ("fashion-mnist-lenet", 0.03),
        ("fashion-mnist-lenet-adversarial", 0.1),
        ("cifar10-resnet", 8 / 255),
    ],
)
def test_an_ordinary_network_gets_no_warning(checkpoint, eps):
    name = re.split("-lenet|-resnet", checkpoint)[0]
    x, y = (part[:16] for part in datasets.images(name))
    result = attacks.evaluate(models.load(checkpoint).train(), x, y, eps, steps=10, queries=20)
    assert result.warnings == [] and result.robust <= result.clean > 0.6


@pytest.mark.parametrize("classes", [2, 3, 10])
def test_nor_does_an_untrained_one(classes):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(5, 16), nn.ReLU(), nn.Dropout(), nn.Linear(16, classes))
    x = torch.rand(30, 5)
    assert attacks.evaluate(model, x, models.predict(model, x), 0.05, **QUICK).warnings == []


@pytest.mark.parametrize("noise", [0, 0.05])
def test_memory_follows_the_batch_size(noise):
    """The model sees one batch at a time, and autograd holds the tensors of one call at a time."""
    layer, x, y = linear(3)
    sizes, held = [], [0]

    class Saved:
        def __init__(self, tensor):
            self.tensor = tensor.detach()
            held.append(held[-1] + tensor.numel())

        def __del__(self):
            held.append(held[-1] - self.tensor.numel())

    def watch(x):
        sizes.append(len(x))
        return x + noise * torch.randn_like(x)

    def peak(rows, draws):
        held[:] = [0]
        with torch.autograd.graph.saved_tensors_hooks(Saved, lambda saved: saved.tensor):
            model, options = wrapped(layer, watch), {"steps": 3, "queries": 3, "draws": draws}
            attacks.evaluate(model, x[:rows], y[:rows], 1e-6, batch_size=7, **options)
        return max(held)

    assert 0 < peak(7, draws=2) == peak(60, draws=5) and max(sizes) == 7


def test_each_attack_sees_only_the_survivors(capsys):
    model, x, y = linear(3)
    y[:5] = (y[:5] + 1) % 3
    result = attacks.evaluate(model, x, y, 0.02, progress=True, **QUICK)
    bars, left = capsys.readouterr().err.replace("\r", "\n").splitlines(), result.clean
    assert len(result.stages) == 4 and result.robust < result.clean
    for name, accuracy in result.stages.items():
        count = round(60 * left)
        assert any(bar.startswith(name) and f"{count}/{count}" in bar for bar in bars)
        assert f"{accuracy:6.1%}  after {name}" in str(result)
        left = accuracy


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_leaves_everything_as_found_and_follows_its_seed(mode):
    layer, x, y = linear(3)
    noisy = wrapped(layer.requires_grad_(), before=lambda x: x + 0.05 * torch.randn_like(x))
    model = nn.Sequential(nn.BatchNorm1d(12), noisy)
    weights, random_state = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    with mode():
        given = x.clone()
        first, again = (attacks.evaluate(model, given, y.clone(), 0.02, steps=3) for _ in range(2))
    assert torch.equal(first.adversarial, again.adversarial) and first.robust == again.robust
    assert torch.equal(given, x) and torch.equal(random_state, torch.get_rng_state())
    assert model.training and all(weight.grad is None for weight in model.parameters())
    assert all(map(torch.equal, weights.values(), model.state_dict().values()))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
@pytest.mark.parametrize("norm", ["linf", "l2"])
def test_any_precision_and_no_tensor_on_the_default_device(dtype, norm):
    model, x, y = linear(4)
    model, x = model.to(dtype), x.to(dtype)
    with torch.device("meta"):
        result = attacks.evaluate(model, x, y, 0.03, norm, **QUICK)
    delta = result.adversarial.double() - x.double()
    assert delta.norm(2 if norm == "l2" else torch.inf, 1).max() < 0.03 + 1e-6
    assert result.adversarial.dtype == dtype and result.robust < result.clean
    assert result.robust == pytest.approx(models.accuracy(model, result.adversarial, y))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"x": torch.zeros(0, 3), "y": torch.zeros(0)}, "rows of x"),
        ({"x": torch.full((2, 3), 255.0)}, "outside bounds"),
        ({"y": torch.tensor([0, 2])}, "class numbers"),
        ({"eps": -1}, "eps"),
        ({"norm": "l1"}, "norm"),
        ({"steps": 0}, "steps"),
        ({"draws": 1}, "draws"),
        ({"model": Step(lambda x: x.argmax(1))}, "attacks.boundary"),
        ({"model": Step(lambda x: x * torch.nan)}, "NaN"),
        ({"model": Step(torch.detach), "queries": 0}, "gives no gradient"),
    ],
)
def test_bad_input(change, cause):
    good = {"model": nn.Linear(3, 2), "x": torch.zeros(2, 3), "y": torch.tensor([0, 1]), "eps": 0.1}
    with pytest.raises(ValueError, match=cause):
        attacks.evaluate(**good | change)
