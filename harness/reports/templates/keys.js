// Arrow keys in the grid, and Escape from a cell. Everything else works without this script.
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function neighbour(cell, [down, right]) {
  const rows = cell.closest("tbody").rows;
  let [row, column] = [cell.parentElement.sectionRowIndex, cell.cellIndex];
  while ((cell = rows[(row += down)]?.cells[(column += right)])) {
    if (cell.querySelector("a")) return cell.querySelector("a");
  }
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
