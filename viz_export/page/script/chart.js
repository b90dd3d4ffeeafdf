// The roofline on show: its view, and the zooming and panning that change it.

const ZOOM_STEP = 1.5;
const PAN_STEP = 60;

class Chart {
  /**
   * @param {RoofList} roofs
   * @param {Scene} scene
   * @param {(id: string) => void} onPick called for a click or Enter on a dot
   */
  constructor(roofs, scene, onPick) {
    this.roofs = roofs;
    this.scene = scene;
    this.subjects = scene.subjects;
    this.chosen = "";
    /** @type {Map<Scene, View>} The views that the reader has moved. */
    this.views = new Map();
    this.figure = one(document, "#roofline figure", HTMLElement);
    this.svg = one(this.figure, "svg", SVGSVGElement);

    for (const [id, key] of [
      ["#zoom-in", "+"],
      ["#zoom-out", "-"],
      ["#zoom-reset", "0"],
    ]) {
      one(document, id, HTMLElement).addEventListener("click", () => this.zoomByKey(key));
    }
    const pick = () => onPick(pointed?.closest(".subject")?.getAttribute("data-name") ?? "");
    this.svg.addEventListener("keydown", event =>
      event.key === "Enter" ? (event.preventDefault(), pick()) : this.onKey(event),
    );
    this.listenToPointer(pick);
    addEventListener("resize", () => this.draw());
  }

  /** The scene's own ranges, widened to hold the roofs that the reader asked for. */
  get home() {
    /** @type {View} */
    const view = { x: [...this.scene.x], y: [...this.scene.y] };
    const hold = (/** @type {Span} */ span, /** @type {number} */ value, /** @type {number} */ margin) => {
      if (value > 0) span.splice(0, 2, Math.min(span[0], value / margin), Math.max(span[1], value * margin));
    };
    for (const lines of this.scene.series.map(series => this.roofs.lines(series))) {
      for (const roof of lines.filter(({ asked }) => asked)) {
        const x = ridge(roof, lines) || Math.sqrt(view.x[0] * view.x[1]);
        hold(view.x, x, 2);
        hold(view.y, roof.flat ? roof.rate : roof.rate * x, 1.4);
      }
    }
    return view;
  }

  get roofline() {
    return new Roofline(this.scene, this.views.get(this.scene) ?? this.home, this.figure.clientWidth);
  }

  draw() {
    const { scene, subjects, roofline } = this;
    const hidden = scene.subjects.length - subjects.length;
    const wasPointed = this.svg.contains(pointed) && pointed?.getAttribute("aria-label");
    const { shapes, outside } = roofline.draw(
      subjects,
      scene.series.map(series => this.roofs.lines(series)),
      this.chosen,
      hidden > 0 || this.views.has(scene),
    );
    fill(
      this.svg,
      { viewBox: `0 0 ${roofline.size.x} ${roofline.size.y}`, "aria-label": scene.heading },
      [],
    ).replaceChildren(...shapes);
    one(this.figure, "h3", HTMLElement).textContent = scene.heading;
    one(this.figure, "p", HTMLElement).replaceChildren(
      scene.note,
      outside ? ` Outside this view: ${outside}.` : "",
      html("b", {}, hidden ? ` Hidden by the filters: ${hidden}.` : "", scene.whyEmpty ? ` ${scene.whyEmpty}` : ""),
    );
    one(this.figure, ".legend", HTMLElement).replaceChildren(
      ...scene.keys.map(({ text, shape }) =>
        html("span", {}, svg("svg", { viewBox: "-8 -8 16 16" }, drawnShape(shape, {})), text),
      ),
    );
    this.roofs.tick(scene.series);
    if (wasPointed)
      pointAt(all(this.svg, ".dot", Element).find(dot => dot.getAttribute("aria-label") === wasPointed) ?? null);
  }

  /**
   * @param {Point} from
   * @param {Point} to
   * @param {number} [factor]
   */
  move(from, to, factor = 1) {
    this.views.set(this.scene, this.roofline.moved(from, to, factor));
    this.draw();
  }

  /**
   * Moves a dot that is outside the plot, or near its edge, to the middle.
   * @param {Subject | undefined} subject
   * @param {number} factor
   */
  zoomAbout(subject, factor) {
    const { roofline } = this;
    const { x, y, width, height } = roofline.box;
    const centre = { x: x + width / 2, y: y + height / 2 };
    const at = subject ? roofline.place(subject) : centre;
    const stays = Math.abs(at.x - centre.x) < 0.4 * width && Math.abs(at.y - centre.y) < 0.4 * height;
    if (factor !== 1 || !roofline.contains(at)) this.move(at, stays ? at : centre, factor);
  }

  /**
   * Zooms about the dot that is pointed at, else the chosen one, else the longest in view.
   * @param {string} key
   */
  zoomByKey(key) {
    if (key === "0") {
      this.views.delete(this.scene);
      this.draw();
      return;
    }
    const { roofline } = this;
    const details = pointed?.getAttribute("aria-label");
    const inView = this.subjects.filter(subject => roofline.contains(roofline.place(subject)));
    this.zoomAbout(
      this.subjects.find(({ marks }) => marks.some(mark => mark.details === details)) ??
        this.subjects.find(({ id }) => id === this.chosen) ??
        inView.find(hasRow) ??
        inView[0],
      key === "-" ? 1 / ZOOM_STEP : ZOOM_STEP,
    );
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const way = ARROWS[event.key];
    if (event.ctrlKey || event.metaKey) return;
    if (way && event.shiftKey) {
      event.preventDefault();
      this.move({ x: way.x * PAN_STEP, y: way.y * PAN_STEP }, { x: 0, y: 0 });
    } else if (["+", "=", "-", "0"].includes(event.key)) {
      this.zoomByKey(event.key);
    }
  }

  /** @param {() => void} pick */
  listenToPointer(pick) {
    const { svg: picture } = this;
    const position = (/** @type {MouseEvent} */ event) =>
      new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM()?.inverse());
    /** @type {Point | null} */
    let held = null;
    let dragged = false;

    // The bare wheel scrolls the page until the reader has clicked the chart.
    picture.addEventListener(
      "wheel",
      event => {
        if (!event.ctrlKey && document.activeElement !== picture) return;
        event.preventDefault();
        this.move(position(event), position(event), event.deltaY < 0 ? 1.2 : 1 / 1.2);
      },
      { passive: false },
    );
    picture.addEventListener("pointerdown", event => {
      [held, dragged] = [position(event), false];
    });
    picture.addEventListener("pointermove", event => {
      const now = position(event);
      if (!event.buttons) held = null;
      if (!held || (!dragged && Math.hypot(now.x - held.x, now.y - held.y) < (event.pointerType === "mouse" ? 4 : 20)))
        return;
      picture.setPointerCapture(event.pointerId); // the shape under the pointer is about to be replaced
      this.move(held, now);
      [held, dragged] = [now, true];
    });
    picture.addEventListener("click", () => dragged || pick());
  }
}
