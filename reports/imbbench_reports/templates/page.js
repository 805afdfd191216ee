"use strict";

// Numbers sort by value and text by name. Missing values stay last in both directions.
function sortBy(heading) {
  const table = heading.closest("table");
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");
  const names = new Intl.Collator("en", { numeric: true });
  const numeric = (cell) => "v" in cell.dataset;
  const missing = (cell) => cell.classList.contains("none");
  const cells = [...table.tBodies[0].rows].map((row) => row.cells[heading.cellIndex]);
  cells.sort((a, b) => {
    const order = numeric(a) && numeric(b)
      ? a.dataset.v - b.dataset.v
      : names.compare(a.textContent, b.textContent);
    return missing(a) - missing(b) || numeric(b) - numeric(a) || direction * order;
  });
  table.tBodies[0].append(...cells.map((cell) => cell.parentNode));
}

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

async function save(figure, suffix) {
  const text = suffix === ".svg"
    ? new XMLSerializer().serializeToString(figure.querySelector("svg"))
    : (await unpack(figure.dataset.files))[suffix];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = figure.dataset.name + suffix;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// The browser's own printing makes the PDF, on a page of the figure's size.
function printAlone(figure) {
  const svg = figure.querySelector("svg").cloneNode(true);
  const { width, height } = svg.viewBox.baseVal;
  const style = document.createElement("style");
  style.textContent = `@page { size: ${width}px ${height}px; margin: 0 }
    @media print { nav, main { display: none } body > svg { display: block } }`;
  document.body.append(style, svg);
  addEventListener("afterprint", () => { style.remove(); svg.remove(); }, { once: true });
  print();
}

function highlight(name) {
  for (const title of document.querySelectorAll("path > title")) {
    title.parentNode.classList.toggle("picked", title.textContent === name);
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.save) save(button.closest("figure"), button.dataset.save);
  else if ("print" in button.dataset) printAlone(button.closest("figure"));
  else if (button.closest("th")) sortBy(button.closest("th"));
});

document.addEventListener("change", ({ target }) => {
  const name = target.dataset.choose;
  if (!name) return highlight(target.value);
  for (const part of document.querySelectorAll(`[data-${name}]`)) {
    part.hidden = part.dataset[name] !== target.value;
  }
});
