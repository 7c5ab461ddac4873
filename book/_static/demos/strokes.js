// Turn a drawing into an image like MNIST's: fitted into a box of 20 by 20 pixels with its shape
// kept, and placed in a field of 28 by 28 by its centre of mass. The strokes are scaled before they
// are inked, so that a small drawing and a large one get lines of the same thickness.

/* exported imageOfStrokes */

/** @typedef {{x: number, y: number}} Point */

/** @param {Point[][]} strokes At least one stroke, in coordinates that run from 0 to 1. */
function imageOfStrokes(strokes) {
  const [SIDE, BOX, PEN_WIDTH] = [28, 20, 2.6];
  // MNIST's centres of mass lie at the middle of the pixel in row 14 and column 14, counted from 0.
  const CENTRE = 14;
  // A drawing that is smaller than this share of the pad is a dot, and is not blown up further.
  const LEAST_EXTENT = 0.1;

  /** @type {(point: Point, from: Point, to: Point) => number} */
  const distanceToSegment = (point, from, to) => {
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const along = ((point.x - from.x) * dx + (point.y - from.y) * dy) / (dx * dx + dy * dy || 1);
    const share = Math.min(Math.max(along, 0), 1);
    return Math.sqrt((point.x - from.x - share * dx) ** 2 + (point.y - from.y - share * dy) ** 2);
  };

  /** @param {(point: Point) => Point} place Where a point of the pad lies in the image. */
  const ink = (place) => {
    const image = new Float64Array(SIDE * SIDE);
    const reach = (PEN_WIDTH + 1) / 2;
    /** @type {(a: number, b: number) => number[]} */
    const near = (a, b) => [
      Math.max(Math.ceil(Math.min(a, b) - reach), 0),
      Math.min(Math.floor(Math.max(a, b) + reach), SIDE - 1),
    ];
    for (const stroke of strokes.map((points) => points.map(place))) {
      stroke.forEach((to, i) => {
        const from = stroke[Math.max(i - 1, 0)];
        const [[left, right], [top, bottom]] = [near(from.x, to.x), near(from.y, to.y)];
        for (let y = top; y <= bottom; y++) {
          for (let x = left; x <= right; x++) {
            // A pixel on the edge of the line is grey, by the share of it that the line covers.
            const cover = Math.min(reach - distanceToSegment({ x, y }, from, to), 1);
            image[y * SIDE + x] = Math.max(image[y * SIDE + x], cover);
          }
        }
      });
    }
    return image;
  };

  /** @param {"x" | "y"} axis */
  const span = (axis) => {
    const values = strokes.flat().map((point) => point[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { middle: (low + high) / 2, extent: high - low };
  };

  const [across, down] = [span("x"), span("y")];
  const scale = (BOX - PEN_WIDTH) / Math.max(across.extent, down.extent, LEAST_EXTENT);
  /** @type {(middleX: number, middleY: number) => Float64Array} */
  const inkAround = (middleX, middleY) =>
    ink(({ x, y }) => ({
      x: middleX + scale * (x - across.middle),
      y: middleY + scale * (y - down.middle),
    }));

  const draft = inkAround(CENTRE, CENTRE);
  const mass = draft.reduce((sum, pixel) => sum + pixel, 0);
  const massX = draft.reduce((sum, pixel, i) => sum + pixel * (i % SIDE), 0) / mass;
  const massY = draft.reduce((sum, pixel, i) => sum + pixel * Math.floor(i / SIDE), 0) / mass;
  return inkAround(2 * CENTRE - massX, 2 * CENTRE - massY);
}
