// Projected gradient descent in the L-infinity norm, step for step as `attacks.pgd` does it with
// its default settings.

/* global LeNet */
/* exported projectedGradientDescent */

/**
 * @typedef {{image: Float64Array, logits: Float64Array, fooled: boolean, loss: number}} Attempt
 */

/**
 * @param {LeNet} network
 * @param {Float64Array} clean
 * @param {number} label The class that the attacker wants the network to leave.
 * @param {number} eps The most by which any pixel may change.
 * @returns {Generator<void, Attempt>} The best point visited. It may pause after each step.
 */
function* projectedGradientDescent(network, clean, label, eps, steps = 50) {
  /**
   * The loss is the log-odds against the label. Its gradient is parallel to that of the
   * cross-entropy, but does not round to zero when the network is sure of itself.
   * @param {Float64Array} image
   */
  const visit = (image) => {
    const { output: logits, backward } = network.forward(image);
    const rivals = logits.map((logit, digit) => (digit === label ? -Infinity : logit));
    const slope = LeNet.softmax(rivals);
    slope[label] = -1;
    const loss = LeNet.logSumExp(rivals) - logits[label];
    const fooled = LeNet.prediction(logits) !== label;
    return { image, logits, loss, fooled, gradient: backward(slope) };
  };

  /** @type {(pixel: number, i: number) => number} */
  const project = (pixel, i) => Math.min(Math.max(pixel, clean[i] - eps, 0), clean[i] + eps, 1);

  let current = visit(clean);
  let best = current;
  for (let step = 0; step < steps; step++) {
    // The steps shrink evenly towards 0, so that the search explores first and then settles.
    const stride = eps * (1 - step / steps);
    const { image, gradient } = current;
    current = visit(image.map((pixel, i) => project(pixel + stride * Math.sign(gradient[i]), i)));
    // A point that fools the network beats one that does not; after that, the loss decides.
    if (current.fooled === best.fooled ? current.loss > best.loss : current.fooled) best = current;
    yield;
  }
  return best;
}
