"""The two live demos: their arithmetic against the library's, and their use in a browser."""

import re

import numpy as np
import pytest
import torch
from playwright.sync_api import expect

from robustbook import attacks, datasets, intervals, models, text
from scripts.site import demos, pages

pytestmark = pytest.mark.browser
DIGIT, SENTENCE = "book/demos/digit.html", "book/demos/sentence.html"
LENETS, TEXT_CNNS = (list(demos.DEMOS[name].networks) for name in ("digit", "sentence"))

# The strokes of a seven and of a four, in a square of side 1.
SEVEN = [[(0.1, 0.05), (0.9, 0.05), (0.6, 0.5), (0.35, 1)]]
FOUR = [[(0.25, 0), (0.1, 0.55), (0.9, 0.55)], [(0.7, 0), (0.65, 1)]]

FINISH = """const finish = (steps) => {
    for (;;) { const { done, value } = steps.next(); if (done) return value; }
};"""
ATTACK = f"""([name, pixels, label, eps]) => {{
    {FINISH}
    const [network, image] = [new LeNet(demoWeights[name]), new Float64Array(pixels)];
    const {{ output, backward }} = network.forward(image);
    const gradient = backward(output.map((_, digit) => digit === label));
    const attacked = finish(projectedGradientDescent(network, image, label, eps)).image;
    return [output, gradient, attacked].map((numbers) => [...numbers]);
}}"""
CERTIFY = f"""([name, sentence, most]) => {{
    {FINISH}
    const reading = finish(new TextCNN(demoWeights[name]).read([...sentence]));
    const worst = finish(worstCases(reading, most)).map((found) => found.margin);
    return [reading.label, finish(topBounds(reading, most)), worst];
}}"""
PIXELS = """canvas => [...canvas.getContext("2d").getImageData(0, 0, 28, 28).data]
    .filter((_, i) => i % 4 === 0)"""


def settle(tab):
    expect(tab.locator(".demo-widget")).not_to_have_attribute("aria-busy", "true")


def card(tab, name):
    return tab.locator(f".demo-card[data-network={name}]")


def pixels(canvas):
    return np.reshape(canvas.evaluate(PIXELS), (28, 28)) / 255


def watch_for_weights(tab):
    requests = []
    tab.on("request", lambda request: "-weights.js" in request.url and requests.append(request))
    return requests


def on_the_pad(tab, strokes, size, corner):
    """The strokes in the window's coordinates, shrunk to this share of the pad and moved."""
    pad = tab.locator(".demo-pad svg")
    pad.evaluate("pad => pad.scrollIntoView({ block: 'center', behavior: 'instant' })")
    box = pad.bounding_box()
    origin = np.array([box["x"], box["y"]])
    return [(origin + box["width"] * (corner + size * np.array(s))).tolist() for s in strokes]


def faults_on_screen_and_paper(tab):
    """``test_page`` audits the demos before their first use, and this does so afterwards."""
    tab.keyboard.press("Tab")
    faults = tab.evaluate("[...audit.pageWidth(), ...audit.tabStops()]")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    tab.emulate_media(media="print")
    expect(tab.locator(".demo-card").first).to_be_visible()
    return faults + tab.evaluate("audit.settle().then(audit.handout)")


def test_the_digit_demo_computes_and_shows_what_the_library_does(tab, visit, base):
    requests = watch_for_weights(tab)
    tab.emulate_media(color_scheme="dark")
    visit(base + DIGIT)
    tab.get_by_role("slider").fill("0.17")
    tab.get_by_role("slider").press("ArrowRight")
    assert requests == []

    images, labels = datasets.images("mnist")
    x, y = images[labels == 4][:1].double(), torch.tensor([4])
    tab.get_by_label("Sample digit 4").press("Enter")
    settle(tab)
    for name in LENETS:
        model, shown = models.load(name).double(), card(tab, name)
        logits, gradient, attacked = tab.evaluate(ATTACK, [name, x.ravel().tolist(), 4, 0.18])
        true_gradient = torch.autograd.functional.jacobian(model, x)[0, 4]
        expected = attacks.pgd(model, x, y, 0.18)
        assert logits == pytest.approx(model(x)[0].tolist(), abs=1e-9)
        assert gradient == pytest.approx(true_gradient.ravel().tolist(), abs=1e-9)
        assert attacked == pytest.approx(expected.ravel().tolist(), abs=1e-9)

        image = pixels(shown.locator(".demo-attacked"))
        assert image == pytest.approx(expected[0, 0].numpy(), abs=1 / 255)
        for when, point in {"before": x, "after": expected}.items():
            shares = shown.locator(f".demo-bars .{when}").evaluate_all(
                "bars => bars.map(bar => Number(bar.style.getPropertyValue('--share')))"
            )
            assert shares == pytest.approx(model(point)[0].softmax(0).tolist(), abs=1e-3)
        verdict = "The attack failed" if model(expected).argmax() == 4 else "Fooled"
        expect(shown.locator(".verdict")).to_have_text(verdict)
    assert len(requests) == 1
    assert faults_on_screen_and_paper(tab) == []


def test_a_drawing_by_mouse_or_finger_is_prepared_as_in_mnist_and_read(tab, base):
    def assert_is_read_as(digit):
        expect(card(tab, LENETS[0]).locator(".verdict")).to_have_text(re.compile("Fooled|failed"))
        settle(tab)
        expect(tab.locator(".demo-reading .before b")).to_have_text([str(digit)] * 2)
        image = pixels(tab.locator(".demo-input"))
        centre = (np.indices(image.shape) * image).sum((1, 2)) / image.sum()
        assert centre == pytest.approx([14, 14], abs=0.1)
        assert np.ptp(np.argwhere(image > 0.5), axis=0).max() + 1 in (19, 20)

    tab.goto(base + DIGIT)
    for first, *rest in on_the_pad(tab, SEVEN, size=0.3, corner=0.05):
        tab.mouse.move(*first)
        tab.mouse.down()
        for point in rest:
            tab.mouse.move(*point)
        tab.mouse.up()
    assert_is_read_as(7)

    tab.get_by_role("button", name="Clear").click()
    expect(tab.locator(".demo-card .verdict")).to_have_text(["Waiting"] * 2)
    screen = tab.context.new_cdp_session(tab)
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    strokes, scrolled = on_the_pad(tab, FOUR, size=0.7, corner=0.2), tab.evaluate("scrollY")
    for stroke in strokes:
        for number, (x, y) in enumerate(stroke):
            kind = "touchMove" if number else "touchStart"
            fingers = [{"x": x, "y": y}]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert_is_read_as(4)
    assert tab.evaluate("scrollY") == scrolled


def test_the_sentence_demo_computes_and_shows_what_the_library_does(tab, visit, base):
    requests, outcomes = watch_for_weights(tab), set()
    tab.emulate_media(color_scheme="dark")
    visit(base + SENTENCE)
    field, slider = tab.locator(".demo-widget").get_by_role("textbox"), tab.get_by_role("slider")
    slider.press("End")
    most, networks = int(slider.input_value()), [models.load(name).double() for name in TEXT_CNNS]
    assert requests == []

    # The last has a Kelvin sign, whose lower case is a "k", and an "İ", whose lower case is longer.
    sentences = ["Clever, charming and full of heart.", " ", "q", "A DULL café 🙂, İ \u212anow"]
    for sentence in sentences:
        field.fill(sentence)
        settle(tab)
        for name, model in zip(TEXT_CNNS, networks, strict=True):
            label, bounds, margins = tab.evaluate(CERTIFY, [name, sentence, most])
            assert label == model(model.encode([sentence])).argmax()
            for delta in (2, most):
                bound = text.verified_margin(model, [sentence], [label], text.TYPOS, delta, "top")
                worst = text.worst_case(model, sentence, label, text.TYPOS, delta)
                assert bounds[delta] == pytest.approx(bound.item(), abs=2e-5)
                assert margins[delta] == pytest.approx(worst.margin, abs=2e-5)
                safe = "certified" if bound > intervals.TOLERANCE else "unproved"
                outcomes.add(outcome := safe if worst.margin > 0 else "broken")
                cell = card(tab, name).locator("li").nth(delta)
                assert cell.get_attribute("data-outcome") == outcome

            # The card shows the budget of the slider, which is the last one of the loop.
            shown = card(tab, name)
            typos = [new for new, old in zip(worst.sentence, sentence, strict=True) if new != old]
            assert shown.get_attribute("data-outcome") == outcome
            assert shown.locator(".demo-worst").text_content() == worst.sentence
            assert shown.locator("mark").all_text_contents() == typos
            count = text.count(sentence, text.TYPOS, most)
            assert shown.locator(".demo-count").text_content().startswith(f"{count:,} sentence")
    assert outcomes == {"certified", "unproved", "broken"}
    note = tab.locator(".demo-note").text_content()
    assert re.findall("“(.)”", note) == ["é", "🙂", "İ"]
    assert len(requests) == 1
    assert faults_on_screen_and_paper(tab) == []


def test_markup_stays_text_and_an_empty_or_long_sentence_gets_no_verdict(tab, base):
    tab.goto(base + SENTENCE)
    field = tab.locator(".demo-widget").get_by_role("textbox")
    markup, verdicts = '<img src="x"><b>Good</b> &amp; <!--', tab.locator(".demo-card .verdict")
    tab.get_by_role("slider").press("Home")
    field.press_sequentially(markup)
    expect(tab.locator(".demo-worst")).to_have_text([markup] * 2)
    expect(tab.locator(".demo-worst *")).to_have_count(0)

    field.fill("")
    expect(verdicts).to_have_text(["Waiting"] * 2)
    limit = int(field.get_attribute("data-limit"))
    field.fill("🙂" * limit)
    expect(tab.locator(".demo-worst")).to_have_text(["🙂" * limit] * 2)

    # The refusal comes in the same turn as the typing, and abandons the work that is under way.
    refusal = field.evaluate(
        """(field, limit) => {
            for (const length of [1, limit + 1]) {
                field.value = "a".repeat(length);
                field.dispatchEvent(new Event("input"));
            }
            return document.querySelector(".demo-note").textContent;
        }""",
        limit,
    )
    assert f"{limit + 1} characters, and the limit is {limit}" in refusal
    settle(tab)
    expect(verdicts).to_have_text(["Waiting"] * 2)
    expect(field).to_have_value("a" * (limit + 1))


@pytest.mark.parametrize(
    ("page", "button"), [(DIGIT, ".demo-samples button"), (SENTENCE, ".demo-examples button")]
)
def test_from_a_file_a_failure_to_load_is_reported_and_a_retry_works(browser, page, button):
    answers = [
        lambda route: route.abort(),
        lambda route: route.fulfill(body='window.demoWeights = {"cut short'),
        lambda route: route.continue_(),
    ]
    with browser.new_page() as tab:
        tab.set_default_timeout(120_000)  # in milliseconds, as for the other tabs
        tab.route("**/*-weights.js", lambda route: answers.pop(0)(route))
        tab.goto((pages.ROOT / "_build" / "html" / page).as_uri())
        failure = tab.locator(".demo-failure")
        for _ in range(2):
            tab.locator(button).first.click()
            settle(tab)
            expect(failure).to_be_visible()
        failure.get_by_role("button", name="Try again").click()
        expect(tab.locator(".demo-card[data-outcome=waiting]")).to_have_count(0)
        expect(failure).to_be_hidden()


def test_no_other_page_loads_the_demos_scripts():
    site = pages.ROOT / "_build" / "html"
    loading = [page for page in site.rglob("*.html") if b"_static/demos/" in page.read_bytes()]
    assert sorted(loading) == [site / DIGIT, site / SENTENCE]
