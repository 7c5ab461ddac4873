// The interval bound of `text.verified_margin(..., method="top")`. Each output of the convolution
// is moved, on its own, by the δ typos in its window that harm the margin the most.

/* exported topBounds */

/**
 * @param {Reading} reading
 * @param {number} most The largest budget.
 * @returns {Generator<void, number[]>} A lower bound on the margin, for each budget from 0 up.
 */
function* topBounds({ windows, readout, offset }, most) {
  const totals = new Float64Array(most + 1);
  for (const { output, changes } of windows) {
    const possible = changes.filter((change) => change !== undefined);
    const harms = new Float64Array(possible.length);
    readout.forEach((weight, c) => {
      // A positive weight needs the lower end of the interval, and a negative one the upper end.
      const harmful = weight > 0 ? -1 : 1;
      possible.forEach((change, i) => (harms[i] = Math.max(harmful * change[c], 0)));
      harms.sort();
      let end = output[c];
      for (let delta = 0; delta <= most; delta++) {
        totals[delta] += weight * Math.max(end, 0);
        if (delta < harms.length) end += harmful * harms[harms.length - 1 - delta];
      }
    });
    yield;
  }
  return [...totals].map((total) => offset + total / windows.length);
}
