// One roofline, as mproof drew it, moved about: its shapes carry their own coordinates.

/** @typedef {(subject: Tagged) => boolean} Filter */

const MOST_ZOOM = 200;
const LEAST_ZOOM = 0.6;

class Roofline {
  /** @param {SVGSVGElement} svg */
  constructor(svg) {
    this.svg = svg;
    this.plot = one(svg, ".plot", SVGGElement);
    const [x, y, width, height] = ["x", "y", "width", "height"].map(side =>
      Number(one(svg, "clipPath rect", SVGRectElement).getAttribute(side)));
    this.box = new DOMRect(x, y, width, height);
    this.zoom = new DOMMatrix();
    this.redrawn = false;
  }

  /**
   * @param {number} intensity
   * @param {number} gflops
   * @returns {Point}
   */
  pixel(intensity, gflops) {
    const [left, right, bottom, top] = ["left", "right", "bottom", "top"].map(side => fact(this.plot, side));
    const x = this.box.x + (this.box.width * Math.log(intensity / left)) / Math.log(right / left);
    const y = this.box.y + (this.box.height * Math.log(top / gflops)) / Math.log(top / bottom);
    return { x: x * this.zoom.a + this.zoom.e, y: y * this.zoom.d + this.zoom.f };
  }

  /** @param {Point} point */
  contains({ x, y }) {
    const { left, right, top, bottom } = this.box;
    return x > left - 0.5 && x < right + 0.5 && y > top - 0.5 && y < bottom + 0.5;
  }

  /**
   * Both axes zoom alike, so that roofs keep their slope and arrows their direction.
   * @param {number} factor
   * @param {Point} [centre]
   */
  zoomBy(factor, centre = { x: this.box.x + this.box.width / 2, y: this.box.y + this.box.height / 2 }) {
    const allowed = Math.min(Math.max(factor, LEAST_ZOOM / this.zoom.a), MOST_ZOOM / this.zoom.a);
    this.zoom = new DOMMatrix().scale(allowed, allowed, 1, centre.x, centre.y).multiply(this.zoom);
  }

  /** @param {Point} by */
  panBy(by) {
    this.zoom = new DOMMatrix().translate(by.x, by.y).multiply(this.zoom);
  }

  /**
   * Moves a shape to its coordinates. Without one of them it stays where it is on that axis.
   * @param {SVGGElement} shape
   * @returns {Point}
   */
  move(shape) {
    const now = shape.transform.baseVal.getItem(0).matrix;
    const wanted = this.pixel(fact(shape, "x"), fact(shape, "y"));
    const at = { x: isNaN(wanted.x) ? now.e : wanted.x, y: isNaN(wanted.y) ? now.f : wanted.y };
    shape.setAttribute("transform", `translate(${at.x} ${at.y})`);
    showShape(shape, this.contains(at) && !(this.zoom.a < fact(shape, "zoom")));
    return at;
  }

  /** Of the bandwidth roofs, on the screen. */
  get slope() {
    const [from, to] = [this.pixel(1, 1), this.pixel(10, 10)];
    return (to.y - from.y) / (to.x - from.x);
  }

  /**
   * @param {SVGGElement} series
   * @param {{name: string, flat: boolean}} roof
   */
  addRoof(series, { name, flat }) {
    if (all(series, ".roof", SVGGElement).some(roof => roof.dataset.name === name)) return;
    const place = flat ? 'x="-8" text-anchor="end"' : `x="8" transform="rotate(${(Math.atan(this.slope) * 180) / Math.PI})"`;
    series.insertAdjacentHTML("afterbegin", `<g class="roof added ${flat ? "flat" : "sloped"}" data-rate="0">` +
      `<path stroke-width="1.5" stroke-dasharray="5"/><g class="label"><text font-size="11" y="13" ${place}/></g></g>`);
    series.firstElementChild?.setAttribute("data-name", name);
  }

  /**
   * @param {SVGGElement} roof
   * @param {number} rate
   */
  static relabel(roof, rate) {
    if (rate === (fact(roof, "shown") || fact(roof, "rate"))) return;
    const unit = roof.matches(".flat") ? "GFLOP/s" : "GB/s";
    const words = `${roof.dataset.name} ${Number(rate.toPrecision(4))} ${unit} (yours)`;
    roof.dataset.shown = String(rate);
    roof.setAttribute("aria-label", words);
    one(roof, "text", SVGTextElement).textContent = words;
  }

  /**
   * The part of a roof that lies in the plot, from the end at which its label belongs.
   * @param {boolean} flat
   * @param {number} rate
   * @param {number} other the highest roof of the other kind; 0 if there is none
   * @returns {Point[]} no points if nothing is left
   */
  roofEnds(flat, rate, other) {
    const { left, right, top, bottom } = this.box;
    const start = this.pixel(1, rate);
    if (flat) {
      const ridge = Math.max(left, other ? this.pixel(rate / other, rate).x : left);
      const within = ridge < right && start.y >= top && start.y <= bottom;
      return within ? [{ x: right, y: start.y }, { x: ridge, y: start.y }] : [];
    }
    const { slope } = this;
    const reaches = (/** @type {number} */ y) => start.x + (y - start.y) / slope;
    const from = Math.max(left, reaches(bottom));
    const to = Math.min(right, reaches(Math.max(top, other ? this.pixel(1, other).y : top)));
    return from < to ? [from, to].map(x => ({ x, y: start.y + slope * (x - start.x) })) : [];
  }

  /**
   * @param {SVGGElement} series
   * @param {RoofList} list
   */
  moveRoofs(series, list) {
    list.added.forEach(roof => this.addRoof(series, roof));
    const roofs = all(series, ".roof", SVGGElement).map(shape => ({
      shape,
      flat: shape.matches(".flat"),
      rate: list.isWanted(shape) ? fact(shape, "rate") + list.change(series, shape.dataset.name) : 0,
    }));
    for (const { shape, flat, rate } of roofs) {
      const other = Math.max(0, ...roofs.filter(roof => roof.flat !== flat).map(roof => roof.rate));
      const ends = rate > 0 ? this.roofEnds(flat, rate, other) : [];
      showShape(shape, ends.length > 0);
      if (!ends.length) continue;
      one(shape, "path", SVGPathElement).setAttribute("d", `M${ends.map(end => `${end.x} ${end.y}`).join("L")}`);
      Roofline.relabel(shape, rate);
      const label = one(shape, ".label", SVGGElement);
      label.setAttribute("transform", `translate(${ends[0].x} ${ends[0].y})`);
      showShape(label, true);
    }
  }

  /**
   * @param {RoofList} list
   * @param {Filter} passes
   */
  redraw(list, passes) {
    const shapes = (/** @type {string} */ selector) => all(this.svg, selector, SVGGElement);
    this.redrawn = true;
    for (const series of shapes(".series")) this.moveRoofs(series, list);
    for (const subject of shapes(".subject")) showShape(subject, passes(subject));
    for (const link of shapes(".link")) link.setAttribute("transform", String(this.zoom));
    for (const shape of shapes(".tick, .arrowhead, .dot, .subject .label")) this.move(shape);
    const fromScreen = this.svg.getScreenCTM()?.inverse();
    hideCollisions(shapes(".label"), shapes(".dot"), point => this.contains(point.matrixTransform(fromScreen)));
  }
}
