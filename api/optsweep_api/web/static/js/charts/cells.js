// Open the cell that a chart's mark stands for, by pointer or by keyboard.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const cellOf = (item) => item?.datum?.cell;

export function openCells(view, holder, address) {
  view.addEventListener("click", (event, item) => {
    if (!cellOf(item)) return;
    if (event.ctrlKey || event.metaKey) open(address(cellOf(item)));
    else location.hash = address(cellOf(item));
  });
  view.addEventListener("mousemove", (_, item) => {
    holder.classList.toggle("pointing", Boolean(cellOf(item)));
  });

  // A chart is one stop for Tab, and the arrows move within it.
  const marks = [...holder.querySelectorAll(".mark-rect > path, .mark-symbol > path")];
  const stops = marks.filter((mark) => cellOf(mark.__data__));
  for (const stop of stops) {
    const { panel, cell, x } = stop.__data__.datum;
    stop.dataset.key = `${panel} ${x} ${cell}`;
    stop.setAttribute("role", "link");
    stop.removeAttribute("aria-roledescription");
    stop.tabIndex = stop === stops[0] ? 0 : -1;
  }
  holder.onkeydown = (event) => {
    if (event.altKey || event.metaKey) return; // With an arrow, these are Back and Forward.
    if (event.key === "Enter") location.hash = address(cellOf(event.target.__data__));
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const next = nearest(event.target, stops, ARROWS[event.key]);
    if (!next) return;
    for (const stop of stops) stop.tabIndex = stop === next ? 0 : -1;
    next.focus();
  };
}

/** Return the nearest mark in a direction, with a strong liking for the same row or column. */
function nearest(from, marks, [right, down]) {
  const start = from.getBoundingClientRect();
  let best = { distance: Infinity };
  for (const mark of marks) {
    const { x, y } = mark.getBoundingClientRect();
    const ahead = (x - start.x) * right + (y - start.y) * down;
    const aside = Math.abs((x - start.x) * down + (y - start.y) * right);
    const distance = ahead + 10 * aside;
    if (ahead > 1 && distance < best.distance) best = { mark, distance };
  }
  return best.mark;
}
