import json

import pytest
import safetensors.torch
import torch

from robustbook import assets, datasets, models
from robustbook.models import checkpoints
from robustbook.models.networks import ARCHITECTURES
from scripts.training.recipes import SHIPPED

LEAST_ACCURACY = {"mnist": 0.97, "fashion-mnist": 0.88, "cifar10": 0.85}
LEAST_FOR_SMALL_DENSE_NETWORKS = 0.95


def same_weights(a, b):
    return all(map(torch.equal, a.parameters(), b.parameters()))


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_networks_follow_their_recipes_and_have_the_accuracy_on_record(name):
    model, record, recipe = models.load(name), models.record(name), SHIPPED[name]
    assert record["recipe"] == recipe.as_record()
    assert not model.training and next(model.parameters()).dtype == torch.float32
    x, y = datasets.images(recipe.data)
    recorded = record["test_accuracy"]
    # A sample short of the whole test set is allowed three standard errors.
    error = (recorded * (1 - recorded) * (1 / len(x) - 1 / 10_000)) ** 0.5
    accuracy = models.accuracy(models.load_frozen(name), x, y)
    assert accuracy == pytest.approx(recorded, abs=3e-4 + 3 * error)
    is_small = recipe.architecture == "mlp"
    least = LEAST_FOR_SMALL_DENSE_NETWORKS if is_small else LEAST_ACCURACY[recipe.data]
    assert recipe.adversary or recipe.certificate or recorded >= least
    table = (assets.FOLDER / "README.md").read_text(encoding="utf-8").splitlines()
    assert any(f"`{name}`" in row and f"{recorded:.2%}" in row for row in table)


@pytest.mark.parametrize("name", SHIPPED)
def test_initial_weights_are_those_of_the_recipe(name):
    recipe = SHIPPED[name]
    drawn = ARCHITECTURES[recipe.architecture](**recipe.arguments)
    pairs = zip(models.load(name, initial=True).parameters(), drawn.parameters(), strict=True)
    assert all(torch.allclose(a, b, atol=1e-4 if recipe.half else 1e-6) for a, b in pairs)


def test_half_precision_halves_the_file_and_loads_as_float32(tmp_path):
    model, paths = models.resnet(width=4), [tmp_path / f"{n}.safetensors" for n in ("a", "b")]
    for path, half in zip(paths, (False, True), strict=True):
        models.save(path, model, "resnet", {"width": 4}, half=half)
    assert paths[1].stat().st_size < 0.6 * paths[0].stat().st_size
    assert same_weights(models.load(paths[1]), model.half().float())


def test_a_checkpoint_without_a_checksum_opens(tmp_path):
    tensors = {f"trained.{key}": t for key, t in models.lenet(seed=3).state_dict().items()}
    record = {"format": 1, "architecture": "lenet", "arguments": {}}
    path = tmp_path / "old.safetensors"
    safetensors.torch.save_file(tensors, path, {"robustbook": json.dumps(record)})
    assert same_weights(models.load(path), models.lenet(seed=3))


def test_a_flipped_bit_or_the_wrong_network_is_refused_by_name(tmp_path):
    path = tmp_path / "mine.safetensors"
    models.save(path, models.lenet(), "lenet")
    data = bytearray(path.read_bytes())
    data[-1000] ^= 1
    path.write_bytes(data)
    with pytest.raises(ValueError, match="mine.safetensors is damaged"):
        models.load(path)
    models.save(path, models.resnet(width=4), "resnet")
    with pytest.raises(ValueError, match="mine.safetensors does not hold the network"):
        models.load(path)


def test_round_trip(tmp_path):
    path = tmp_path / "mine.safetensors"
    models.save(path, models.lenet(seed=3), "lenet", note="é")
    assert same_weights(models.load(path), models.lenet(seed=3))
    assert models.record(path)["note"] == "é"
    with pytest.raises(ValueError, match="no initial weights"):
        models.load(path, initial=True)


def test_unreadable_checkpoints(tmp_path, monkeypatch):
    path = tmp_path / "mine.safetensors"
    with monkeypatch.context() as future:
        future.setattr(checkpoints, "FORMAT_VERSION", 99)
        models.save(path, models.lenet(), "lenet")
    with pytest.raises(ValueError, match="upgrade"):
        models.load(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ValueError, match="damaged"):
        models.load(path)
    with pytest.raises(ValueError, match="mnist-lenet"):
        models.load("lenet")


def test_every_shipped_checkpoint_has_a_checksum():
    paths = list(assets.CHECKPOINTS.glob("*.safetensors"))
    assert paths and [path.name for path in paths if "checksum" not in models.record(path)] == []


@pytest.mark.parametrize("scale", [1e6, 1e-9])
def test_weights_that_16_bits_cannot_hold_are_refused_and_the_old_file_stays(tmp_path, scale):
    model, path = models.lenet(), tmp_path / "mine.safetensors"
    models.save(path, model, "lenet")
    model[0].weight.data *= scale
    with pytest.raises(ValueError, match="trained.0.weight.*half=False"):
        models.save(path, model, "lenet", half=True)
    assert same_weights(models.load(path), models.lenet())


@pytest.mark.parametrize("name", ["mnist-lenet", "sst-char-normal"])
def test_a_frozen_network_has_the_same_weights_and_records_no_gradients(name):
    frozen = models.load_frozen(name, "cpu")
    assert same_weights(frozen, models.load(name))
    assert not any(weight.requires_grad for weight in frozen.parameters())
