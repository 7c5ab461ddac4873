// The page "Type a sentence": bound and attack both networks at every budget, and show the
// verdicts. What the reader types reaches the page only as text nodes.

/* global Demo, TextCNN, topBounds, worstCases */

(() => {
  const CLASSES = ["negative", "positive"];
  const VERDICTS = {
    certified: "Certified",
    unproved: "Safe, but not certified",
    broken: "Broken",
  };

  /**
   * @typedef {object} Analysis What one network makes of one sentence, at every budget.
   * @property {TextCNN} network
   * @property {string[]} symbols
   * @property {Reading} reading
   * @property {number[]} bounds
   * @property {WorstCase[]} worst
   */

  const demo = new Demo("sentence", (weights) => new TextCNN(weights));
  const { root, cards } = demo;
  const field = Demo.find(root, "input[type=text]", HTMLInputElement);
  const budget = Demo.find(root, "input[type=range]", HTMLInputElement);
  const limit = Number(field.dataset.limit);
  /** @type {Analysis[]} */
  let analyses = [];

  /** @type {(count: number | bigint, noun: string) => string} */
  const counted = (count, noun) =>
    `${count.toLocaleString("en")} ${noun}${Number(count) === 1 ? "" : "s"}`;

  /** @param {number} margin */
  const signed = (margin) => `${margin < 0 ? "−" : "+"}${Math.abs(margin).toFixed(2)}`;

  /** @type {(analysis: Analysis, delta: number) => keyof typeof VERDICTS} */
  const outcome = ({ network, bounds, worst }, delta) => {
    if (worst[delta].margin <= 0) return "broken";
    return bounds[delta] > network.tolerance ? "certified" : "unproved";
  };

  /**
   * The number of sentences within the budget, as `text.count` gives it.
   * @type {(analysis: Analysis, delta: number) => bigint}
   */
  const countSentences = ({ network, symbols }, delta) => {
    const letters = BigInt(symbols.filter((symbol) => network.typoOf(symbol)).length);
    let [ways, total] = [1n, 1n];
    for (let k = 1n; k <= delta; k++) {
      ways = (ways * (letters - k + 1n)) / k; // the binomial coefficient, letters choose k
      total += ways;
    }
    return total;
  };

  /** @type {(analysis: Analysis, delta: number) => string} */
  const explain = (analysis, delta) => {
    const { reading, worst } = analysis;
    const [own, other] = [CLASSES[reading.label], CLASSES[1 - reading.label]];
    const fewest = worst.findIndex(({ margin }) => margin <= 0);
    return {
      certified: `The bound proves that it stays ${own}.`,
      unproved: `The bound fails, but the exact search shows that it stays ${own}.`,
      broken: `It takes only ${counted(fewest, "typo")} to turn that to ${other}.`,
    }[outcome(analysis, delta)];
  };

  /** @type {(analysis: Analysis, delta: number) => (string | HTMLElement)[]} */
  const withTyposMarked = ({ network, symbols, worst }, delta) =>
    symbols.map((symbol, position) => {
      if (!worst[delta].positions.includes(position)) return symbol;
      const mark = document.createElement("mark");
      mark.textContent = network.typoOf(symbol) ?? symbol;
      mark.dataset.typed = symbol;
      return mark;
    });

  /** @type {(card: HTMLElement, analysis: Analysis, delta: number) => void} */
  const showCard = (card, analysis, delta) => {
    const { reading, bounds, worst } = analysis;
    Demo.announce(card, outcome(analysis, delta), VERDICTS[outcome(analysis, delta)]);
    Demo.write(card, ".demo-class", CLASSES[reading.label]);
    Demo.write(card, ".demo-reason", explain(analysis, delta));
    Demo.write(card, ".demo-count", counted(countSentences(analysis, delta), "sentence"));
    card.querySelector(".demo-worst")?.replaceChildren(...withTyposMarked(analysis, delta));

    const margins = { clean: reading.margin, worst: worst[delta].margin, bound: bounds[delta] };
    for (const [name, margin] of Object.entries(margins)) {
      Demo.write(card, `[data-margin=${name}]`, signed(margin));
    }
    card.querySelectorAll("li").forEach((cell, own) => {
      cell.dataset.outcome = outcome(analysis, own);
      cell.setAttribute("aria-current", `${own === delta}`);
      cell.title = `${counted(own, "typo")}: ${VERDICTS[outcome(analysis, own)]}`;
    });
  };

  const show = () => {
    Demo.write(root, ".demo-budget b", budget.value);
    analyses.forEach((analysis, i) => showCard(cards[i], analysis, budget.valueAsNumber));
  };

  /** @type {(network: TextCNN, symbols: string[]) => string} */
  const noteOnUnknown = (network, symbols) => {
    const unknown = [...new Set(symbols.filter((symbol) => !network.knows(symbol)))];
    const listed = unknown.map((symbol) => `“${symbol}”`).join(" ");
    return listed && `The networks read each of these as the same unknown symbol: ${listed}`;
  };

  const update = () => {
    // As in `text.split`, a symbol is a code point, so most emoji are one symbol and not two.
    const symbols = [...field.value];
    const tooLong = symbols.length > limit;
    field.setAttribute("aria-invalid", `${tooLong}`);
    root.classList.toggle("demo-empty", tooLong || !symbols.length);
    if (tooLong || !symbols.length) {
      const length = counted(symbols.length, "character");
      const refusal = `This has ${length}, and the limit is ${limit}. Please shorten it.`;
      Demo.write(root, ".demo-note", tooLong ? refusal : "");
      analyses = [];
      return demo.reset();
    }

    demo.run(function* (networks) {
      const [most, found] = [Number(budget.max), /** @type {Analysis[]} */ ([])];
      for (const network of networks) {
        const reading = yield* network.read(symbols);
        const bounds = yield* topBounds(reading, most);
        found.push({ network, symbols, reading, bounds, worst: yield* worstCases(reading, most) });
      }
      analyses = found;
      Demo.write(root, ".demo-note", noteOnUnknown(networks[0], symbols));
      show();
    });
  };

  for (const button of root.querySelectorAll(".demo-examples button")) {
    button.addEventListener("click", () => {
      field.value = button.textContent ?? "";
      update();
    });
  }
  field.addEventListener("input", update);
  budget.addEventListener("input", show);
  update();
  show();
})();
