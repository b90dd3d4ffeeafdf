// The list of roofs: hiding, changing and adding them, and saving them as a roofs file.

/** @typedef {Record<string, string | number | boolean | undefined>} RoofEntry */

class RoofList {
  /** @param {() => void} onChange */
  constructor(onChange) {
    /**
     * What the reader chose to show or hide; each chart has its own default for the rest.
     * @type {Map<string | undefined, boolean>}
     */
    this.shown = new Map();
    /** @type {{name: string, flat: boolean}[]} */
    this.added = [];
    this.types = all(document, "#roofs fieldset", HTMLFieldSetElement);
    this.form = one(document, "#add-roof", HTMLFormElement);

    one(document, "#roofs", HTMLElement).addEventListener("input", ({ target }) => {
      if (!(target instanceof HTMLInputElement)) return;
      const name = target.closest("li")?.dataset.name;
      this.shown.set(name, target.type !== "checkbox" || target.checked);
      onChange();
    });
    this.form.addEventListener("submit", event => {
      event.preventDefault();
      this.addFromForm();
      onChange();
    });
    one(document, "#save-roofs", HTMLElement).addEventListener("click", () => this.save());
  }

  /** @param {ParentNode} type */
  static items(type) {
    return all(type, "li", HTMLLIElement);
  }

  /** @param {HTMLLIElement} item */
  static rate(item) {
    const input = one(item, "[type=number]", HTMLInputElement);
    const changed = input.value !== input.defaultValue && input.valueAsNumber > 0;
    return changed ? input.valueAsNumber : fact(item, "rate");
  }

  /**
   * How far the reader has moved a roof, scaled from one node to the cores of a chart's series.
   * @param {SVGGElement} series
   * @param {string | undefined} name
   */
  change(series, name) {
    const mixed = series.dataset.name === undefined;
    let sum = 0;
    for (const type of this.types.filter(t => mixed || t.dataset.name === series.dataset.name)) {
      const item = RoofList.items(type).find(candidate => candidate.dataset.name === name);
      const nodes = (mixed ? fact(type, "jobCores") : fact(series, "cores")) / fact(type, "cores");
      if (item) sum += nodes * (RoofList.rate(item) - fact(item, "rate"));
    }
    return sum;
  }

  /** A name that exists changes that roof, as it does in a roofs file. */
  addFromForm() {
    const fields = new FormData(this.form);
    const [typed, key] = [String(fields.get("title")).trim(), String(fields.get("key"))];
    const matches = (/** @type {HTMLLIElement} */ item) =>
      item.dataset.name?.toLowerCase() === typed.toLowerCase();
    if (!typed) return;
    const name = RoofList.items(one(document, "#roofs", HTMLElement)).find(matches)?.dataset.name ?? typed;
    for (const type of this.types) {
      const item = RoofList.items(type).find(matches) ?? RoofList.append(type, name, key);
      one(item, "[type=number]", HTMLInputElement).value = String(fields.get("rate"));
      item.scrollIntoView({ block: "nearest" });
    }
    this.added.push({ name, flat: key === "gflops" });
    this.shown.set(name, true);
    this.form.reset();
  }

  /**
   * @param {HTMLFieldSetElement} type
   * @param {string} name
   * @param {string} key
   */
  static append(type, name, key) {
    const item = document.createElement("li");
    item.innerHTML = "<label><input type=checkbox> <span></span></label><input type=number min=0 step=any><small></small>";
    Object.assign(item.dataset, { name, key, rate: "0" });
    one(item, "span", HTMLElement).textContent = name;
    one(item, "small", HTMLElement).textContent = key === "gflops" ? "GFLOP/s" : "GB/s";
    one(item, "[type=number]", HTMLElement).setAttribute("aria-label", `Rate of ${name}`);
    return one(type, "ul", HTMLElement).appendChild(item);
  }

  /** @param {SVGGElement} roof */
  isWanted(roof) {
    return this.shown.get(roof.dataset.name) ?? !fact(roof, "spare");
  }

  /** @param {SVGGElement[]} roofs those of the chart on show */
  tickBoxes(roofs) {
    for (const item of this.types.flatMap(RoofList.items)) {
      one(item, "[type=checkbox]", HTMLInputElement).checked = roofs.some(
        roof => roof.dataset.name === item.dataset.name && this.isWanted(roof));
    }
  }

  /**
   * @param {HTMLLIElement} item
   * @returns {RoofEntry[]}
   */
  entries(item) {
    const { name, key = "", precision } = item.dataset;
    if (this.shown.get(name) === false) return fact(item, "rate") ? [{ name, hide: true }] : [];
    const kind = precision
      ? { precision_bits: Number(precision), vector_bits: fact(item, "vector"), fma: fact(item, "fma") > 0 }
      : {};
    return RoofList.rate(item) ? [{ name, [key]: RoofList.rate(item), ...kind }] : [];
  }

  save() {
    const types = this.types.map(type => ({
      type: type.dataset.name,
      cores: fact(type, "cores"),
      roofs: RoofList.items(type).flatMap(item => this.entries(item)),
    }));
    const text = JSON.stringify(types.length === 1 ? types[0] : types, null, 2) + "\n";
    const link = document.createElement("a");
    link.href = `data:application/json,${encodeURIComponent(text)}`;
    link.download = "roofs.json";
    link.click();
  }
}
