// Keeps labels apart once the reader has moved things. Those with no room are hidden.

/** @typedef {{x: number, y: number, width: number, height: number, turn: number}} Patch */

/**
 * Half the length of a turned rectangle's shadow on a direction.
 * @param {Patch} patch
 * @param {number} direction
 */
function reach(patch, direction) {
  const turn = patch.turn - direction;
  return (Math.abs(Math.cos(turn)) * patch.width + Math.abs(Math.sin(turn)) * patch.height) / 2;
}

/**
 * @param {Patch} a
 * @param {Patch} b
 */
function overlap(a, b) {
  return [a.turn, a.turn + Math.PI / 2, b.turn, b.turn + Math.PI / 2].every(direction => {
    const distance = (a.x - b.x) * Math.cos(direction) + (a.y - b.y) * Math.sin(direction);
    return Math.abs(distance) < reach(a, direction) + reach(b, direction);
  });
}

/**
 * @param {Point} from
 * @param {Point} to
 * @returns {Patch}
 */
function linePatch(from, to) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  return { x: from.x + dx / 2, y: from.y + dy / 2, width: Math.hypot(dx, dy), height: 1, turn: Math.atan(dy / dx) };
}

class Room {
  /** @param {DOMRect} bounds */
  constructor(bounds) {
    this.bounds = bounds;
    /** @type {Patch[]} */
    this.taken = [];
  }

  /** @param {Patch} patch */
  isFree(patch) {
    const { x, y, width, height } = this.bounds;
    return (
      Math.abs(patch.x - x - width / 2) + reach(patch, 0) <= width / 2 &&
      Math.abs(patch.y - y - height / 2) + reach(patch, Math.PI / 2) <= height / 2 &&
      !this.taken.some(other => overlap(patch, other))
    );
  }

  /**
   * Centres a label on the first free place.
   * @param {SVGGElement} label
   * @param {(width: number, height: number) => Point[]} places
   * @param {number} turn
   */
  place(label, places, turn) {
    const text = one(label, "text", SVGTextElement);
    showShape(label, true);
    label.querySelector("path")?.remove();
    label.dataset.width ??= String(text.getComputedTextLength() + 4);
    const size = Number(text.getAttribute("font-size"));
    const [width, height] = [fact(label, "width"), 1.25 * size];
    const patch = places(width, height)
      .map(centre => ({ ...centre, width, height, turn }))
      .find(candidate => this.isFree(candidate));
    showShape(label, Boolean(patch));
    if (!patch) return;
    this.taken.push(patch);
    text.removeAttribute("transform");
    setAttributes(text, { x: 0, y: 0.35 * size, "text-anchor": "middle" });
    label.setAttribute("transform", `translate(${patch.x} ${patch.y}) rotate(${(turn * 180) / Math.PI})`);
  }

  /**
   * @param {SVGGElement} label
   * @param {Point} dot
   * @param {number} radius
   */
  placeByDot(label, dot, radius) {
    const ways = [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [1, -1], [-1, 1], [-1, -1]];
    this.place(label, (width, height) => ways.map(([across, down]) => ({
      x: dot.x + across * (radius + 2 + width / 2),
      y: dot.y + down * (radius * (across ? 0.3 : 1) + 2 + height / 2),
    })), 0);
  }

  /**
   * @param {SVGGElement} label
   * @param {Point} from
   * @param {Point} to
   */
  placeByLine(label, from, to) {
    const { width: length, turn } = linePatch(from, to);
    this.place(label, (width, height) => {
      const centres = [];
      for (const lift of [-height / 2 - 1.5, height / 2 + 1.5]) {
        for (let along = 8 + width / 2; along + width / 2 < length; along += 12) {
          centres.push({
            x: from.x + ((to.x - from.x) * along) / length - lift * Math.sin(turn),
            y: from.y + ((to.y - from.y) * along) / length + lift * Math.cos(turn),
          });
        }
      }
      return centres;
    }, turn);
  }
}
