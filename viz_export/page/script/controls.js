// Ties the rooflines to their controls and to the tables, and starts the page.

const ZOOM_STEP = 1.5;
const PAN_STEP = 60;

class Controls {
  constructor() {
    /** @type {Map<Element, Roofline>} */
    this.charts = new Map();
    this.roofs = new RoofList(() => this.redraw());
    this.leastShare = one(document, "#least-share", HTMLSelectElement);
    this.vectors = one(document, "#vectors", HTMLSelectElement);

    for (const figure of all(document, "#roofline figure", HTMLElement)) {
      const chart = new Roofline(one(figure, "svg", SVGSVGElement));
      this.charts.set(figure, chart);
      this.listenToPointer(chart);
      chart.svg.addEventListener("keydown", event => this.onKey(chart, event));
    }
    one(document, ".toolbar", HTMLElement).addEventListener("change", () => this.switchChart());
    for (const filter of [this.leastShare, this.vectors]) filter.addEventListener("change", () => this.redraw());
    for (const [id, key] of [["#zoom-in", "+"], ["#zoom-out", "-"], ["#zoom-reset", "0"]]) {
      one(document, id, HTMLElement).addEventListener("click", () => this.zoomByKey(key));
    }
    for (const row of all(document, "tr[data-name]", HTMLElement)) {
      one(row, "button", HTMLElement).addEventListener("click", () => this.showDot(row.dataset.name ?? ""));
    }
    this.switchChart();
  }

  get chart() {
    const [dots, view] = all(document, ".tabs :checked", HTMLInputElement).map(radio => radio.value);
    return /** @type {Roofline} */ (this.charts.get(one(document, `#${dots}-${view}`, HTMLElement)));
  }

  /** @param {Tagged} subject */
  passes(subject) {
    const vector = fact(subject, "vector");
    const kind = { vector: vector >= 0.5, scalar: vector < 0.5 }[this.vectors.value] ?? true;
    return subject.dataset.name === "job" || (kind && !(fact(subject, "share") < Number(this.leastShare.value)));
  }

  redraw() {
    pointAt(null);
    this.chart.redraw(this.roofs, subject => this.passes(subject));
    this.roofs.tickBoxes(all(this.chart.plot, ".roof", SVGGElement));
    for (const row of all(document, "#work tr[data-name]", HTMLElement)) row.hidden = !this.passes(row);
  }

  /** A chart stays exactly as mproof drew it until the reader changes something. */
  switchChart() {
    const current = this.chart;
    for (const [figure, chart] of this.charts) figure.toggleAttribute("hidden", chart !== current);
    const filtered = this.leastShare.selectedIndex > 0 || this.vectors.selectedIndex > 0;
    if (filtered || this.roofs.shown.size > 0 || current.redrawn) this.redraw();
    else this.roofs.tickBoxes(all(current.plot, ".roof", SVGGElement));
  }

  /**
   * Zooms about the chosen dot, or else about the one with the most time.
   * @param {string} key
   */
  zoomByKey(key) {
    const { chart } = this;
    const dots = [...all(chart.plot, ".chosen .dot", SVGGElement), ...all(chart.plot, ".dot", SVGGElement)];
    const dot = dots.find(isShown);
    if (key === "0") chart.zoom = new DOMMatrix();
    else chart.zoomBy(key === "-" ? 1 / ZOOM_STEP : ZOOM_STEP, dot && chart.move(dot));
    this.redraw();
  }

  /**
   * @param {Roofline} chart
   * @param {KeyboardEvent} event
   */
  onKey(chart, event) {
    const way = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    if (event.ctrlKey || event.metaKey) return;
    if (way && event.shiftKey) {
      event.preventDefault();
      chart.panBy({ x: way[0] * PAN_STEP, y: way[1] * PAN_STEP });
      this.redraw();
    } else if (["+", "=", "-", "0"].includes(event.key)) {
      this.zoomByKey(event.key);
    } else if (event.key === "Enter") {
      event.preventDefault();
      this.showRow(pointed);
    }
  }

  /** @param {Roofline} chart */
  listenToPointer(chart) {
    const { svg } = chart;
    const position = (/** @type {MouseEvent} */ event) =>
      new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM()?.inverse());
    /** @type {Point | null} */
    let held = null;
    let dragged = false;

    // The bare wheel scrolls the page until the reader has clicked the chart.
    svg.addEventListener("wheel", event => {
      if (!event.ctrlKey && document.activeElement !== svg) return;
      event.preventDefault();
      chart.zoomBy(event.deltaY < 0 ? 1.2 : 1 / 1.2, position(event));
      this.redraw();
    }, { passive: false });
    svg.addEventListener("pointerdown", event => {
      [held, dragged] = [position(event), false];
    });
    svg.addEventListener("pointermove", event => {
      const now = position(event);
      if (!event.buttons) held = null;
      if (!held || (!dragged && Math.hypot(now.x - held.x, now.y - held.y) < 4)) return;
      chart.panBy({ x: now.x - held.x, y: now.y - held.y });
      [held, dragged] = [now, true];
      this.redraw();
    });
    svg.addEventListener("click", ({ target }) => {
      if (!dragged && target instanceof Element) this.showRow(target);
    });
  }

  /** @param {string} name */
  static choose(name) {
    for (const element of all(document, ".chosen", Element)) element.classList.remove("chosen");
    for (const element of all(document, `:is(tr, .subject)[data-name="${name}"]`, Element)) {
      element.classList.add("chosen");
    }
  }

  /** @param {Element | null} shape */
  showRow(shape) {
    const name = shape?.closest(".subject")?.getAttribute("data-name");
    if (!name) return;
    Controls.choose(name);
    for (const button of all(document, "tr.chosen .name > button", HTMLElement)) {
      button.focus({ preventScroll: true });
      button.scrollIntoView({ block: "center" });
    }
  }

  /** @param {string} name such as "loops-3" */
  showDot(name) {
    Controls.choose(name);
    one(document, `[name=dots][value=${name.split("-")[0]}]`, HTMLInputElement).checked = true;
    this.switchChart();
    const { chart } = this;
    const dot = all(chart.plot, ".chosen .dot", SVGGElement).pop();
    if (!dot) return;
    if (!isShown(dot)) {
      const at = chart.move(dot);
      chart.panBy({ x: chart.box.x + chart.box.width / 2 - at.x, y: chart.box.y + chart.box.height / 2 - at.y });
      this.redraw();
    }
    chart.svg.scrollIntoView({ block: "center" });
    chart.svg.focus({ preventScroll: true });
    pointAt(dot);
  }
}

function enableThemes() {
  const button = one(document, "#theme", HTMLElement);
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const setDark = (/** @type {boolean} */ dark) => {
    document.documentElement.classList.toggle("dark", dark);
    button.setAttribute("aria-pressed", String(dark));
  };
  setDark(preference.matches);
  preference.addEventListener("change", () => setDark(preference.matches));
  button.addEventListener("click", () => setDark(!document.documentElement.matches(".dark")));
}

enableThemes();
enableDetails();
enableSorting();
new Controls();
