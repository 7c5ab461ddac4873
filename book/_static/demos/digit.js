// The page "Draw a digit": take a drawing or a sample, attack both networks, and show the results.

/* global Demo, DrawingPad, LeNet, imageOfStrokes, projectedGradientDescent */

(() => {
  const SIDE = 28;
  // A perturbation is orange where it brightens a pixel, and sky blue where it darkens one.
  const [WHITE, ORANGE, SKY] = [[255, 255, 255], [240, 120, 20], [86, 180, 233]];
  const BLANK = new Float64Array(SIDE * SIDE);

  const demo = new Demo("digit", (weights) => new LeNet(weights));
  const { root, cards } = demo;
  const budget = Demo.find(root, "input[type=range]", HTMLInputElement);
  /** @type {Float64Array | null} */
  let clean = null;

  /**
   * Paint values from -1 to 1 on black.
   * @param {ParentNode} parent
   * @param {string} selector
   * @param {Float64Array} values
   */
  const paint = (parent, selector, values, positive = WHITE, negative = WHITE) => {
    const picture = new ImageData(SIDE, SIDE);
    values.forEach((value, i) => {
      const colour = (value < 0 ? negative : positive).map((share) => share * Math.abs(value));
      picture.data.set([...colour, 255], 4 * i);
    });
    Demo.find(parent, selector, HTMLCanvasElement).getContext("2d")?.putImageData(picture, 0, 0);
  };

  /**
   * @param {HTMLElement} card
   * @param {"before" | "after"} when
   * @param {Float64Array} logits
   */
  const showReading = (card, when, logits) => {
    const [digit, probabilities] = [LeNet.prediction(logits), LeNet.softmax(logits)];
    const percents = [...probabilities].map((p) => (p > 0.99 ? ">99%" : `${Math.round(100 * p)}%`));
    Demo.write(card, `.demo-reading .${when} b`, `${digit}`);
    Demo.write(card, `.demo-reading .${when} small`, percents[digit]);
    card.querySelectorAll(`.demo-bars .${when}`).forEach((bar, own) => {
      bar.setAttribute("style", `--share: ${probabilities[own].toFixed(4)}`);
      bar.setAttribute("aria-label", `${percents[own]} ${when} the attack`);
    });
  };

  /**
   * @param {HTMLElement} card
   * @param {Float64Array} image
   * @param {Attempt} attempt
   * @param {number} eps
   */
  const showAttack = (card, image, attempt, eps) => {
    const change = attempt.image.map((pixel, i) => (pixel - image[i]) / (eps || 1));
    paint(card, ".demo-perturbation", change, ORANGE, SKY);
    paint(card, ".demo-attacked", attempt.image);
    showReading(card, "after", attempt.logits);
    if (attempt.fooled) Demo.announce(card, "broken", "Fooled");
    else Demo.announce(card, "unbroken", eps ? "The attack failed" : "Not attacked");
  };

  /** @param {boolean} attack While a stroke is still being drawn, the networks only read it. */
  const update = (attack) => {
    const [image, eps] = [clean, budget.valueAsNumber];
    Demo.write(root, ".demo-budget b", eps.toFixed(2));
    root.classList.toggle("demo-empty", !image);
    paint(root, ".demo-input", image ?? BLANK);
    if (!image) return demo.reset();

    demo.run(function* (networks) {
      const logits = networks.map((network) => network.forward(image).output);
      /** @type {Attempt[]} */
      const attempts = [];
      for (const [i, network] of attack ? networks.entries() : []) {
        const label = LeNet.prediction(logits[i]);
        attempts.push(yield* projectedGradientDescent(network, image, label, eps));
      }
      cards.forEach((card, i) => {
        showReading(card, "before", logits[i]);
        if (attack) showAttack(card, image, attempts[i], eps);
        else Demo.announce(card, "reading", "Reading");
      });
    });
  };

  const pad = new DrawingPad(Demo.find(root, ".demo-pad svg", SVGSVGElement), (finished) => {
    paint(root, ".demo-pad canvas", BLANK);
    clean = imageOfStrokes(pad.strokes);
    update(finished);
  });

  /** @param {Float64Array | null} image */
  const replaceDrawing = (image) => {
    pad.clear();
    paint(root, ".demo-pad canvas", image ?? BLANK);
    clean = image;
    update(true);
  };

  for (const button of root.querySelectorAll("button[data-pixels]")) {
    const bytes = Demo.bytes(button.getAttribute("data-pixels") ?? "");
    const sample = Float64Array.from(bytes, (byte) => byte / 255);
    paint(button, "canvas", sample);
    button.addEventListener("click", () => replaceDrawing(sample));
  }
  root.querySelector(".demo-clear")?.addEventListener("click", () => replaceDrawing(null));
  budget.addEventListener("input", () => update(true));
  update(true);
})();
