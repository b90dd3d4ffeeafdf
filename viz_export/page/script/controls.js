// Ties the chart, the tables, the findings and the filters together, and starts the page.

/**
 * What the controls say. It is kept in the browser's history, so that Back restores all of it at once.
 * @typedef {{dots: string, view: string, search: string, share: string, code: string, chosen: string}} State
 */
/** @typedef {{scenes: Scene[], types: NodeType[], points: object[]}} Data */

const NO_FILTERS = { search: "", share: "0", code: "any" };

class Controls {
  /** @param {Data} data */
  constructor({ scenes, types, points }) {
    this.scenes = scenes;
    this.fields = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ (all(document, "[data-state]", HTMLElement));
    const [dots, view] = all(document, ".tabs [checked]", HTMLInputElement).map(radio => radio.value);
    /** @type {State} */
    this.state = { dots, view, ...NO_FILTERS, chosen: "" };
    const roofs = new RoofList(types, points, moved => {
      if (moved) this.chart.views.clear();
      this.chart.draw();
    });
    this.chart = new Chart(roofs, scenes[0], id => this.pick(id));

    for (const field of this.fields) {
      field.addEventListener(field.type === "search" ? "input" : "change", () =>
        this.change({ [field.name]: field.value }),
      );
    }
    for (const row of all(document, "tr[data-id]", HTMLElement)) {
      const [id, name] = [row.dataset.id ?? "", one(row, ".name > span", HTMLElement)];
      const text = name.textContent ?? "";
      name.replaceChildren(...(this.sceneWith(id) ? [link(text, () => this.showDot(id))] : breakable(text)));
    }
    for (const links of all(document, "[data-subject]", HTMLElement))
      links.prepend(...this.linksTo(links.dataset.subject ?? ""));
    const restore = () => this.change(this.sceneOf({ ...history.state }) ? history.state : {});
    addEventListener("popstate", restore);
    addEventListener("pageshow", restore);
    restore();
  }

  /** @param {State} state */
  sceneOf({ dots, view }) {
    return this.scenes.find(scene => scene.dots === dots && scene.view === view);
  }

  /**
   * A scene in which a row has a dot: the one on show, else one in the same view, else any.
   * @param {string} id such as "loops-3"
   */
  sceneWith(id) {
    const having = this.scenes.filter(scene => scene.subjects.some(subject => subject.id === id));
    const inView = having.filter(({ view }) => view === this.state.view);
    return inView.find(({ dots }) => dots === this.state.dots) ?? inView.pop() ?? having[0];
  }

  /** @param {string} id */
  rowOf(id) {
    return all(document, `tr[data-id="${CSS.escape(id)}"]`, HTMLTableRowElement).shift();
  }

  /** @param {string} id */
  linksTo(id) {
    const row = this.rowOf(id);
    const source = row?.querySelector("details");
    return [
      row && link("Its row", () => this.showRow(id)),
      this.sceneWith(id) && link("Its dot", () => this.showDot(id)),
      source && link("Its source", () => (source.toggleAttribute("open", true), this.showRow(id))),
    ].flatMap(found => (found ? [found] : []));
  }

  /**
   * Every word of the search must be in the name. The other filters are for phases and code, which have a share.
   * @param {{name: string, share?: number, vector?: number}} item
   */
  passes({ name, share = NaN, vector = NaN }) {
    const { search, code } = this.state;
    const isOfKind = { vector: vector >= 0.5, scalar: vector < 0.5 }[code] ?? true;
    return (
      search
        .toLowerCase()
        .split(/\s+/)
        .every(word => name.toLowerCase().includes(word)) &&
      (isNaN(share) || (isOfKind && share >= Number(this.state.share)))
    );
  }

  filterTables() {
    const { search, share, code, chosen } = this.state;
    const found = all(document, ".table", HTMLElement).flatMap(card => {
      const rows = all(card, "tbody tr", HTMLTableRowElement);
      for (const row of rows) {
        const name = all(row, ".name > span, .text", HTMLElement)
          .map(cell => cell.dataset.details ?? cell.textContent)
          .join(" ");
        row.hidden = !this.passes({ name, share: fact(row, "share"), vector: fact(row, "vector") });
        row.classList.toggle("chosen", row.dataset.id === chosen);
      }
      const left = rows.filter(row => !row.hidden).length;
      one(card, ".filtered", HTMLElement).textContent =
        left < rows.length ? `Hidden by the filters: ${rows.length - left}.` : "";
      setTabStop(one(card, "table", HTMLTableElement));
      return left ? [link(`${one(card, "h3", HTMLElement).textContent}: ${left}`, () => card.scrollIntoView())] : [];
    });
    const frames = all(document, ".frame > span", HTMLElement).filter(frame =>
      frame.classList.toggle(
        "found",
        !!search.trim() && this.passes({ name: frame.getAttribute("aria-label")?.split("\n")[0] ?? "" }),
      ),
    );
    if (frames.length)
      found.push(link(`Call tree: ${frames.length}`, () => one(document, "#call-tree", HTMLElement).scrollIntoView()));
    const stated = [
      search.trim() && `names with “${search.trim()}”`,
      share !== NO_FILTERS.share && `${100 * Number(share)}% of the time or more`,
      code !== NO_FILTERS.code && `mostly ${code} code`,
    ].filter(Boolean);
    const status = one(document, "#filters", HTMLElement);
    status.hidden = stated.length === 0;
    status.replaceChildren(
      html("b", {}, `Showing only ${stated.join(", ")}.`),
      ...(found.length ? found : ["No row on this page matches."]),
      link("Show all", () => this.change(NO_FILTERS)),
    );
  }

  /**
   * @param {Partial<State>} changes
   * @param {boolean} [jumps] the page will scroll, and Back should undo that too
   */
  change(changes, jumps) {
    const state = (this.state = { ...this.state, ...changes });
    history[jumps ? "pushState" : "replaceState"](state, "");
    for (const field of this.fields) {
      const value = state[/** @type {keyof State} */ (field.name)];
      if (field instanceof HTMLInputElement && field.type === "radio") field.checked = field.value === value;
      else if (field.value !== value) field.value = value;
    }
    this.filterTables();
    const { chart } = this;
    chart.scene = this.sceneOf(state) ?? chart.scene;
    chart.subjects = chart.scene.subjects.filter(
      subject => subject.whole || this.passes({ ...subject, name: subject.marks[0].details.split("\n")[0] }),
    );
    chart.chosen = state.chosen;
    chart.draw();
    const chosen = chart.subjects.find(({ id }) => id === state.chosen);
    one(document, "#chosen", HTMLElement).replaceChildren(
      ...(chosen && this.rowOf(state.chosen)
        ? [link(`Go to the row of ${chosen.label}`, () => this.showRow(state.chosen))]
        : []),
    );
  }

  /**
   * The first click on a dot chooses it, and the second goes to its row.
   * @param {string} id
   */
  pick(id) {
    if (id === this.state.chosen && this.rowOf(id)) this.showRow(id);
    else this.change({ chosen: id });
  }

  /**
   * Chooses a row and its dot, and lifts the filters if they hide it.
   * @param {string} id
   * @param {Partial<State>} [changes]
   */
  jumpTo(id, changes) {
    this.change({ ...(this.rowOf(id)?.hidden ? NO_FILTERS : {}), ...changes, chosen: id }, true);
  }

  /** @param {string} id */
  showRow(id) {
    this.jumpTo(id);
    const [first] = stopsOf(/** @type {HTMLTableRowElement} */ (this.rowOf(id)));
    focusStop(first);
    first.scrollIntoView({ block: "center" });
    pointAt(null);
  }

  /** @param {string} id */
  showDot(id) {
    const { chart } = this;
    const { dots, view } = this.sceneWith(id);
    this.jumpTo(id, { dots, view });
    chart.zoomAbout(
      chart.subjects.find(subject => subject.id === id),
      1,
    );
    chart.svg.scrollIntoView({ block: "center" });
    chart.svg.focus({ preventScroll: true });
    pointAt(all(chart.svg, ".chosen .dot", Element).pop() ?? null);
  }
}

/** A click or Enter on a frame of the flame graph gives it the whole width. */
function enableFlameGraph() {
  for (const graph of all(document, ".flames", HTMLElement)) {
    const open = () => {
      const frame = graph.contains(pointed) && pointed?.closest(".frame");
      if (!frame) return;
      for (const other of all(graph, ".frame", HTMLElement)) {
        other.classList.toggle("open", other.contains(frame));
        other.hidden = !other.contains(frame) && !frame.contains(other);
      }
      pointAt(pointed);
    };
    graph.addEventListener("click", open);
    graph.addEventListener("keydown", ({ key }) => key === "Enter" && open());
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
fitCharts();
enableDetails();
enableFlameGraph();
new Controls(JSON.parse(one(document, "#data", HTMLElement).textContent ?? ""));
enableTables();
