// Details on hover and on the arrow keys, for every shape that has a title.

const tooltip = one(document, "#tooltip", HTMLElement);

/** @type {SVGElement | null} */
let pointed = null;

/**
 * @param {SVGElement | null} shape
 * @param {Point} [pointer]
 */
function pointAt(shape, pointer) {
  pointed?.classList.remove("pointed");
  pointed = shape;
  tooltip.hidden = !shape;
  if (!shape) return;
  shape.classList.add("pointed");
  const [first, ...rest] = (shape.getAttribute("aria-label") ?? "").split("\n");
  const heading = document.createElement("b");
  heading.textContent = first;
  tooltip.replaceChildren(heading, ["", ...rest].join("\n"));

  const box = shape.getBoundingClientRect();
  const at = pointer ?? { x: box.left + box.width / 2, y: box.top + box.height / 2 };
  tooltip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(0, Math.min(at.x + 16, innerWidth - width - 24))}px`;
  tooltip.style.top = `${at.y + 16 + height < innerHeight ? at.y + 16 : at.y - height - 16}px`;
}

/**
 * @param {SVGSVGElement} chart
 * @param {KeyboardEvent} event
 */
function stepThroughShapes(chart, event) {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") pointAt(null);
  if (!step || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const shapes = all(chart, "[role=img]:not(.roof)", SVGElement).filter(isShown);
  const current = pointed ? shapes.indexOf(pointed) : -1;
  const next = current < 0 ? 0 : (current + step + shapes.length) % shapes.length;
  pointAt(shapes[next] ?? null);
}

function enableDetails() {
  // The browser would show a title too, later and on top of ours.
  for (const title of all(document, "svg title", SVGTitleElement)) {
    title.parentElement?.setAttribute("role", "img");
    title.parentElement?.setAttribute("aria-label", title.textContent ?? "");
    title.remove();
  }
  for (const chart of all(document, "svg", SVGSVGElement)) {
    chart.tabIndex = 0;
    chart.addEventListener("pointermove", event => {
      const shape = event.target instanceof Element ? event.target.closest("[role=img]") : null;
      pointAt(shape instanceof SVGElement && !event.buttons ? shape : null, event);
    });
    chart.addEventListener("pointerleave", () => pointAt(null));
    chart.addEventListener("blur", () => pointAt(null));
    chart.addEventListener("keydown", event => stepThroughShapes(chart, event));
  }
  addEventListener("scroll", () => pointAt(pointed), { passive: true });
}
