// Sorting tables by a column.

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

function enableSorting() {
  for (const table of all(document, "table", HTMLTableElement)) {
    for (const header of all(table, "th", HTMLTableCellElement)) {
      header.addEventListener("click", () => sortByColumn(table, header));
    }
  }
}
