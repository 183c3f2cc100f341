// Keys, filters and the copy button. Everything else works without this script.
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const filters = document.forms.filters;

function neighbour(cell, [down, right]) {
  const rows = cell.closest("tbody").rows;
  let [row, column] = [cell.parentElement.sectionRowIndex, cell.cellIndex];
  while ((cell = rows[(row += down)]?.cells[(column += right)])) {
    const link = cell.querySelector("a:not(.filtered)");
    if (link) return link;
  }
}

function filter() {
  const { verdict, name, bug } = Object.fromEntries(new FormData(filters));
  for (const row of document.querySelectorAll("#grid tbody tr")) {
    const named = row.cells[0].textContent.toLowerCase().includes(name.trim().toLowerCase());
    for (const link of row.querySelectorAll("a")) {
      const has = (key, value) => !value || link.dataset[key].split(",").includes(value);
      link.classList.toggle("filtered", !(named && has("verdicts", verdict) && has("bugs", bug)));
    }
    row.hidden = !row.querySelector("a:not(.filtered)");
  }
  const [shown, all] = ["#grid a:not(.filtered)", "#grid a"].map((each) => document.querySelectorAll(each).length);
  filters.count.value = shown < all ? `${shown} of ${all} cells` : "";
}

// A merged run adds "(cgroup v2)" or the like to a target that has a namesake. An older link still finds one of them.
function followOlderLink() {
  const wanted = location.hash.slice(1);
  const cells = [...document.querySelectorAll(".cell")];
  if (!wanted || cells.some((cell) => cell.id === wanted)) return;
  const first = (anchor) => anchor.split("%20%28")[0];
  const parts = (anchor) => anchor.split(/%20%28|%2C%20|%29/).filter(Boolean);
  const namesakes = cells.filter((cell) => first(cell.id) === first(wanted));
  const found = namesakes.find((cell) => parts(wanted).every((part) => parts(cell.id).includes(part))) ?? namesakes[0];
  if (found) location.replace(`#${found.id}`);
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") document.querySelector(".cell:target .back")?.click();
  const cell = event.target.closest("#grid td");
  if (cell && STEPS[event.key]) {
    event.preventDefault();
    neighbour(cell, STEPS[event.key])?.focus();
  }
});

// navigator.clipboard does not exist on plain HTTP, where CI servers often keep their artifacts.
addEventListener("click", ({ target }) => {
  if (!target.matches(".command button")) return;
  getSelection().selectAllChildren(target.previousElementSibling);
  if (document.execCommand("copy")) target.textContent = "Copied";
});

filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("pageshow", filter);
addEventListener("hashchange", followOlderLink);
followOlderLink();
document.body.classList.add("has-script");
