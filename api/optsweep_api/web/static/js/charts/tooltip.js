// The charts' tooltip. Vega's own is built from markup, and this one from text.

import { el, fill } from "../dom.js";

const tooltip = document.getElementById("tooltip");
const MARGIN = 14;

export function showTooltip(_handler, event, _item, values) {
  if (!values) return hideTooltip();
  const rows = Object.entries(values).filter(([, value]) => value !== "");
  fill(
    tooltip,
    rows.map(([name, value]) => [el("dt", name), el("dd", String(value))]),
  );
  tooltip.hidden = false;
  const beside = (at, size, room) =>
    `${Math.max(at + size + 2 * MARGIN < room ? at + MARGIN : at - size - MARGIN, 0)}px`;
  tooltip.style.left = beside(event.clientX, tooltip.offsetWidth, innerWidth);
  tooltip.style.top = beside(event.clientY, tooltip.offsetHeight, innerHeight);
}

export function hideTooltip() {
  tooltip.hidden = true;
}
