// Draw the charts that the server defines. Nothing here decides what a chart shows.

import { ApiError, json } from "../api.js";
import { el } from "../dom.js";
import { openCells } from "./cells.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** With more cells than this, drawing on a canvas is much quicker than making SVG. */
const MOST_SVG_CELLS = 4000;
/** A chart may shrink to this share of its size, and past that it scrolls. */
const LEAST_SCALE = 0.82;
/** A row of panels may be this much too wide, since shrinking a little beats a panel less. */
const SLACK = 1.18;

const distinct = (rows, name) => new Set(rows.map((row) => row[name])).size;
const isDense = (rows) => distinct(rows, "cell") > MOST_SVG_CELLS;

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
 * `bind` is the element for its sliders.
 */
export async function draw(definition, signal, { cellAddress = null, bind = null } = {}) {
  const holder = el("div");
  const onCanvas = isDense(definition.datasets?.rows ?? []);
  const { view, finalize } = await globalThis.vegaEmbed(holder, definition, {
    renderer: onCanvas ? "canvas" : "svg",
    // The page's policy allows no generated code and no injected styles.
    ast: true,
    defaultStyle: false,
    tooltip: showTooltip,
    actions: false,
    bind,
  });
  const end = () => {
    finalize();
    hideTooltip();
  };
  if (signal.aborted) end();
  signal.addEventListener("abort", end);
  if (cellAddress) openCells(view, holder, cellAddress);

  const picture = holder.querySelector(".marks");
  const width = parseFloat(picture.style.width || picture.getAttribute("width"));
  // Vega finds the mark under the pointer on a canvas by its pixels, so that must keep its size.
  picture.style.minWidth = `${onCanvas ? width : LEAST_SCALE * width}px`;
  return { element: el("figure.chart.scroller", holder), view, width };
}

/** Draw a chart of panels with about as many in a row as fit. Returns that number too. */
export async function drawToFit(definition, room, signal, options) {
  const { rows } = definition.datasets;
  const fit = async (part, most, slack) => {
    const columns = Math.min(most, distinct(part, "panel"));
    const chart = await draw({ ...definition, datasets: { rows: part }, columns }, signal, options);
    const fitting = Math.floor((slack * columns * room) / chart.width) || 1;
    return { ...chart, columns, fitting };
  };
  if (isDense(rows) && definition.facet) {
    // Too slow to draw twice, so one panel gives the measure.
    const first = rows.filter(({ panel }) => panel === rows[0].panel);
    const most = first.length < rows.length ? (await fit(first, 1, 1)).fitting : 1;
    return fit(rows, Math.min(most, definition.columns), 1);
  }
  const chart = await fit(rows, definition.columns, SLACK);
  return chart.fitting < chart.columns ? fit(rows, chart.fitting, SLACK) : chart;
}
