// Tables: sorting by a column, and moving about in them with the keyboard.

/**
 * Unknown figures come last in either direction.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} header
 */
function sortByColumn(table, header) {
  const rows = Array.from(table.tBodies[0].rows);
  const cell = (/** @type {HTMLTableRowElement} */ row) => row.cells[header.cellIndex];
  const numeric = rows.some(row => "value" in cell(row).dataset);
  const before = header.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  const sign = descending ? -1 : 1;
  const collator = new Intl.Collator("en", { numeric: true });

  rows.sort((a, b) => {
    if (!numeric) return sign * collator.compare(cell(a).textContent ?? "", cell(b).textContent ?? "");
    const [first, second] = [fact(cell(a), "value"), fact(cell(b), "value")];
    return Number(isNaN(first)) - Number(isNaN(second)) || sign * (first - second);
  });
  table.tBodies[0].append(...rows);
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

const CONTROLS = "button, input, summary";

/**
 * Where the focus can rest in a row: on each control, and on each cell that has none.
 * @param {HTMLTableRowElement} row
 */
function stopsOf(row) {
  return Array.from(row.cells).flatMap(cell => {
    const controls = all(cell, CONTROLS, HTMLElement);
    return controls.length ? controls : [cell];
  });
}

/**
 * Makes a table one Tab stop, which is where the focus last was. Call it again when rows change.
 * @param {HTMLTableElement} table
 * @param {HTMLElement} [current]
 */
function setTabStop(table, current = all(table, "tr:not([hidden]) [tabindex='0']", HTMLElement)[0]) {
  for (const stop of all(table, `:is(${CONTROLS}):not([tabindex]), [tabindex='0']`, HTMLElement)) stop.tabIndex = -1;
  (current ?? stopsOf(table.rows[0])[0]).tabIndex = 0;
}

/** @param {HTMLElement | undefined} stop */
function focusStop(stop) {
  stop?.setAttribute("tabindex", "0");
  stop?.focus();
}

/**
 * @param {HTMLTableElement} table
 * @param {KeyboardEvent} event
 */
function moveInTable(table, event) {
  const { target, key } = event;
  const [row, cell] = [around(event, "tr"), around(event, "th, td")];
  const pages = { PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity }[key];
  const way = ARROWS[key] ?? (pages && { x: 0, y: pages });
  if (!way || event.altKey || event.shiftKey) return;
  if (!(target instanceof HTMLElement && row instanceof HTMLTableRowElement && cell instanceof HTMLTableCellElement))
    return;
  if (target instanceof HTMLInputElement && target.type === "text") {
    const caretCanMove = way.x < 0 ? target.selectionEnd !== 0 : target.selectionStart !== target.value.length;
    if (pages || (way.x && caretCanMove)) return;
  }
  event.preventDefault();
  const rows = Array.from(table.rows).filter(other => !other.hidden);
  const next = rows[Math.min(Math.max(rows.indexOf(row) + way.y, 0), rows.length - 1)];
  const stops = stopsOf(next);
  focusStop(
    way.x ? stops[stops.indexOf(target) + way.x] : stops.find(stop => next.cells[cell.cellIndex].contains(stop)),
  );
}

function enableTables() {
  for (const table of all(document, "table", HTMLTableElement)) {
    setTabStop(table);
    table.addEventListener("keydown", event => moveInTable(table, event));
    table.addEventListener("focusin", ({ target }) => target instanceof HTMLElement && setTabStop(table, target));
    for (const header of all(table, ".table th", HTMLTableCellElement)) {
      header.addEventListener("click", () => sortByColumn(table, header));
    }
  }
}
