// Places the roofline's labels afresh for each view, in pixels.

/** @typedef {Point & {width: number, height: number}} Patch A rectangle about its centre. */
/** @typedef {Point & {radius: number}} Disc */

const LABEL_HEIGHT = 15;
const LABEL_WAYS = [
  [1, 0],
  [-1, 0],
  [0, -1],
  [0, 1],
  [0.8, -0.6],
  [0.8, 0.6],
  [-0.8, -0.6],
  [-0.8, 0.6],
];
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/**
 * @param {string} text
 * @param {boolean} [bold]
 */
function textWidth(text, bold) {
  ruler.font = `${bold ? "bold " : ""}12px Helvetica, Arial, sans-serif`;
  return ruler.measureText(text).width + 4;
}

/**
 * A line, or turned text, as a chain of squares.
 * @param {Point} from
 * @param {Point} to
 * @param {number} side
 * @returns {Patch[]}
 */
function chain(from, to, side) {
  const steps = Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / 7) || 1;
  return Array.from({ length: steps + 1 }, (_, i) => ({
    x: from.x + ((to.x - from.x) * i) / steps,
    y: from.y + ((to.y - from.y) * i) / steps,
    width: side,
    height: side,
  }));
}

/**
 * @param {Patch[]} these
 * @param {Patch[]} those
 */
function meet(these, those) {
  return these.some(a =>
    those.some(b => 2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height),
  );
}

/**
 * The point of a patch that is nearest to `to`.
 * @param {Patch} patch
 * @param {Point} to
 */
function nearestPoint({ x, y, width, height }, to) {
  return {
    x: Math.min(Math.max(to.x, x - width / 2), x + width / 2),
    y: Math.min(Math.max(to.y, y - height / 2), y + height / 2),
  };
}

class Room {
  /**
   * @param {DOMRect} box
   * @param {Disc[]} dots
   * @param {Point[][]} lines
   */
  constructor(box, dots, lines) {
    this.box = box;
    this.dots = dots.map(dot => ({ ...dot, width: 2 * dot.radius, height: 2 * dot.radius }));
    this.lines = lines.flatMap(([from, to]) => chain(from, to, 1));
    /** @type {Patch[]} */
    this.texts = [];
  }

  /**
   * @param {Patch[]} patches
   * @param {Patch[][]} avoided besides other labels
   */
  isFree(patches, ...avoided) {
    const { left, right, top, bottom } = this.box;
    return (
      patches.every(
        ({ x, y, width, height }) =>
          x - width / 2 >= left && x + width / 2 <= right && y - height / 2 >= top && y + height / 2 <= bottom,
      ) && ![this.texts, ...avoided].some(taken => meet(patches, taken))
    );
  }

  /**
   * A label that lies nearly as close to another dot as to its own gets a line to its own.
   * @param {number} width
   * @param {Disc} dot
   * @param {boolean} needed it may even cover dots if there is no other place
   * @returns {{at: Point, leader: Point | null} | null}
   */
  beside(width, dot, needed) {
    for (const avoided of [[this.dots, this.lines], [this.dots], []].slice(0, needed ? 3 : 2)) {
      for (const distance of [3, 16, 32, 52].map(gap => dot.radius + gap)) {
        for (const [x, y] of LABEL_WAYS) {
          const patch = {
            x: dot.x + x * distance + (Math.sign(x) * width) / 2,
            y: dot.y + y * distance + (Math.sign(y) * LABEL_HEIGHT) / 2,
            width,
            height: LABEL_HEIGHT,
          };
          if (!x) patch.x = Math.min(Math.max(patch.x, this.box.left + width / 2 + 1), this.box.right - width / 2 - 1);
          if (!this.isFree([patch], ...avoided)) continue;
          const gap = (/** @type {Disc} */ other) => {
            const near = nearestPoint(patch, other);
            return Math.hypot(near.x - other.x, near.y - other.y) - other.radius;
          };
          const isPlain =
            gap(dot) < 8 &&
            this.dots.every(other => (other.x === dot.x && other.y === dot.y) || gap(other) > gap(dot) + 5);
          const leader = isPlain ? null : nearestPoint(patch, dot);
          const line = leader ? chain(dot, leader, 1) : [];
          if (avoided.length && ((leader && gap(dot) < 8) || meet(line, this.texts))) continue;
          this.texts.push(patch);
          this.lines.push(...line);
          return { at: patch, leader };
        }
      }
    }
    return null;
  }

  /**
   * The centre of a label that runs along a line, as near to `from` as there is room.
   * @param {number} width
   * @param {Point[]} ends
   * @returns {Point | null}
   */
  along(width, [from, to]) {
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    const way = { x: (to.x - from.x) / length, y: (to.y - from.y) / length };
    for (const [dots, lines] of [
      [this.dots, this.lines],
      [this.dots, []],
      [[], []],
    ]) {
      for (const lift of [9, -9].map(pixels => pixels * Math.sign(way.x))) {
        for (let start = 8; start === 8 || start + width < length; start += 12) {
          const at = (/** @type {number} */ along) => ({
            x: from.x + along * way.x + lift * way.y,
            y: from.y + along * way.y - lift * way.x,
          });
          const patches = chain(at(start + 4), at(start + width - 4), LABEL_HEIGHT);
          if (!this.isFree(patches, dots) || meet(chain(at(start), at(start + width), 8), lines)) continue;
          this.texts.push(...patches);
          return at(start + width / 2);
        }
      }
    }
    return null;
  }
}
