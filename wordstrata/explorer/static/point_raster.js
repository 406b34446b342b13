// Draws points into a pixel buffer. A canvas call for each of 200,000 points is too slow, and WebGL
// is unavailable or emulated on a machine without a GPU.

const SUBSAMPLE_COUNT = 4; // For each axis of a pixel.
const OPAQUE = 0xff << 24;

/** Whether a shape of radius 1 contains the point (x, y). The shapes have similar areas. */
const SHAPE_TESTS = {
  ellipse: (x, y) => x * x + y * y <= 1,
  rectangle: (x, y) => Math.max(Math.abs(x), Math.abs(y)) <= 0.9,
  diamond: (x, y) => Math.abs(x) + Math.abs(y) <= 1.3,
};

const colourContext = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

/** Return an opaque CSS colour as the little-endian integer of its pixel. */
function packColour(colour) {
  colourContext.fillStyle = colour;
  colourContext.fillRect(0, 0, 1, 1);
  return new Int32Array(colourContext.getImageData(0, 0, 1, 1).data.buffer)[0];
}

/** Return the `offsets` in the buffer of the pixels that a marker covers, and their `alphas` out of 256. */
function createSprite(shape, radius, opacity, stride) {
  const [offsets, alphas] = [[], []];
  const extent = Math.ceil(1.3 * radius);
  for (let y = -extent; y <= extent; y++) {
    for (let x = -extent; x <= extent; x++) {
      let coveredCount = 0;
      for (let sample = 0; sample < SUBSAMPLE_COUNT ** 2; sample++) {
        const sampleX = x - 0.5 + ((sample % SUBSAMPLE_COUNT) + 0.5) / SUBSAMPLE_COUNT;
        const sampleY = y - 0.5 + (Math.floor(sample / SUBSAMPLE_COUNT) + 0.5) / SUBSAMPLE_COUNT;
        coveredCount += SHAPE_TESTS[shape](sampleX / radius, sampleY / radius);
      }
      if (coveredCount < 2) continue;
      offsets.push(y * stride + x);
      alphas.push((256 * opacity * coveredCount) / SUBSAMPLE_COUNT ** 2);
    }
  }
  return { offsets: Int32Array.from(offsets), alphas: Int32Array.from(alphas) };
}

/** An image with a margin, so that a marker near an edge needs no clipping. Lengths are in device pixels. */
export class PointRaster {
  #sprites = new Map();
  #colours = new Map();

  /**
   * @param {number} width
   * @param {number} height
   * @param {number} maxRadius The largest radius of a marker.
   */
  constructor(width, height, maxRadius) {
    Object.assign(this, { width, height, margin: Math.ceil(1.3 * maxRadius) + 1 });
    this.image = new ImageData(width + 2 * this.margin, height + 2 * this.margin);
    this.pixels = new Int32Array(this.image.data.buffer);
  }

  /** Fill the image with a CSS colour. */
  clear(colour) {
    this.pixels.fill(this.#getPackedColour(colour));
  }

  /**
   * Blend one marker into the image for each point that is inside it.
   * @param {{paths: Float32Array, styleIndices: Uint16Array}} layer `paths` has, for each point, its x and y, which
   *   may be NaN, and then those at which it starts.
   * @param {{styles: {colour: string, shape: string}[], opacity: number, radius: number}} markers
   * @param {{scale: number, originX: number, originY: number, startWeight: number}} transform
   * @returns {number} The number of markers that were drawn.
   */
  drawLayer({ paths, styleIndices }, { styles, opacity, radius }, { scale, originX, originY, startWeight }) {
    const { pixels, width, height, margin } = this;
    const stride = this.image.width;
    const sprites = styles.map(({ shape }) => this.#getSprite(shape, Math.round(8 * radius) / 8, opacity));
    const colours = Int32Array.from(styles, ({ colour }) => this.#getPackedColour(colour));
    let drawnCount = 0;
    for (let offset = 0; offset < paths.length; offset += 4) {
      const pointX = originX + scale * (paths[offset] + startWeight * (paths[offset + 2] - paths[offset]));
      const pointY = originY + scale * (paths[offset + 1] + startWeight * (paths[offset + 3] - paths[offset + 1]));
      if (!(pointX >= 0 && pointX < width && pointY >= 0 && pointY < height)) continue;
      drawnCount++;
      const styleIndex = styleIndices[offset >> 2];
      const { offsets, alphas } = sprites[styleIndex];
      // Red and blue are 16 bits apart, so one multiplication blends both.
      const redAndBlue = colours[styleIndex] & 0xff00ff;
      const green = colours[styleIndex] & 0xff00;
      const centre = ((pointY | 0) + margin) * stride + (pointX | 0) + margin;
      for (let index = 0; index < offsets.length; index++) {
        const address = centre + offsets[index];
        const pixel = pixels[address];
        const alpha = alphas[index];
        pixels[address] =
          OPAQUE |
          (((Math.imul(redAndBlue, alpha) + Math.imul(pixel & 0xff00ff, 256 - alpha)) >>> 8) & 0xff00ff) |
          (((Math.imul(green, alpha) + Math.imul(pixel & 0xff00, 256 - alpha)) >>> 8) & 0xff00);
      }
    }
    return drawnCount;
  }

  /** Replace the content of a canvas with the image. */
  copyTo(context) {
    context.putImageData(this.image, -this.margin, -this.margin);
  }

  #getSprite(shape, radius, opacity) {
    const key = `${shape} ${radius} ${opacity}`;
    if (!this.#sprites.has(key)) this.#sprites.set(key, createSprite(shape, radius, opacity, this.image.width));
    return this.#sprites.get(key);
  }

  #getPackedColour(colour) {
    if (!this.#colours.has(colour)) this.#colours.set(colour, packColour(colour));
    return this.#colours.get(colour);
  }
}
