"""Put the demos that run in the reader's browser on their pages, and export their networks.

A page asks for a demo with ``:::{container} demo demo-NAME``. What the container holds is shown
wherever the demo cannot run, such as in JupyterLab. The demo's markup is the template
``book/demos/widgets/NAME.html``, and its scripts are in ``book/_static/demos``.
"""

import base64
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.template import FileRenderer

from robustbook import datasets, intervals, models, text
from robustbook.text.network import UNKNOWN
from scripts.site import pages

WIDGETS = pages.ROOT / "book" / "demos" / "widgets"
# The demos' styles must come after the theme's, and after those of presentation.py.
LAST_OF_THE_STYLES = 950


def packed(numbers: torch.Tensor) -> str:
    """The numbers as little-endian float32, in base 64, which ``Demo.unpack`` reads."""
    return base64.b64encode(numbers.detach().numpy().astype("<f4").tobytes()).decode()


def export_lenet(name: str) -> list[dict[str, str]]:
    """The two convolutions and the two dense layers, in order."""
    layers: list[Any] = [layer for layer in models.load(name).children() if hasattr(layer, "bias")]
    return [{"weight": packed(layer.weight), "bias": packed(layer.bias)} for layer in layers]


def export_text_cnn(name: str) -> dict[str, Any]:
    """A classifier of characters with two classes, together with the typos that it faces.

    The embedding and the convolution are multiplied out into one table of taps, which is smaller
    than the two and leaves the browser only additions to do.
    """
    model: Any = models.load(name).double()
    (dense,) = model.head
    negative, positive = range(dense.out_features)
    return {
        "numbers": model.numbers,
        "unknown": UNKNOWN,
        "width": model.width,
        "taps": packed(model.taps(torch.arange(len(model.vectors)))),
        "bias": packed(model.convolution.bias),
        "readout": packed(dense.weight[positive] - dense.weight[negative]),
        "offset": (dense.bias[positive] - dense.bias[negative]).item(),
        "typos": {letter: typo for letter, (typo,) in text.TYPOS.items()},
        "tolerance": intervals.TOLERANCE,
    }


def sample_digits() -> list[str]:
    """The first test image of each digit, with one byte for each pixel, in base 64."""
    x, y = datasets.images("mnist")
    firsts = [(255 * x[y == digit][0]).round().byte() for digit in range(10)]
    return [base64.b64encode(image.numpy().tobytes()).decode() for image in firsts]


class Demo(NamedTuple):
    networks: dict[str, str]  # each checkpoint's name, and its title on the page
    export: Callable[[str], Any]
    scripts: list[str]  # those that it needs besides demo.js and its own NAME.js


DEMOS = {
    "digit": Demo(
        {"mnist-lenet": "Normal", "mnist-lenet-adversarial": "Hardened"},
        export_lenet,
        ["lenet.js", "pgd.js", "strokes.js", "pad.js"],
    ),
    "sentence": Demo(
        {"sst-char-normal": "Normal", "sst-char-verified": "Trained to be verifiable"},
        export_text_cnn,
        ["text-cnn.js", "top-bound.js", "worst-case.js"],
    ),
}


def demos_in(doctree: nodes.document) -> Iterator[tuple[str, nodes.container]]:
    for box in list(doctree.findall(nodes.container)):
        yield from ((name, box) for name in DEMOS if f"demo-{name}" in box["classes"])


def insert_widgets(app: Sphinx, doctree: nodes.document) -> None:
    for name, box in demos_in(doctree):
        app.env.note_reread()  # the template or a checkpoint may change while the page does not
        context = {"networks": DEMOS[name].networks, "sample_digits": sample_digits}
        widget = FileRenderer([WIDGETS]).render(f"{name}.html", context)
        box += nodes.raw("", widget, format="html")


def write_weights(name: str, file: Path) -> None:
    """The weights go into a classic script, since a page opened from a file may fetch nothing."""
    weights = {network: DEMOS[name].export(network) for network in DEMOS[name].networks}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"window.demoWeights = {json.dumps(weights)};\n", encoding="utf-8")


def equip_page(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: nodes.document | None
) -> None:
    """Files that are added at this event are loaded by this page alone."""
    for name, _ in demos_in(tree) if tree else []:
        app.add_css_file("demos/demos.css", priority=LAST_OF_THE_STYLES)
        for script in ["demo.js", *DEMOS[name].scripts, f"{name}.js"]:
            app.add_js_file(f"demos/{script}", loading_method="defer")
        write_weights(name, Path(app.outdir) / "_static" / "demos" / f"{name}-weights.js")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", insert_widgets)
    app.connect("html-page-context", equip_page)
    return {"parallel_read_safe": True}
