// What both demos share: loading their networks on first use, and computing without freezing the
// page. They are classic scripts, because a page that is opened from a file cannot load modules.

/* exported Demo */

/** @template Weights, Network */
class Demo {
  // The milliseconds for which a computation may hold the page before the browser gets a turn.
  static SLICE = 12;
  static FOLDER = Demo.find(document, 'script[src*="demos/demo.js"]', HTMLScriptElement).src;

  /** @type {Promise<Network[]> | null} */
  #networks = null;
  #latestRun = 0;
  #retry = () => {};

  /**
   * @param {string} name
   * @param {(weights: Weights) => Network} build Makes a network from what demos.py exported.
   */
  constructor(name, build) {
    this.build = build;
    this.address = new URL(`${name}-weights.js`, Demo.FOLDER).href;
    this.root = Demo.find(document, `.demo-${name} .demo-widget`, HTMLElement);
    this.cards = [...this.root.querySelectorAll("div")].filter((card) => card.dataset.network);
    this.failure = Demo.find(this.root, ".demo-failure", HTMLElement);
    this.failure.querySelector("button")?.addEventListener("click", () => this.#retry());
    this.root.hidden = false;
  }

  /**
   * Abandon any earlier computation, and start this one as soon as the networks are there.
   * @param {(networks: Network[]) => Generator<void, void>} job It yields wherever it may pause.
   */
  async run(job) {
    const ownRun = ++this.#latestRun;
    this.root.setAttribute("aria-busy", "true");
    const networks = await (this.#networks ??= this.#load()).catch(() => null);
    if (!networks) this.#networks = null; // so that the next run tries again
    if (ownRun !== this.#latestRun) return;

    this.failure.hidden = networks !== null;
    if (networks) {
      const steps = job(networks);
      let pauseAt = performance.now() + Demo.SLICE;
      while (!steps.next().done) {
        if (performance.now() < pauseAt) continue;
        await new Promise((resume) => setTimeout(resume));
        if (ownRun !== this.#latestRun) return;
        pauseAt = performance.now() + Demo.SLICE;
      }
    } else {
      this.#retry = () => this.run(job);
    }
    this.root.removeAttribute("aria-busy");
  }

  /** Abandon any computation, and leave the cards as they were before the first use. */
  reset() {
    this.#latestRun++;
    this.root.removeAttribute("aria-busy");
    this.failure.hidden = true;
    for (const card of this.cards) Demo.announce(card, "waiting", "Waiting");
  }

  async #load() {
    const script = Object.assign(document.createElement("script"), { src: this.address });
    this.root.classList.add("demo-loading");
    try {
      await new Promise((onload, onerror) => {
        document.head.append(Object.assign(script, { onload, onerror }));
      });
      // A file that was cut short defines nothing, and then this fails as a lost request does.
      const weights = Reflect.get(window, "demoWeights");
      return this.cards.map((card) => this.build(weights[card.dataset.network ?? ""]));
    } finally {
      this.root.classList.remove("demo-loading");
      script.remove();
    }
  }

  /**
   * Give a card its verdict. The style sheet colours the card by the outcome.
   * @param {HTMLElement} card
   * @param {string} outcome
   * @param {string} words
   */
  static announce(card, outcome, words) {
    card.dataset.outcome = outcome;
    Demo.write(card, ".verdict", words);
  }

  /**
   * @param {ParentNode} parent
   * @param {string} selector
   * @param {string} words
   */
  static write(parent, selector, words) {
    Demo.find(parent, selector, HTMLElement).textContent = words;
  }

  /**
   * @template {Element} Kind
   * @param {ParentNode} parent
   * @param {string} selector
   * @param {new () => Kind} kind
   */
  static find(parent, selector, kind) {
    const element = parent.querySelector(selector);
    if (element instanceof kind) return element;
    throw new Error(`The demo's markup has no ${kind.name} that matches ${selector}.`);
  }

  /** @param {string} base64 */
  static bytes(base64) {
    const characters = atob(base64);
    const bytes = new Uint8Array(characters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
    return bytes;
  }

  /**
   * Read the numbers that `packed`, in scripts/site/demos.py, has written.
   * @param {string} base64
   */
  static unpack(base64) {
    return new Float64Array(new Float32Array(Demo.bytes(base64).buffer));
  }
}
