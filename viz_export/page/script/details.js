// Details of a shape or a cell, on hover, on a tap and on the arrow keys.

const tooltip = one(document, "#tooltip", HTMLElement);
const HAS_DETAILS = "[role=img], [data-details]";

/** @type {Element | null} */
let pointed = null;

/**
 * @param {Element | null} shape
 * @param {Point} [pointer]
 */
function pointAt(shape, pointer) {
  pointed?.classList.remove("pointed");
  pointed = shape;
  tooltip.hidden = !shape;
  if (!shape) return;
  shape.classList.add("pointed");
  const [first, ...rest] = (shape.getAttribute("data-details") ?? shape.getAttribute("aria-label") ?? "").split("\n");
  tooltip.replaceChildren(html("b", {}, first), ["", ...rest].join("\n"));

  const box = shape.getBoundingClientRect();
  const at = pointer ?? { x: box.left + box.width / 2, y: box.top + box.height / 2 };
  tooltip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(0, Math.min(at.x + 16, document.documentElement.clientWidth - width - 8))}px`;
  tooltip.style.top = `${at.y + 16 + height < innerHeight ? at.y + 16 : at.y - height - 16}px`;
}

/**
 * The shape under the pointer or, since a finger covers small ones, the nearest within its reach.
 * @param {MouseEvent} event
 */
function shapeAt(event) {
  const hit = around(event, HAS_DETAILS);
  const chart = around(event, ".chart");
  if (hit || !chart || event.type !== "click") return hit;
  let [nearest, least] = [/** @type {Element | null} */ (null), 16];
  for (const shape of all(chart, HAS_DETAILS, Element)) {
    const { left, right, top, bottom } = shape.getBoundingClientRect();
    const distance = Math.hypot(
      Math.max(left - event.x, event.x - right, 0),
      Math.max(top - event.y, event.y - bottom, 0),
    );
    if (distance < least) [nearest, least] = [shape, distance];
  }
  return nearest;
}

/** @param {KeyboardEvent} event */
function stepThroughShapes(event) {
  const [chart, way] = [around(event, ".chart"), ARROWS[event.key]];
  if (event.key === "Escape") pointAt(null);
  if (!chart || !way || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const shapes = all(chart, HAS_DETAILS, Element).filter(shape => shape.getClientRects().length > 0);
  const current = pointed ? shapes.indexOf(pointed) : -1;
  const next = shapes[current < 0 ? 0 : (current + way.x + way.y + shapes.length) % shapes.length] ?? null;
  if (chart.matches(".flames")) next?.scrollIntoView({ block: "nearest" });
  pointAt(next);
}

function enableDetails() {
  addEventListener("pointermove", event => {
    if (event.pointerType === "mouse") pointAt(event.buttons ? null : shapeAt(event), event);
  });
  // This comes before the click's other effects, which may point at something else.
  addEventListener("click", event => event.detail && pointAt(shapeAt(event), event), { capture: true });
  addEventListener("focusin", event => pointAt(around(event, ":focus-visible") && around(event, HAS_DETAILS)));
  document.documentElement.addEventListener("pointerleave", event => event.pointerType === "mouse" && pointAt(null));
  addEventListener("keydown", stepThroughShapes);
  addEventListener("scroll", () => pointAt(pointed), { passive: true, capture: true });
}

/** mproof draws a chart at several widths, the widest first. Each figure shows the one that fits. */
function fitCharts() {
  for (const figure of all(document, "figure.drawn", HTMLElement)) {
    const drawings = all(figure, "template", HTMLTemplateElement);
    const widthOf = (/** @type {ParentNode} */ drawing) => Number(drawing.querySelector("svg")?.getAttribute("width"));
    const fit = () => {
      const best =
        drawings.find(({ content }) => 0.85 * widthOf(content) <= figure.clientWidth) ?? drawings[drawings.length - 1];
      if (widthOf(figure) !== widthOf(best.content)) figure.replaceChildren(best.content.cloneNode(true));
    };
    fit();
    addEventListener("resize", fit);
  }
}
