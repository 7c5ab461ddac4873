// The classifier of `text.TextCNN`, for characters and two classes. Its margin is
//
//     offset + the mean, over the windows, of readout · relu(the window's output),
//
// and a window's output is a bias plus one tap for each symbol in it. So a typo adds a fixed change
// to each window that sees it. The bound and the exact worst case both start from these changes.

/* global Demo */
/* exported TextCNN */

/**
 * @typedef {object} TextWeights What `export_text_cnn`, in scripts/site/demos.py, writes.
 * @property {Record<string, number>} numbers
 * @property {number} unknown
 * @property {number} width
 * @property {string} taps
 * @property {string} bias
 * @property {string} readout
 * @property {number} offset
 * @property {Record<string, string>} typos
 * @property {number} tolerance
 *
 * @typedef {object} TextWindow
 * @property {Float64Array} output Its output on the sentence as it was typed.
 * @property {(Float64Array | undefined)[]} changes What a typo adds, at each place that has one.
 *
 * @typedef {object} Reading
 * @property {number} label The class that the network gives: 0 is negative, and 1 is positive.
 * @property {number} margin The logit of that class less the other one.
 * @property {Float64Array} readout
 * @property {number} offset
 * @property {TextWindow[]} windows
 */

class TextCNN {
  /** @param {TextWeights} weights */
  constructor(weights) {
    this.numbers = new Map(Object.entries(weights.numbers));
    this.typos = new Map(Object.entries(weights.typos));
    this.unknown = weights.unknown;
    this.width = weights.width;
    this.taps = Demo.unpack(weights.taps);
    this.bias = Demo.unpack(weights.bias);
    this.readout = Demo.unpack(weights.readout);
    this.offset = weights.offset;
    this.tolerance = weights.tolerance;
  }

  /** @param {string} symbol */
  knows(symbol) {
    return this.numbers.has(symbol.toLowerCase());
  }

  /** @param {string} symbol */
  typoOf(symbol) {
    return this.typos.get(symbol.toLowerCase());
  }

  /**
   * What a symbol adds to a window from one place in it.
   * @param {string} symbol
   * @param {number} place
   */
  #tap(symbol, place) {
    const number = this.numbers.get(symbol.toLowerCase()) ?? this.unknown;
    const start = (number * this.width + place) * this.bias.length;
    return this.taps.subarray(start, start + this.bias.length);
  }

  /**
   * @param {string[]} symbols The sentence, with one code point in each entry.
   * @param {number} last The window's last position. It sees nothing beyond the sentence's ends.
   * @returns {TextWindow}
   */
  #window(symbols, last) {
    const output = this.bias.slice();
    const changes = Array.from({ length: this.width }, (_, place) => {
      const symbol = symbols[last - this.width + 1 + place];
      if (symbol === undefined) return undefined;
      const [tap, typo] = [this.#tap(symbol, place), this.typoOf(symbol)];
      for (let c = 0; c < output.length; c++) output[c] += tap[c];
      return typo ? this.#tap(typo, place).map((value, c) => value - tap[c]) : undefined;
    });
    return { output, changes };
  }

  /**
   * @param {string[]} symbols
   * @returns {Generator<void, Reading>}
   */
  *read(symbols) {
    const windows = [];
    for (let last = 0; last < symbols.length + this.width - 1; last++) {
      windows.push(this.#window(symbols, last));
      yield;
    }
    const total = windows.reduce((sum, { output }) => sum + TextCNN.cost(this.readout, output), 0);
    const positiveLead = this.offset + total / windows.length;
    const sign = positiveLead > 0 ? 1 : -1;
    return {
      label: positiveLead > 0 ? 1 : 0,
      margin: sign * positiveLead,
      readout: this.readout.map((weight) => sign * weight),
      offset: sign * this.offset,
      windows,
    };
  }

  /**
   * One window's term of the margin, which is readout · relu(output).
   * @param {Float64Array} readout
   * @param {Float64Array} output
   */
  static cost(readout, output) {
    let sum = 0;
    for (let c = 0; c < output.length; c++) if (output[c] > 0) sum += readout[c] * output[c];
    return sum;
  }
}
