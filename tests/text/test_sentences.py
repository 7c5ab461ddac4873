import pytest
import torch

from robustbook import datasets, models, text
from robustbook.text.symbols import count_up_to


@pytest.fixture(scope="module")
def chars():
    return models.load("sst-char-normal")


def test_the_worst_case_keeps_everything_but_the_substitutions(chars):
    sentence = "  A FINE café 🎬\tİs Good!\n"
    found = text.worst_case(chars, sentence, 1, text.TYPOS, 2)
    changes = [(a, b) for a, b in zip(sentence, found.sentence, strict=True) if a != b]
    assert len(changes) == 2 and all([b] == text.TYPOS[a.lower()] for a, b in changes)
    assert found.margin == pytest.approx(text.margin(chars, [found.sentence], [1]).item(), abs=1e-5)
    assert chars.unknown(sentence) == ["é", "🎬", "\t", "İ".lower(), "\n"]


def test_upper_case_hides_no_substitution(chars):
    lower, upper = text.verified_margin(chars, ["good", "GOOD"], [1, 1], {"O": ["k"]}, 2)
    assert lower == upper < text.margin(chars, ["good"], [1])


def test_words_keep_their_spacing_and_punctuation():
    model, table = models.load("sst-word-normal"), {"great": "awful", "qzx": ["dull"]}
    found = text.worst_case(model, "A  Great,qzx film!", 1, table, 5)
    assert found.sentence == "A  awful,dull film!"


def test_the_end_of_a_long_sentence_counts(chars):
    start = "0" * 5000
    assert text.worst_case(chars, f"{start} good", 1, text.TYPOS, 1).sentence != f"{start} good"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sentences": ["fine", ""]}, "sentence 1 is empty"),
        ({"sentences": "ab"}, "list of strings"),
        ({"labels": [0]}, "each of the 2"),
        ({"labels": [0, 2]}, "from 0 to 1"),
        ({"labels": [0, -1]}, "from 0 to 1"),
        ({"table": {"a": ["bc"]}}, "not one char"),
        ({"table": {"a": [""]}}, "not one char"),
        ({"table": {"ab": ["c"]}}, "not one char"),
        ({"delta": -1}, "delta"),
        ({"delta": 1.5}, "delta"),
        ({"model": torch.nn.Linear(1, 2)}, "TextCNN"),
    ],
)
@pytest.mark.parametrize("method", [text.verified_margin, text.hotflip, text.worst_cases])
def test_bad_input_is_refused(chars, method, change, cause):
    good = {"model": chars, "sentences": ["a", "b"], "labels": [0, 1], "table": {}, "delta": 1}
    with pytest.raises(ValueError, match=cause):
        method(**good | change)


@pytest.mark.parametrize("table", [{"good": ["very fine"]}, {"good": ["!"]}, {"good": ["fine."]}])
def test_a_substitute_that_would_change_the_number_of_words_is_refused(table):
    with pytest.raises(ValueError, match="table"):
        text.verified_margin(models.load("sst-word-normal"), ["good"], [1], table, 1)


def test_limits(chars):
    with pytest.raises(ValueError, match="over 2,000,000"):
        text.enumerate_worst(chars, "a" * 50_000, 1, text.TYPOS, 50_000)
    with pytest.raises(ValueError, match="limit"):
        text.worst_case(chars, "g" * 10_000, 1, text.KEYBOARD, 3)
    with pytest.raises(ValueError, match="exact only"):
        text.worst_case(models.load("ag-char-normal"), "news", 1, text.TYPOS, 1)


@pytest.mark.parametrize("sentence", ["xyz", "a cab", "a" * 7, "abx" * 6])
def test_a_capped_count_is_on_the_same_side_of_its_limit_as_the_full_one(sentence):
    table = {"a": "s", "b": "nv"}
    for delta in range(14):
        full = text.count(sentence, table, delta)
        for limit in (0, 1, 2, 63, 64, 127, 128, full - 1, full, float("inf")):
            capped = count_up_to(limit, sentence, table, delta, "char")
            assert capped == full if full <= limit else limit < capped <= full


def test_no_sentences_give_no_results(chars):
    assert len(text.margin(chars, [], [])) == len(text.hotflip(chars, [], [], text.TYPOS, 1)) == 0


def test_hotflip_needs_no_grad_mode_and_leaves_no_gradient(chars):
    expected = text.hotflip(chars, ["a good film"], [1], text.KEYBOARD, 2)
    with torch.inference_mode():
        assert text.hotflip(chars, ["a good film"], [1], text.KEYBOARD, 2) == expected
    assert expected[0].margin < text.margin(chars, ["a good film"], [1]) - 1
    assert all(weight.grad is None for weight in chars.parameters())


def test_keyboard_neighbours():
    assert set(text.KEYBOARD["g"]) == set("tyfhvb") and set(text.KEYBOARD["q"]) == set("wa")
    assert all(key in text.KEYBOARD[k] for key, near in text.KEYBOARD.items() for k in near)


def test_the_losses_are_ordered_and_each_one_trains():
    model, y = models.text_cnn("glove"), torch.tensor([1, 0])
    options = model.encode(["a great and funny movie", "awful"], datasets.synonyms())
    methods = ["random", "hotflip", "exact", "top", "simplex"]
    random, *rest = losses = [text.perturbed_loss(model, options, y, 2, m) for m in methods]
    assert random <= rest[1] + 1e-6 and (torch.stack(rest).diff() > -1e-6).all()
    assert all(torch.autograd.grad(loss, model.convolution.weight)[0].any() for loss in losses)
