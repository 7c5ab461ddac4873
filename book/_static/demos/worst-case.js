// The dynamic program of `text.worst_case`, for a table with one typo for each letter. The choices
// in a window are the bits of one number, called its pattern, whose lowest bit is the first place.
// A state is the pattern of the last `width - 1` places, together with the number of typos spent.

/* global TextCNN */
/* exported worstCases */

/** @typedef {{margin: number, positions: number[]}} WorstCase */

/**
 * @param {Reading} reading
 * @param {number} most The largest budget.
 * @returns {Generator<void, WorstCase[]>} The least margin and its typos, at each budget.
 */
function* worstCases({ windows, readout, offset }, most) {
  const width = windows[0].changes.length;
  const [states, budgets] = [2 ** (width - 1), most + 1];
  const outputs = Array.from({ length: 2 * states }, () => new Float64Array(readout.length));

  /**
   * Each pattern that the table allows in this window, with its term of the margin.
   * @param {TextWindow} window
   */
  const patternCosts = ({ output, changes }) => {
    outputs[0].set(output);
    const patterns = [0];
    changes.forEach((change, place) => {
      // A typo at this place doubles the patterns. Each new output is an old one plus its change.
      if (!change) return;
      for (const pattern of [...patterns]) {
        const [from, to] = [outputs[pattern], outputs[pattern + (1 << place)]];
        for (let c = 0; c < to.length; c++) to[c] = from[c] + change[c];
        patterns.push(pattern + (1 << place));
      }
    });
    return patterns.map((pattern) => ({ pattern, cost: TextCNN.cost(readout, outputs[pattern]) }));
  };

  // Go forwards, keeping the least total in each state, and the pattern by which it was reached.
  let totals = new Float64Array(states * budgets).fill(Infinity);
  totals[0] = 0;
  /** @type {Uint16Array[]} */
  const reachedBy = [];
  for (const window of windows) {
    const following = new Float64Array(totals.length).fill(Infinity);
    const patterns = new Uint16Array(totals.length);
    for (const { pattern, cost } of patternCosts(window)) {
      const [before, after, newest] = [pattern % states, pattern >> 1, pattern >> (width - 1)];
      for (let spent = newest; spent <= most; spent++) {
        const total = totals[before * budgets + spent - newest] + cost;
        if (total >= following[after * budgets + spent]) continue;
        following[after * budgets + spent] = total;
        patterns[after * budgets + spent] = pattern;
      }
    }
    totals = following;
    reachedBy.push(patterns);
    yield;
  }

  /**
   * Go backwards from beyond the sentence's end, where no place has a typo and the state is 0.
   * @param {number} spent
   */
  const traceBack = (spent) => {
    /** @type {number[]} */
    const positions = [];
    for (let last = windows.length - 1, state = 0; last >= 0; last--) {
      const pattern = reachedBy[last][state * budgets + spent - positions.length];
      if (pattern >> (width - 1)) positions.unshift(last);
      state = pattern % states;
    }
    return { margin: offset + totals[spent] / windows.length, positions };
  };

  // The attacker need not spend the whole budget. Among equals, the fewest typos win.
  return Array.from({ length: budgets }, (_, delta) =>
    traceBack(totals.indexOf(Math.min(...totals.subarray(0, delta + 1)))),
  );
}
