"""Train the shipped networks. A checkpoint that already follows its recipe is left alone.

A run that is killed goes on from its last whole epoch when it is started again.
"""

import argparse
import copy
import json
import platform
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from robustbook import assets, datasets, models, text
from robustbook.models.networks import ARCHITECTURES
from robustbook.models.training import Loss, cross_entropy
from scripts.training import recipes, text_recipes
from scripts.training.fused_lenet import fused
from scripts.training.recipes import (
    Recipe,
    adversarial_loss,
    augmented_loss,
    certified_loss,
    noisy_loss,
    partly_adversarial_loss,
    softened_loss,
)

SHIPPED = recipes.SHIPPED | text_recipes.SHIPPED
RECIPES = SHIPPED | recipes.ON_REQUEST


def cook(recipe: Recipe, path: Path, device: str = "cpu", bfloat16: bool = False) -> float:
    """Train on the training split, save the last epoch, and return its test accuracy."""
    initial = _as_stored(ARCHITECTURES[recipe.architecture](**recipe.arguments), recipe)
    reads = isinstance(initial, text.TextCNN)
    x, y = (part.to(device) for part in _data(recipe, initial, "train"))
    lengths = x[:, :, 0].count_nonzero(1) if reads else None
    fingerprint = zlib.crc32(json.dumps([recipe.as_record(), device, bfloat16]).encode())
    unfinished = path.with_name(f".{path.stem}-{fingerprint:08x}.part")

    def trained(stage: str, loss_at: Callable[[float], Loss]) -> nn.Module:
        model = copy.deepcopy(initial).to(device)
        options: dict[str, Any] = recipe.training | {"progress": True}
        options["curriculum"] = (lambda done: _in_bfloat16(loss_at(done))) if bfloat16 else loss_at
        stepped = fused(model) if recipe.fused else model
        models.train(stepped, x, y, **options, resume=unfinished / stage, lengths=lengths)
        return model.eval()

    loss: Loss = cross_entropy
    loss_at = None
    if recipe.augmentation:
        loss = augmented_loss(**recipe.augmentation)
    elif "share" in recipe.adversary:
        loss = partly_adversarial_loss(**recipe.adversary)
    elif recipe.adversary:
        loss = adversarial_loss(**recipe.adversary)
    elif recipe.distillation:
        teacher = trained("teacher", lambda _: softened_loss(**recipe.distillation))
        loss = softened_loss(**recipe.distillation, teacher=teacher)
    elif recipe.certificate:
        loss_at = certified_loss(**recipe.certificate)
    elif recipe.noise:
        loss = noisy_loss(**recipe.noise)
    elif reads:
        loss_at = text_recipes.mixed_loss(**recipe.substitutions)
    model = _as_stored(trained("network", loss_at or (lambda _: loss)), recipe)

    accuracy = models.accuracy(model, *(t.to(device) for t in _data(recipe, model, "test")))
    cpu = f"{platform.machine()} CPU, {torch.get_num_threads()} threads"
    models.save(
        path,
        model,
        recipe.architecture,
        recipe.arguments,
        None if reads else initial,
        half=recipe.half,
        recipe=recipe.as_record(),
        test_accuracy=accuracy,
        training_rows=len(x),
        torch=torch.__version__,
        hardware=torch.cuda.get_device_name(x.device) if x.is_cuda else cpu,
        trained_in="bfloat16" if bfloat16 else "float32",
    )
    shutil.rmtree(unfinished)
    return accuracy


def _data(recipe: Recipe, model: nn.Module, split: str) -> tuple[Tensor, Tensor]:
    if not isinstance(model, text.TextCNN):
        return datasets.images(recipe.data, split)
    on_phrases = (recipe.data, split) == ("sst", "train")
    sentences, labels = datasets.sentences(recipe.data, "phrases" if on_phrases else split)
    x = model.encode(sentences, text_recipes.table_for(model))
    kept = x[:, :, 0].count_nonzero(1) >= (recipe.shortest if split == "train" else 0)
    return x[kept], torch.tensor(labels)[kept]


def _in_bfloat16(loss: Loss) -> Loss:
    def faster(model: nn.Module, x: Tensor, y: Tensor) -> Tensor:
        with torch.autocast(x.device.type, torch.bfloat16):
            return loss(model, x, y)

    return faster


def _as_stored(model: nn.Module, recipe: Recipe) -> nn.Module:
    """Round now, so that the stored start and the stored accuracy are exactly the true ones."""
    return model.half().float() if recipe.half else model


def _follows(path: Path, recipe: Recipe) -> bool:
    return path.exists() and models.record(path).get("recipe") == recipe.as_record()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = f"any of {', '.join(RECIPES)}; by default the shipped ones"
    parser.add_argument("names", nargs="*", help=names)
    parser.add_argument("--out", type=Path, default=assets.CHECKPOINTS, help="folder to write to")
    parser.add_argument("--force", action="store_true", help="train again even if up to date")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--bfloat16", action="store_true", help="faster on hardware that has it")
    options = parser.parse_args()
    if unknown := set(options.names) - set(RECIPES):
        parser.error(f"no recipe for {', '.join(sorted(unknown))}")
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.names or SHIPPED:
        path, recipe = options.out / f"{name}.safetensors", RECIPES[name]
        if not options.force and _follows(path, recipe):
            print(f"{name}: up to date")
        else:
            print(f"{name}: training on {options.device}", flush=True)
            accuracy = cook(recipe, path, options.device, options.bfloat16)
            print(f"{name}: test accuracy {accuracy:.2%}", flush=True)


if __name__ == "__main__":
    main()
