// Draw the charts that the server defines. Nothing here decides what a chart shows.

import { ApiError, json } from "../api.js";
import { el } from "../dom.js";
import { openCells } from "./cells.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** With more cells than this, drawing on a canvas is much quicker than making SVG. */
const MOST_SVG_CELLS = 4000;
/** A chart may shrink to this share of its size, and past that it scrolls. */
const LEAST_SCALE = 0.7;

let vega = null;

export function loadVega() {
  vega ??= new Promise((onload, reject) => {
    const onerror = () => {
      vega = null;
      reject(new ApiError(0, "The chart library could not be loaded."));
    };
    document.head.append(el("script", { src: "static/vega.js", onload, onerror }));
  });
  return vega;
}

/** Fetch a chart's definition, and meanwhile the library that draws it. */
export async function define(path, query, signal) {
  const [definition] = await Promise.all([json(path, { query, signal }), loadVega()]);
  return definition;
}

/**
 * Draw a definition, and return its element and its Vega view, which ends with the signal.
 * With `cellAddress`, each mark that stands for a cell opens the address that this returns.
 */
export async function draw(definition, signal, { cellAddress, ...options } = {}) {
  const holder = el("div");
  const isDense = distinct(definition, "cell") > MOST_SVG_CELLS;
  const { view, finalize } = await vegaEmbed(holder, definition, {
    renderer: isDense ? "canvas" : "svg",
    // The page's policy allows no generated code and no injected styles.
    ast: true,
    defaultStyle: false,
    tooltip: showTooltip,
    actions: false,
    ...options,
  });
  const end = () => (finalize(), hideTooltip());
  if (signal.aborted) end();
  signal.addEventListener("abort", end);
  if (cellAddress) openCells(view, holder, cellAddress);

  const picture = holder.querySelector(".marks");
  const width = parseFloat(picture.style.width || picture.getAttribute("width"));
  // Vega finds the mark under the pointer on a canvas by its pixels, so that must keep its size.
  picture.style.minWidth = `${isDense ? width : LEAST_SCALE * width}px`;
  return { element: el("figure.chart.scroller", holder), view, width };
}

const distinct = ({ datasets }, name) => new Set(datasets?.rows?.map((row) => row[name])).size;

/** Draw a chart of panels with about as many in a row as fit. Returns that number too. */
export async function drawToFit(definition, room, signal, options) {
  const columns = Math.min(definition.columns, distinct(definition, "panel"));
  const chart = await draw({ ...definition, columns }, signal, options);
  const fitting = Math.max(Math.floor((columns * room) / (0.85 * chart.width)), 1);
  if (fitting >= columns) return { ...chart, columns };
  return drawToFit({ ...definition, columns: fitting }, room, signal, options);
}
