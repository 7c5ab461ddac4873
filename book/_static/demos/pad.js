// A square on which a mouse, a finger or a pen draws.

/* exported DrawingPad */

class DrawingPad {
  /** @type {Point[][]} In coordinates that run from 0 to 1. */
  strokes = [];
  /** @type {number | null} The pointer that is drawing. A second finger is ignored. */
  #pointer = null;

  /**
   * @param {SVGSVGElement} surface
   * @param {(finished: boolean) => void} onDraw Called as a stroke grows, and when it is finished.
   */
  constructor(surface, onDraw) {
    this.surface = surface;

    /** @param {PointerEvent} event */
    const extend = (event) => {
      if (event.pointerId !== this.#pointer) return;
      const { left, top, width, height } = surface.getBoundingClientRect();
      /** @param {number} share */
      const inside = (share) => Math.min(Math.max(share, 0), 1);
      const [x, y] = [(event.clientX - left) / width, (event.clientY - top) / height].map(inside);
      this.strokes.at(-1)?.push({ x, y });
      this.#show();
      onDraw(false);
    };

    surface.addEventListener("pointerdown", (event) => {
      if (this.#pointer !== null || event.button !== 0) return;
      event.preventDefault(); // or a stroke that leaves the pad would select the page's text
      surface.setPointerCapture((this.#pointer = event.pointerId));
      this.strokes.push([]);
      extend(event);
    });
    surface.addEventListener("pointermove", extend);
    // This follows both a pointer that is lifted and one that the system cancels.
    surface.addEventListener("lostpointercapture", (event) => {
      if (event.pointerId !== this.#pointer) return;
      this.#pointer = null;
      onDraw(true);
    });
  }

  clear() {
    this.strokes = [];
    this.#pointer = null;
    this.#show();
  }

  #show() {
    // A stroke's first point is written twice, so that a tap leaves a dot.
    const lines = this.strokes.map((points) =>
      [points[0], ...points].map(({ x, y }) => `${100 * x} ${100 * y}`).join("L"),
    );
    this.surface.querySelector("path")?.setAttribute("d", lines.map((line) => `M${line}`).join(""));
  }
}
