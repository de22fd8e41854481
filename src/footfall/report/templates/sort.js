for (const table of document.querySelectorAll(".sortable table")) {
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => header.addEventListener("click", () => {
    const isNumber = header.classList.contains("number");
    const was = header.getAttribute("aria-sort");
    const ascending = was ? was === "descending" : !isNumber;
    const number = (cell) => Number(cell.dataset.value ?? -1);
    const compare = isNumber
      ? (a, b) => number(a) - number(b)
      : (a, b) => a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    const rows = [...table.tBodies[0].rows];
    rows.sort((a, b) => (ascending ? 1 : -1) * compare(a.cells[column], b.cells[column]));
    table.tBodies[0].append(...rows);
    headers.forEach((each) => each.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  }));
}
