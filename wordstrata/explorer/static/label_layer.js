// Draws the labels of a plot, none of which overlaps an earlier one or the edge of the canvas.

const CELL_SIZE = 4; // Pixels of the occupancy grid.
const LABEL_HEIGHT = 16;
const HALO_WIDTH = 3.5;
const MAX_NAME_LENGTH = 28;
const MAX_CACHED_LABELS = 3000;
const SENSE_TAG_PATTERN = /(?<=.)[_ ]\([^()]+\)$/;
const TAG_FONT = "10px system-ui, sans-serif";
const FONTS = {
  normal: "12px system-ui, sans-serif",
  prominent: "600 12px system-ui, sans-serif",
  selected: "700 14px system-ui, sans-serif",
};

/** Shorten `text` in the middle, so that words with a common prefix remain distinct. */
function abbreviate(text) {
  const characters = [...text];
  if (characters.length <= MAX_NAME_LENGTH) return text;
  return `${characters.slice(0, MAX_NAME_LENGTH - 9).join("")}…${characters.slice(-8).join("")}`;
}

/** Labels are cached as images, because outlined text is the slowest part of a frame. Lengths are in CSS pixels. */
export class LabelLayer {
  /** @type {{index: number, left: number, top: number, width: number, height: number}[]} Those of this frame. */
  boxes = [];
  #labels = new Map();

  /**
   * @param {CanvasRenderingContext2D} context Its transform must scale by `pixelRatio`.
   * @param {{width: number, height: number, pixelRatio: number}} size
   * @param {{text: string, muted: string, surface: string}} theme CSS colours.
   */
  constructor(context, size, theme) {
    Object.assign(this, { context, theme, ...size });
    this.columnCount = Math.ceil(size.width / CELL_SIZE) + 1;
    this.occupiedCells = new Uint8Array(this.columnCount * (Math.ceil(size.height / CELL_SIZE) + 1));
  }

  /** Start a frame. */
  clear() {
    this.boxes = [];
    this.occupiedCells.fill(0);
    if (this.#labels.size > MAX_CACHED_LABELS) this.#labels.clear();
  }

  /** Return whether the point (x, y) is on the canvas. */
  containsPoint(x, y) {
    return x >= 0 && x < this.width && y >= 0 && y < this.height;
  }

  /** Return whether the point (x, y) is on the canvas, and outside all reserved boxes. */
  isFree(x, y) {
    if (!this.containsPoint(x, y)) return false;
    return !this.occupiedCells[((y / CELL_SIZE) | 0) * this.columnCount + ((x / CELL_SIZE) | 0)];
  }

  /** Keep later labels at least `margin` away from `box`. */
  reserveBox(box, margin) {
    for (const [start, stop] of this.#listCellRanges(box, margin)) this.occupiedCells.fill(1, start, stop);
  }

  /**
   * Draw a word above its point, or else below it, if there is space.
   * @param {number} index The word's index, for `boxes`.
   * @param {string} word
   * @param {number} x With `y`, the point.
   * @param {number} y
   * @param {{style: keyof FONTS, offset: number, spacing: number}} options The distance from the point, and from
   *   later labels.
   */
  addLabel(index, word, x, y, { style, offset, spacing }) {
    const label = this.#measureLabel(word, style);
    const left = Math.max(0, Math.min(x - label.width / 2, this.width - label.width));
    for (const top of [y - offset - LABEL_HEIGHT, y + offset]) {
      const box = { index, left, top, width: label.width, height: LABEL_HEIGHT };
      if (top < 0 || top + LABEL_HEIGHT > this.height || this.#overlapsLabel(box)) continue;
      this.reserveBox(box, spacing);
      this.boxes.push(box);
      const { pixelRatio } = this;
      const image = (label.image ??= this.#renderLabel(label));
      // Whole device pixels keep the text sharp.
      const [imageX, imageY] = [left, top].map((coordinate) => Math.round(coordinate * pixelRatio) / pixelRatio);
      this.context.drawImage(image, imageX, imageY, image.width / pixelRatio, image.height / pixelRatio);
      return;
    }
  }

  #overlapsLabel(box) {
    return this.#listCellRanges(box, 0).some(([start, stop]) => this.occupiedCells.subarray(start, stop).includes(1));
  }

  /** Return the start and the stop in `occupiedCells` of each row of a box that is enlarged by `margin`. */
  #listCellRanges({ left, top, width, height }, margin) {
    const findCell = (coordinate, limit) => Math.floor(Math.max(0, Math.min(coordinate, limit)) / CELL_SIZE);
    const firstColumn = findCell(left - margin, this.width);
    const lastColumn = findCell(left + width + margin, this.width);
    const ranges = [];
    for (let row = findCell(top - margin, this.height); row <= findCell(top + height + margin, this.height); row++) {
      ranges.push([row * this.columnCount + firstColumn, row * this.columnCount + lastColumn + 1]);
    }
    return ranges;
  }

  /** Return the `width` of a label, and its `parts`: the word, and any sense tag in a smaller font. */
  #measureLabel(word, style) {
    const key = `${style} ${word}`;
    if (this.#labels.has(key)) return this.#labels.get(key);
    const tag = word.match(SENSE_TAG_PATTERN)?.[0] ?? "";
    const parts = [
      { text: abbreviate(word.slice(0, word.length - tag.length)), font: FONTS[style], colour: this.theme.text },
      { text: abbreviate(tag), font: TAG_FONT, colour: this.theme.muted },
    ].filter(({ text }) => text);
    let right = HALO_WIDTH / 2;
    for (const part of parts) {
      this.context.font = part.font;
      part.left = right;
      right += this.context.measureText(part.text).width;
    }
    const label = { parts, width: Math.ceil(right + HALO_WIDTH / 2) };
    this.#labels.set(key, label);
    return label;
  }

  #renderLabel({ parts, width }) {
    const { pixelRatio } = this;
    const image = new OffscreenCanvas(Math.ceil(width * pixelRatio), Math.ceil(LABEL_HEIGHT * pixelRatio));
    const context = image.getContext("2d", { willReadFrequently: true });
    context.scale(pixelRatio, pixelRatio);
    Object.assign(context, { lineJoin: "round", lineWidth: HALO_WIDTH, strokeStyle: this.theme.surface });
    for (const method of ["strokeText", "fillText"]) {
      for (const { text, font, colour, left } of parts) {
        Object.assign(context, { font, fillStyle: colour });
        context[method](text, left, LABEL_HEIGHT - 4);
      }
    }
    return image;
  }
}
