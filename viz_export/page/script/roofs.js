// The list of roofs: drawing, using, changing and adding them, and saving all that as a roofs file.

/**
 * A roof as a roofs file gives it.
 * @typedef {{name: string, gflops?: number, gbytes_per_s?: number, show?: boolean, hide?: boolean,
 *   disturbed?: boolean}} Entry
 */
/** @typedef {{type: string, cores: number, roofs: Entry[]}} Section One node type's part of a roofs file. */
/** @typedef {{name: string, inUse: Section, stored: Section}} NodeType With --roofs, and as the profile has it. */
/**
 * The rates are one node's. `given` is what the charts were made with, and `stored` what the profile
 * has; either is 0 if there is none. `show` is undefined while each chart decides for itself.
 * @typedef {{entry: Entry, flat: boolean, rate: number, given: number, stored: number, used: boolean,
 *   show?: boolean}} Roof
 */

// These keep within what roofs/file_read.c accepts, even once a rate is scaled along its curve.
const RATES = { least: 1e-6, most: 1e9 };
const MOST_NAME_BYTES = 63;
const MOST_ROOFS = 256;
const MEMORY_LEVEL = /^(L[123]|HBM|DRAM)$/i;

const unitOf = (/** @type {boolean} */ flat) => (flat ? "GFLOP/s" : "GB/s");
const rateOf = (/** @type {Entry | undefined} */ entry) => entry?.gflops ?? entry?.gbytes_per_s ?? 0;
const sameName = (/** @type {string} */ a, /** @type {string} */ b) => a.toLowerCase() === b.toLowerCase();

/**
 * @param {string} text a number, perhaps with its unit
 * @param {boolean} flat
 * @returns {number} NaN unless a roofs file can hold it
 */
function parseRate(text, flat) {
  const number = text.toLowerCase().replace(unitOf(flat).toLowerCase(), "").trim();
  const rate = /^\+?[\d.]+(e[-+]?\d+)?$/.test(number) ? Number(number) : NaN;
  return rate >= RATES.least && rate <= RATES.most ? rate : NaN;
}

/**
 * @param {string} name
 * @param {boolean} flat
 */
function badRate(name, flat) {
  const range = `${RATES.least.toExponential()} to ${RATES.most.toExponential()}`;
  return `The rate of ${name} must be a number of ${unitOf(flat)} from ${range}, such as 41.5, with no comma.`;
}

class RoofList {
  /**
   * @param {NodeType[]} types
   * @param {object[]} points those of the roofs file, which are saved again as they came
   * @param {(moved: boolean) => void} onChange `moved` if a roof has appeared or has a new rate
   */
  constructor(types, points, onChange) {
    this.points = points;
    this.onChange = onChange;
    this.message = one(document, "#roof-message", HTMLElement);
    /** @type {Map<Roof, HTMLInputElement>} */
    this.boxes = new Map();
    this.types = types.map(type => {
      const table = html(
        "table",
        { "data-name": type.name },
        html("caption", {}, `One node of ${type.name}, ${type.inUse.cores} core${type.inUse.cores > 1 ? "s" : ""}`),
      );
      table
        .createTHead()
        .append(
          html(
            "tr",
            {},
            html("th", { "data-details": "Draw\nShows the roof in the chart. No figure depends on this." }, "Draw"),
            html("th", { class: "figure" }, "Rate"),
            html(
              "th",
              { "data-details": "Use\nWhether mproof may take this roof as a bound, once it is given the saved file." },
              "Use",
            ),
          ),
        );
      one(document, "#roofs", HTMLElement).append(table);
      return { ...type, body: table.createTBody(), table, roofs: /** @type {Roof[]} */ ([]) };
    });
    for (const type of this.types) {
      for (const entry of [...type.stored.roofs, ...type.inUse.roofs]) {
        const [stored, given] = [type.stored, type.inUse].map(({ roofs }) =>
          roofs.find(({ name }) => sameName(name, entry.name)),
        );
        if (entry !== (stored ?? given)) continue;
        const flat = "gflops" in (given ?? entry);
        this.list(type, {
          entry: given ?? entry,
          flat,
          rate: rateOf(given ?? entry),
          given: rateOf(given),
          used: !!given,
          stored: flat === "gflops" in entry ? rateOf(stored) : 0,
          show: given?.show,
        });
      }
    }
    const form = one(document, "#add-roof", HTMLFormElement);
    form.addEventListener("submit", event => {
      event.preventDefault();
      const [name, rate, unit] = ["title", "rate", "unit"].map(field => String(new FormData(form).get(field)).trim());
      this.message.textContent = this.add(name, rate, unit === unitOf(true));
      if (!this.message.textContent) for (const input of all(form, "input", HTMLInputElement)) input.value = "";
    });
    one(document, "#save-roofs", HTMLElement).addEventListener("click", () => this.save());
  }

  /**
   * @param {RoofList["types"][0]} type
   * @param {Roof} roof
   */
  list(type, roof) {
    const { name } = roof.entry;
    const show = html("input", { type: "checkbox", name: "show" });
    const rate = html("input", {
      type: "text",
      name: "rate",
      inputmode: "decimal",
      "aria-label": `Rate of ${name}`,
      value: Number(roof.rate.toPrecision(roof.rate === roof.stored ? 4 : 6)),
      placeholder: roof.stored ? "measured" : "",
    });
    const use = roof.stored
      ? html("input", {
          type: "checkbox",
          name: "use",
          "aria-label": `Use ${name} for bounds`,
          checked: roof.used ? "" : undefined,
        })
      : html("button", { name: "remove", "aria-label": `Remove ${name}` }, "×");
    const row = html(
      "tr",
      { "data-name": name },
      html("td", {}, html("label", {}, show, " ", name)),
      html("td", { class: "figure" }, rate, html("small", {}, unitOf(roof.flat))),
      html("td", {}, use),
    );
    show.addEventListener("change", () => {
      roof.show = show.checked;
      if (show.checked && use instanceof HTMLInputElement) roof.used = use.checked = true;
      this.onChange(show.checked);
    });
    rate.addEventListener("input", () => {
      const value = rate.value.trim() ? parseRate(rate.value, roof.flat) : roof.stored || NaN;
      rate.setAttribute("aria-invalid", String(isNaN(value)));
      this.message.textContent = isNaN(value) ? badRate(name, roof.flat) : "";
      if (isNaN(value)) return;
      if (use instanceof HTMLInputElement) use.checked = true;
      Object.assign(roof, { rate: value, used: true, show: true });
      this.onChange(true);
    });
    use.addEventListener("click", () => {
      roof.used = use instanceof HTMLInputElement && use.checked;
      if (!roof.stored) {
        row.remove();
        this.message.textContent = "";
        setTabStop(type.table);
      }
      this.onChange(roof.used);
    });
    type.roofs = [...type.roofs.filter(other => !sameName(other.entry.name, name)), roof];
    type.body.append(row);
    this.boxes.set(roof, show);
    setTabStop(type.table);
  }

  /**
   * Adds a roof to every node type. A name that is listed gets the new rate, as in a roofs file.
   * @param {string} name
   * @param {string} text
   * @param {boolean} flat
   * @returns {string} what is wrong, or nothing
   */
  add(name, text, flat) {
    const rate = parseRate(text, flat);
    const known = this.types.map(type => type.roofs.find(roof => sameName(roof.entry.name, name)));
    if (!name || /[\p{Cc}\p{Cs}\p{Cn}]/u.test(name)) return "A new roof needs a name, without control characters.";
    if (new TextEncoder().encode(name).length > MOST_NAME_BYTES)
      return `A roof's name may take at most ${MOST_NAME_BYTES} bytes.`;
    if (
      (flat && MEMORY_LEVEL.test(name)) ||
      known.some(roof => roof && (roof.used || roof.stored) && roof.flat !== flat)
    ) {
      return `${name} is measured in ${unitOf(!flat)}. Choose that unit, or another name.`;
    }
    if (isNaN(rate)) return badRate(name, flat);
    if (this.types.some(type => type.roofs.length >= MOST_ROOFS))
      return `A node type can have at most ${MOST_ROOFS} roofs.`;
    for (const [index, type] of this.types.entries()) {
      const listed = known[index];
      const entry = { name: MEMORY_LEVEL.test(name) ? name.toUpperCase() : name };
      if (listed) this.boxes.get(listed)?.closest("tr")?.remove();
      this.list(type, {
        entry,
        given: 0,
        stored: 0,
        ...(listed?.flat === flat && listed),
        flat,
        rate,
        used: true,
        show: true,
      });
    }
    this.types[0].body.lastElementChild?.scrollIntoView({ block: "nearest" });
    this.onChange(true);
    return "";
  }

  /**
   * The roofs to draw for a series, with the reader's changes scaled from one node to its cores.
   * A mix of node types has the roofs that all of them have, and draws those that one of them asks for.
   * @param {Series} series
   * @returns {(Line & {asked: boolean})[]}
   */
  lines(series) {
    const parts = this.types
      .map((type, index) => ({ type, nodes: series.nodes[index] }))
      .filter(({ nodes }) => nodes > 0);
    return (parts[0]?.type.roofs ?? []).flatMap(({ entry: { name }, flat }) => {
      const roofs = parts.flatMap(({ type }) =>
        type.roofs.filter(roof => sameName(roof.entry.name, name) && roof.flat === flat && roof.used),
      );
      const drawn = series.roofs.find(line => sameName(line.name, name) && line.flat === flat);
      const asked = roofs.some(roof => roof.show);
      if (roofs.length < parts.length || (!asked && (drawn?.spare || roofs.some(roof => roof.show === false))))
        return [];
      const sum = (/** @type {"rate" | "given"} */ key) =>
        roofs.reduce((total, roof, i) => total + parts[i].nodes * roof[key], 0);
      const rate = drawn ? (drawn.rate * sum("rate")) / sum("given") : sum("rate");
      const look = roofs.every(roof => roof.rate === roof.given)
        ? {}
        : { disturbed: false, dash: roofs.every(roof => roof.rate === roof.stored) ? 0 : 5 };
      return [{ name, flat, colour: series.colour, width: 1.1, dash: 0, ...drawn, ...look, rate, asked }];
    });
  }

  /**
   * Ticks the roofs that the reader chose and, of the rest, those that the chart draws.
   * @param {Series[]} series
   */
  tick(series) {
    for (const [index, type] of this.types.entries()) {
      const drawn = series.filter(({ nodes }) => nodes[index] > 0).flatMap(own => this.lines(own));
      for (const roof of type.roofs) {
        const box = /** @type {HTMLInputElement} */ (this.boxes.get(roof));
        box.checked = roof.used && (roof.show ?? drawn.some(({ name }) => sameName(name, roof.entry.name)));
      }
    }
  }

  /**
   * What differs from the profile. A roof with its measured rate is not restated, so it stays measured.
   * @param {Roof} roof
   * @returns {Entry[]}
   */
  static entries({ entry, flat, rate, stored, used, show }) {
    const { name } = entry;
    if (!used) return stored ? [{ name, hide: true }] : [];
    if (rate === stored) return show === undefined ? [] : [{ name, show }];
    return [
      {
        ...entry,
        disturbed: rate === rateOf(entry) ? entry.disturbed : undefined,
        [flat ? "gflops" : "gbytes_per_s"]: rate,
        show,
      },
    ];
  }

  save() {
    const [invalid] = all(document, "#roofs [aria-invalid=true]", HTMLInputElement);
    if (invalid) {
      this.message.textContent = `Not saved: mend the rate of ${invalid.closest("tr")?.dataset.name} first.`;
      invalid.focus();
      return;
    }
    const sections = this.types.map((type, index) => ({
      ...type.inUse,
      roofs: type.roofs.flatMap(RoofList.entries),
      points: index === 0 && this.points.length ? this.points : undefined,
    }));
    const text = JSON.stringify(sections.length === 1 ? sections[0] : sections, null, 2) + "\n";
    html("a", { href: `data:application/json,${encodeURIComponent(text)}`, download: "roofs.json" }).click();
  }
}
