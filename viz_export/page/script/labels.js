// mproof chose each label's place beside its dot or roof. This hides those that come to collide.

/** @typedef {{box: DOMRect, toScreen: DOMMatrix, outline: DOMRect}} Footprint */

/**
 * @param {SVGGraphicsElement} shape
 * @returns {Footprint}
 */
function footprint(shape) {
  const toScreen = DOMMatrix.fromMatrix(shape.getScreenCTM() ?? undefined);
  return { box: shape.getBBox(), toScreen, outline: shape.getBoundingClientRect() };
}

/**
 * @param {DOMRect} a
 * @param {DOMRect} b
 */
function meet(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/**
 * Whether `b` reaches into `a`, as seen along the sides of `a`, which may be turned.
 * @param {Footprint} a
 * @param {Footprint} b
 */
function reachesInto(a, b) {
  const toA = a.toScreen.inverse().multiply(b.toScreen);
  const { p1, p2, p3, p4 } = DOMQuad.fromRect(b.box);
  return meet(a.box, new DOMQuad(...[p1, p2, p3, p4].map(corner => toA.transformPoint(corner))).getBounds());
}

/**
 * @param {SVGGElement[]} labels the most important first
 * @param {SVGGElement[]} dots which only the labels of roofs may cover
 * @param {(onScreen: DOMPoint) => boolean} isInPlot
 */
function hideCollisions(labels, dots, isInPlot) {
  const marks = dots.filter(isShown).map(dot => ({ owner: dot.parentNode, ...footprint(dot) }));
  const texts = labels.filter(isShown).map(label => ({ label, ...footprint(one(label, "text", SVGTextElement)) }));
  /** @type {Footprint[]} */
  const kept = [];
  for (const text of texts) {
    const collides = (/** @type {Footprint} */ other) =>
      meet(text.outline, other.outline) && reachesInto(text, other) && reachesInto(other, text);
    const coversDot = !text.label.closest(".roof") &&
      marks.some(mark => mark.owner !== text.label.parentNode && collides(mark));
    const { p1, p3 } = DOMQuad.fromRect(text.outline);
    if (coversDot || ![p1, p3].every(isInPlot) || kept.some(collides)) showShape(text.label, false);
    else kept.push(text);
  }
}
