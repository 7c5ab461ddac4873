// The network of `models.lenet`, with its backward pass written out. An image is a flat array,
// ordered by channel, row and column, as in PyTorch.

/* global Demo */
/* exported LeNet */

/**
 * @typedef {{weight: Float64Array, bias: Float64Array}} Layer
 * @typedef {{output: Float64Array, backward: (slope: Float64Array) => Float64Array}} Pass
 *   `backward` turns the gradient with respect to the output into that with respect to the input.
 */

class LeNet {
  static KERNEL = 5;

  /** @param {{weight: string, bias: string}[]} layers */
  constructor(layers) {
    this.layers = layers.map(({ weight, bias }) => ({
      weight: Demo.unpack(weight),
      bias: Demo.unpack(bias),
    }));
  }

  /**
   * @param {Float64Array} image 28 by 28 pixels, from 0 to 1.
   * @returns {Pass} Its output is the ten logits.
   */
  forward(image) {
    const first = LeNet.convolveAndPool(this.layers[0], image, 28);
    const second = LeNet.convolveAndPool(this.layers[1], first.output, 12);
    const hidden = LeNet.dense(this.layers[2], second.output);
    const active = LeNet.relu(hidden.output);
    const logits = LeNet.dense(this.layers[3], active.output);
    const passes = [first, second, hidden, active, logits];
    return {
      output: logits.output,
      backward: (slope) => passes.reduceRight((later, pass) => pass.backward(later), slope),
    };
  }

  /**
   * A convolution, a ReLU, and the maximum of each square of 2 by 2.
   * @param {Layer} layer
   * @param {Float64Array} input
   * @param {number} side The height and the width of the input.
   * @returns {Pass}
   */
  static convolveAndPool({ weight, bias }, input, side) {
    const { KERNEL } = LeNet;
    const pooledSide = (side - KERNEL + 1) / 2;
    const area = pooledSide ** 2;
    const size = weight.length / bias.length;
    // Where each weight of a filter reads the input, counted from the corner of its window.
    const offsets = new Int32Array(size).map((_, k) => {
      const channel = Math.floor(k / KERNEL ** 2);
      return (channel * side + (Math.floor(k / KERNEL) % KERNEL)) * side + (k % KERNEL);
    });

    // Each maximum starts at 0, which is the ReLU. Among equals the first wins, as in PyTorch.
    const output = new Float64Array(bias.length * area);
    const winners = new Int32Array(output.length);
    for (let i = 0; i < output.length; i++) {
      const filter = Math.floor(i / area);
      const start = 2 * (Math.floor((i % area) / pooledSide) * side + (i % pooledSide));
      for (const corner of [start, start + 1, start + side, start + side + 1]) {
        let sum = bias[filter];
        for (let k = 0; k < size; k++) {
          sum += weight[filter * size + k] * input[corner + offsets[k]];
        }
        if (sum > output[i]) [output[i], winners[i]] = [sum, corner];
      }
    }

    /** @param {Float64Array} slope Only the window that won a maximum receives its gradient. */
    const backward = (slope) => {
      const gradient = new Float64Array(input.length);
      for (let i = 0; i < output.length; i++) {
        if (output[i] === 0) continue;
        const filter = Math.floor(i / area);
        for (let k = 0; k < size; k++) {
          gradient[winners[i] + offsets[k]] += weight[filter * size + k] * slope[i];
        }
      }
      return gradient;
    };
    return { output, backward };
  }

  /**
   * @param {Layer} layer
   * @param {Float64Array} input
   * @returns {Pass}
   */
  static dense({ weight, bias }, input) {
    const size = input.length;
    return {
      output: bias.map((b, i) => input.reduce((sum, x, j) => sum + weight[i * size + j] * x, b)),
      backward: (slope) =>
        input.map((_, j) => slope.reduce((sum, own, i) => sum + weight[i * size + j] * own, 0)),
    };
  }

  /**
   * @param {Float64Array} input
   * @returns {Pass}
   */
  static relu(input) {
    return {
      output: input.map((x) => Math.max(x, 0)),
      backward: (slope) => slope.map((own, i) => (input[i] > 0 ? own : 0)),
    };
  }

  /** @param {Float64Array} logits */
  static prediction(logits) {
    return logits.indexOf(Math.max(...logits));
  }

  /** @param {Float64Array} logits */
  static logSumExp(logits) {
    const top = Math.max(...logits);
    return top + Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit - top), 0));
  }

  /** @param {Float64Array} logits */
  static softmax(logits) {
    const total = LeNet.logSumExp(logits);
    return logits.map((logit) => Math.exp(logit - total));
  }
}
