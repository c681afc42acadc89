const every = (selector) => [...document.querySelectorAll(selector)];

// No table is cut off: one that is too wide is set tight, or else as a card for each row.
function fit(table) {
  const tooWide = () => table.parentElement.scrollWidth > table.parentElement.clientWidth;
  table.className = "";
  if (tooWide()) table.className = "tight";
  if (!tooWide()) return;
  const [headings, ...rows] = table.rows;
  for (const row of rows) {
    for (const cell of row.cells) cell.dataset.heading = headings.cells[cell.cellIndex].textContent;
  }
  table.className = "stacked";
}

let fittedWidth = 0;
function fitAll() {
  if (fittedWidth === innerWidth) return; // a phone resizes whenever its address bar moves
  fittedWidth = innerWidth;
  every("table").filter((table) => !table.closest("details:not([open])")).forEach(fit);
}
fitAll();
addEventListener("resize", fitAll);
for (const fold of every("details")) fold.addEventListener("toggle", () => fold.querySelectorAll("table").forEach(fit));

// A spreadsheet needs a plain minus to see a number, and runs text that starts like a formula.
function forPasting(cell) {
  const text = cell.textContent.replace(/\s+/g, " ").trim(), plain = text.replaceAll("−", "-");
  if (plain && Number.isFinite(Number(plain))) return plain;
  return /^[=+\-@"]/.test(text) ? `'${text}` : text;
}

function copy(table) {
  const rows = [...table.rows].map((row) => [...row.cells].map(forPasting));
  const plain = document.createElement("table");
  for (const cells of rows) {
    const row = plain.insertRow();
    for (const text of cells) row.appendChild(document.createElement(row.rowIndex ? "td" : "th")).textContent = text;
  }
  const fill = (event) => {
    event.clipboardData.setData("text/plain", rows.map((cells) => cells.join("\t")).join("\n"));
    event.clipboardData.setData("text/html", plain.outerHTML);
    event.preventDefault();
  };
  // Unlike navigator.clipboard, this also works on a page that is served without HTTPS.
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

for (const button of every(".copy")) {
  button.addEventListener("click", () => {
    button.textContent = copy(button.closest("figure").querySelector("table")) ? "Copied" : "Not copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

const enlarged = document.querySelector("dialog");
enlarged.addEventListener("click", () => enlarged.close());
enlarged.addEventListener("close", () => enlarged.lastElementChild.replaceChildren());
for (const figure of every(".picture")) {
  const image = figure.querySelector("img");
  const enlarge = () => {
    enlarged.lastElementChild.replaceChildren(image.cloneNode());
    enlarged.showModal();
  };
  image.addEventListener("click", enlarge);
  figure.querySelector(".enlarge").addEventListener("click", enlarge);
  figure.querySelector(".png").href = image.src;
}

// For browsers whose style sheets cannot open a fold.
addEventListener("beforeprint", () => every("details").forEach((fold) => (fold.open = true)));
