// Draws one roofline at the size and zoom of the moment. mproof has chosen its dots and their looks.

/** @typedef {[number, number]} Span */
/** @typedef {{x: Span, y: Span}} View */
/** @typedef {{x: number | null, details: string, shape: string}} Mark Without x it is off the scale. */
/**
 * Some work, with a mark for each level of the memory that the view shows.
 * @typedef {{id: string, label: string, labelled: boolean, whole: boolean, minor: boolean,
 *   share?: number, vector?: number, y: number, radius: number, marks: Mark[], extent?: Span,
 *   from?: [number | null, number]}} Subject
 */
/**
 * A roof as it is drawn. A spare one is drawn only if the reader asks for it.
 * @typedef {{name: string, flat: boolean, rate: number, colour?: string, width: number, dash: number,
 *   spare?: boolean, disturbed?: boolean}} Line
 */
/** @typedef {{nodes: number[], colour: string, roofs: Line[]}} Series `nodes` counts those of each type. */
/**
 * @typedef {View & {dots: string, view: string, heading: string, note: string, whyEmpty?: string,
 *   xTitle: string, keys: {text: string, shape: string}[], series: Series[], subjects: Subject[]}} Scene
 */

/** @typedef {{subject: Subject, marks: (Mark & Disc)[]}} SeenSubject With its marks in view, in pixels. */
/** @typedef {{roof: Line, ends: Point[]}} SeenRoof */

const MOST_LABELS = 16;
const LEAST_WIDTH = 240; // a hidden frame, or a capture of the whole page, gives the chart no width at all
const EDGE = 14; // from the right edge to the dots that lie beyond every scale

/** Neither a whole job nor a point from a roofs file. */
const hasRow = (/** @type {Subject} */ { id }) => !id.startsWith("other");

/**
 * Round numbers for a logarithmic axis, as many as have room.
 * @param {Span} span
 * @param {number} most
 */
function ticks([low, high], most) {
  const decades = Math.log10(high / low);
  const values = [];
  if (decades < 1) {
    const least = (high * Math.log(high / low)) / most;
    const step =
      [1, 2, 5, 10].map(digit => digit * 10 ** Math.floor(Math.log10(least))).find(size => size >= least) ?? least;
    for (let count = Math.ceil(low / step); count * step <= high; count++) values.push(count * step);
  }
  if (values.length < 3) {
    values.length = 0;
    const digits = decades / most <= 0.3 ? [1, 2, 5] : decades / most <= 0.47 ? [1, 3] : [1];
    const stride = Math.ceil(decades / most);
    for (let power = stride * Math.floor(Math.log10(low) / stride); 10 ** power <= high; power += stride) {
      values.push(...digits.map(digit => digit * 10 ** power).filter(value => value >= low && value <= high));
    }
  }
  if (values.length < 2)
    return [0.15, 0.5, 0.85].map(part =>
      Number((low * (high / low) ** part).toPrecision(2 + Math.max(0, Math.ceil(-Math.log10(decades))))),
    );
  return values.map(value => Number(value.toPrecision(9)));
}

/** @param {Line} roof */
function roofLabel({ name, flat, rate, disturbed }) {
  const step = Math.min(Math.max(Math.floor(Math.log10(rate) / 3), -1), 3);
  const figure = `${Number((rate / 1000 ** step).toPrecision(3))} ${"MGTPE"[step + 1]}${flat ? "FLOP/s" : "B/s"}`;
  return `${name} ${figure}${disturbed ? " (disturbed)" : ""}`;
}

/**
 * The intensity at which a roof meets the highest one of the other kind; NaN if there is none.
 * @param {Line} roof
 * @param {Line[]} roofs
 */
function ridge(roof, roofs) {
  const other = Math.max(0, ...roofs.filter(({ flat }) => flat !== roof.flat).map(({ rate }) => rate)) || NaN;
  return roof.flat ? roof.rate / other : other / roof.rate;
}

/**
 * A group around shapes that mproof has drawn, which hold no text of the user's.
 * @param {string} shape
 * @param {Record<string, string>} attributes
 */
function drawnShape(shape, attributes) {
  return Object.assign(svg("g", attributes), { innerHTML: shape.trim() });
}

/**
 * @param {Point[]} points
 * @param {Record<string, string | number | undefined>} [attributes]
 */
function polyline(points, attributes) {
  return svg("path", { d: `M${points.map(({ x, y }) => `${x} ${y}`).join("L")}`, ...attributes });
}

/**
 * @param {string} text
 * @param {Point} centre
 * @param {Record<string, string | number | undefined>} [attributes]
 * @param {number} [degrees]
 */
function words(text, { x, y }, attributes, degrees = 0) {
  return svg("text", { x, y: y + 4, transform: `rotate(${degrees} ${x} ${y})`, ...attributes }, text);
}

/**
 * @param {Room} room
 * @param {SeenRoof} seen
 */
function labelRoof(room, { roof, ends }) {
  const at = room.along(textWidth(roofLabel(roof)), ends);
  const degrees = (Math.atan((ends[1].y - ends[0].y) / (ends[1].x - ends[0].x)) * 180) / Math.PI;
  return at ? [svg("g", { class: "label" }, words(roofLabel(roof), at, { fill: roof.colour }, degrees))] : [];
}

/**
 * @param {Room} room
 * @param {SeenSubject} seen
 * @param {boolean} needed
 */
function labelDot(room, { subject: { id, label, whole }, marks }, needed) {
  const mark = marks[marks.length - 1];
  let text = label;
  for (let cut = 1; textWidth(text, whole) > 0.7 * room.box.width && cut < label.length; cut++) {
    text = `…${[...label].slice(cut).join("")}`;
  }
  const place = room.beside(textWidth(text, whole), mark, needed);
  if (!place) return [];
  const leader = place.leader ? [polyline([mark, place.leader])] : [];
  const weight = { "font-weight": whole ? "bold" : undefined };
  return [svg("g", { class: "label", "data-name": id }, ...leader, words(text, place.at, weight))];
}

/**
 * Runs on one node type share their roofs. Each is drawn once, in no run's colour.
 * @param {SeenRoof[]} roofs
 */
function withoutTwins(roofs) {
  return roofs.flatMap(seen => {
    const twins = roofs.filter(
      ({ roof, ends }) => roof.name === seen.roof.name && JSON.stringify(ends) === JSON.stringify(seen.ends),
    );
    if (twins.length === 1) return [seen];
    return twins[0] === seen ? [{ ...seen, roof: { ...seen.roof, colour: undefined } }] : [];
  });
}

/** @param {SeenRoof} seen */
function drawRoof({ roof: { name, colour, width, dash }, ends }) {
  const pen = { stroke: colour, "stroke-width": width, "stroke-dasharray": dash || undefined };
  return svg("g", { class: "roof", "data-name": name }, polyline(ends, pen));
}

/**
 * @param {SeenSubject} seen
 * @param {string} chosen
 */
function drawMarks({ subject: { id }, marks }, chosen) {
  const dots = marks.map(({ shape, details, x, y }) =>
    drawnShape(shape, { class: "dot", role: "img", "aria-label": details, transform: `translate(${x} ${y})` }),
  );
  return svg("g", { class: id === chosen ? "subject chosen" : "subject", "data-name": id }, ...dots);
}

class Roofline {
  /**
   * @param {Scene} scene
   * @param {View} view
   * @param {number} width
   */
  constructor(scene, view, width) {
    this.scene = scene;
    this.view = view;
    this.size = { x: Math.max(width, LEAST_WIDTH), y: width < 560 ? 380 : 440 };
    this.box = new DOMRect(62, 8, this.size.x - 74, this.size.y - 50);
  }

  /**
   * @param {number | null} intensity
   * @param {number} gflops
   * @returns {Point}
   */
  pixel(intensity, gflops) {
    const { box, view } = this;
    const part = (/** @type {Span} */ [low, high], /** @type {number} */ value) =>
      Math.log(value / low) / Math.log(high / low);
    return {
      x: intensity === null ? box.right - EDGE : box.x + box.width * part(view.x, intensity),
      y: box.bottom - box.height * part(view.y, gflops),
    };
  }

  /** @param {Point} point */
  contains({ x, y }) {
    const { left, right, top, bottom } = this.box;
    return x >= left && x <= right && y >= top && y <= bottom;
  }

  /**
   * Where a subject's outermost mark is.
   * @param {Subject} subject
   */
  place({ marks, y }) {
    return this.pixel(marks[marks.length - 1].x, y);
  }

  /**
   * The view in which what is now at `from` is at `to`, and all is `factor` times as large.
   * @param {Point} from
   * @param {Point} to
   * @param {number} factor
   * @returns {View}
   */
  moved(from, to, factor) {
    const { box, view } = this;
    const span = (/** @type {Span} */ [low, high], /** @type {number} */ before, /** @type {number} */ after) =>
      /** @type {Span} */ ([0, 1].map(end => low * (high / low) ** (before + (end - after) / factor)));
    const next = {
      x: span(view.x, (from.x - box.x) / box.width, (to.x - box.x) / box.width),
      y: span(view.y, (box.bottom - from.y) / box.height, (box.bottom - to.y) / box.height),
    };
    const isSane = [next.x, next.y].every(([low, high]) => low > 1e-24 && high < 1e24 && high / low > 1.005);
    return isSane ? next : view;
  }

  axes() {
    const { box, view } = this;
    const tick = (
      /** @type {number} */ value,
      /** @type {Point[]} */ ends,
      /** @type {Point} */ at,
      anchor = "middle",
    ) =>
      svg(
        "g",
        { class: "tick" },
        polyline(ends),
        words(value < 1e-3 || value >= 1e5 ? value.toExponential().replace("+", "") : String(value), at, {
          "text-anchor": anchor,
        }),
      );
    return [
      ...ticks(view.x, box.width / 52).map(value => {
        const { x } = this.pixel(value, 1);
        return tick(
          value,
          [
            { x, y: box.bottom },
            { x, y: box.top },
          ],
          { x, y: box.bottom + 12 },
        );
      }),
      ...ticks(view.y, box.height / 28).map(value => {
        const { y } = this.pixel(1, value);
        return tick(
          value,
          [
            { x: box.left, y },
            { x: box.right, y },
          ],
          { x: box.left - 5, y },
          "end",
        );
      }),
      polyline([box, { x: box.left, y: box.bottom }, { x: box.right, y: box.bottom }]),
      words(this.scene.xTitle, { x: box.width < 400 ? this.size.x / 2 : box.x + box.width / 2, y: box.bottom + 31 }),
      words("Performance (GFLOP/s)", { x: 12, y: box.y + box.height / 2 }, {}, -90),
    ];
  }

  /**
   * The part of a roof that is in view, from the end at which its label belongs; or no points.
   * @param {Line} roof
   * @param {Line[]} roofs
   */
  roofEnds(roof, roofs) {
    const {
      x: [left, right],
      y: [bottom, top],
    } = this.view;
    const { rate } = roof;
    if (roof.flat) {
      const start = Math.max(left, ridge(roof, roofs) || 0);
      return start < right && rate >= bottom && rate <= top ? [right, start].map(x => this.pixel(x, rate)) : [];
    }
    const ends = [Math.max(left, bottom / rate), Math.min(right, top / rate, ridge(roof, roofs) || Infinity)];
    return ends[0] < ends[1] ? ends.map(x => this.pixel(x, x * rate)) : [];
  }

  /**
   * The arrow from the same work in the series before, and the line through a subject's marks.
   * @param {Subject} subject
   */
  links(subject) {
    const shapes = [];
    if (subject.extent)
      shapes.push(
        polyline(
          subject.extent.map(x => this.pixel(x, subject.y)),
          { class: "extent" },
        ),
      );
    if (!subject.from) return shapes;
    const [from, to] = [this.pixel(...subject.from), this.place(subject)];
    const turn = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
    shapes.push(polyline([from, to], { class: "arrow" }));
    if (Math.hypot(to.x - from.x, to.y - from.y) > 2 * subject.radius + 10) {
      shapes.push(
        svg("path", {
          class: "arrowhead",
          d: `M${-subject.radius - 1} 0l-8 3.5v-7z`,
          transform: `translate(${to.x} ${to.y}) rotate(${turn})`,
        }),
      );
    }
    return shapes;
  }

  /**
   * The chosen dot, the two longest and the whole job always get theirs, before any roof does.
   * @param {SeenSubject[]} seen
   * @param {SeenRoof[]} roofs
   * @param {string} chosen
   * @param {boolean} closer
   */
  labels(seen, roofs, chosen, closer) {
    const [left, right] = this.view.x;
    const extents = seen.flatMap(({ subject: { extent, y } }) =>
      extent ? [extent.map(x => this.pixel(Math.min(Math.max(x, left), right), y))] : [],
    );
    const dots = seen.flatMap(({ marks }) => marks);
    const room = new Room(this.box, dots, [...roofs.map(({ ends }) => ends), ...extents]);
    const wanted = seen.filter(({ subject }) => (subject.labelled && !subject.minor) || (closer && !subject.from));
    const needed = new Set([
      ...seen.filter(({ subject }) => subject.id === chosen),
      ...wanted.filter(({ subject }) => hasRow(subject)).slice(0, 2),
      ...wanted.filter(({ subject }) => subject.whole).slice(0, 1),
    ]);
    const others = wanted.filter(dot => !needed.has(dot)).slice(0, closer ? 2 * MOST_LABELS : MOST_LABELS);
    return [
      ...[...needed].flatMap(dot => labelDot(room, dot, true)),
      ...roofs.flatMap(roof => labelRoof(room, roof)),
      ...others.flatMap(dot => labelDot(room, dot, false)),
    ];
  }

  /**
   * @param {Subject[]} subjects the most important first
   * @param {Line[][]} roofsOfSeries
   * @param {string} chosen
   * @param {boolean} closer the reader has zoomed or searched, and so wants the small dots' names too
   */
  draw(subjects, roofsOfSeries, chosen, closer) {
    const roofs = withoutTwins(
      roofsOfSeries
        .flatMap(lines => lines.map(roof => ({ roof, ends: this.roofEnds(roof, lines) })))
        .filter(({ ends }) => ends.length > 0)
        .sort((a, b) => b.roof.width - a.roof.width),
    );
    const seen = subjects
      .map(subject => ({
        subject,
        marks: subject.marks
          .map(mark => ({ ...mark, ...this.pixel(mark.x, subject.y), radius: subject.radius }))
          .filter(mark => this.contains(mark)),
      }))
      .filter(({ marks }) => marks.length > 0);
    const { x, y, width, height } = this.box;
    const shapes = [
      ...this.axes(),
      svg("clipPath", { id: "plot" }, svg("rect", { x, y, width, height })),
      svg("g", { "clip-path": "url(#plot)" }, ...subjects.flatMap(subject => this.links(subject))),
      ...roofs.map(drawRoof),
      ...this.labels(seen, roofs, chosen, closer),
      ...seen.map(dot => drawMarks(dot, chosen)),
    ];
    return { shapes, outside: subjects.length - seen.length };
  }
}
