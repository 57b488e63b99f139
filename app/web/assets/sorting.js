// Tables that sort by a click on a heading, and stay sorted through new data.
"use strict";

const orders = new Map();
const collator = new Intl.Collator("en", { numeric: true });
const headingsOf = (table) => table.tHead.textContent;

function makeSortable(table) {
  for (const heading of table.querySelectorAll("th:not(:empty)")) {
    heading.replaceChildren(Object.assign(document.createElement("button"), { type: "button", textContent: heading.textContent }));
  }
  arrange(table);
}

function sortBy(heading) {
  const table = heading.closest("table");
  orders.set(headingsOf(table), [heading.cellIndex, heading.getAttribute("aria-sort") === "descending" ? 1 : -1]);
  arrange(table);
}

// Missing numbers come last either way.
function arrange(table) {
  const [column, sign] = orders.get(headingsOf(table)) ?? [];
  if (!sign) return;
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading) => heading.removeAttribute("aria-sort"));
  headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const text = (row) => row.cells[column].textContent;
  const number = (row) => Number(text(row).replaceAll(",", ""));
  const compare = headings[column].classList.contains("number")
    ? (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b))
    : (a, b) => sign * collator.compare(text(a), text(b));
  table.tBodies[0].replaceChildren(...[...table.tBodies[0].rows].sort(compare));
}
