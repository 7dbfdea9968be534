// One sweep: its progress, and the views of its results, which fill in while it runs.

import { JUDGING, changed, link, only } from "../address.js";
import { json, text } from "../api.js";
import { define, drawToFit, loadVega } from "../charts/chart.js";
import { el, fill, refill } from "../dom.js";
import { downloads, pictures } from "../download.js";
import { axisValue, count, ert, interval, successRate, sweepName } from "../format.js";
import { Region } from "../live.js";
import { paging, table } from "../table.js";
import { badge, heading, notice, tabs } from "../widgets.js";
import { actions } from "./actions.js";
import { controls } from "./controls.js";
import { progress, resultsVersion, track } from "./progress.js";
import { SELECTION, VIEWS, currentView } from "./views.js";

/** No panel is much narrower than this, in pixels. */
const PANEL = 290;

export async function sweepPage({ show, signal }, id) {
  const path = `sweeps/${id}`;
  loadVega();
  const [sweep, axes] = await Promise.all(
    [path, `page/${path}/axes`].map((route) => json(route, { signal })),
  );
  const [state, trouble, navigation] = [el("div.state"), el("div"), el("div.bar")];
  const [buttons, updateButtons] = actions(sweep, showState, (error) =>
    fill(trouble, notice("error", error.message)),
  );
  const [form, syncForm] = controls(axes, sweep.spec.success ?? {});
  const results = new Region(signal, render).follow(() => `${resultsVersion(sweep)} ${innerWidth}`);
  const cellAddress = (cell) => link(`${path}/cells/${cell}`, only(JUDGING));
  let [columns, fittedTo] = [null, null];

  function showState() {
    fill(state, progress(sweep));
    fill(trouble);
    updateButtons();
  }

  async function render(signal) {
    const { name, query } = currentView();
    if (name === "spec") return el("pre.spec", await text(`page/${path}/spec`, { signal }));
    if (name === "cells") {
      const page = await json(`${path}/cells`, { query: changed(query, paging()), signal });
      const notes = page.notes.map((note) => el("p.hint", note));
      return [table(page, cellColumns(axes), (cell) => cellAddress(cell.id)), notes];
    }
    const room = results.element.clientWidth;
    if (room !== fittedTo) columns = Math.min(Math.floor(room / PANEL) || 1, 16);
    const definition = await define(`${path}/charts/${name}`, changed(query, { columns }), signal);
    if (!definition.datasets.rows.length) return el("p.empty", nothingToDraw(name, sweep));
    const chart = await drawToFit(definition, room, signal, { cellAddress });
    [columns, fittedTo] = [chart.columns, room];
    const opens = ["heatmap", "curves"].includes(name);
    return [chart.element, opens && el("p.hint", "Choose a cell to see its curves and runs.")];
  }

  function showView() {
    const view = currentView();
    const kept = only([...SELECTION, "metric"]);
    const tab = ([name, [title]]) => {
      const query = changed(kept, { view: name !== "heatmap" && name });
      return [title, link(path, query), name === view.name];
    };
    const chartQuery = () => changed(view.query, { columns });
    const chart = pictures(`${path}/charts/${view.name}`, `${id}-${view.name}`, chartQuery);
    const files = [view.isChart && ["This chart", chart], ...exportsOf(path)];
    refill(navigation, tabs("Views", [...VIEWS].map(tab)), downloads(files));
    syncForm();
    fittedTo = null;
    results.refresh();
  }

  showState();
  show(
    el("div.top", heading([["Sweeps", link("")]], sweepName(sweep)), buttons),
    state,
    trouble,
    el("section.card", navigation, form, results.element),
  );
  showView();
  track(sweep, signal, showState);
  return showView;
}

function nothingToDraw(view, sweep) {
  if (sweep.runs_done === 0) return "No runs are in yet.";
  return view === "comparison" ? "No two cells differ along this axis alone." : "Nothing to draw.";
}

const cellColumns = (axes) => [
  ...axes.map(({ name }) => [name, (cell) => axisValue(cell.axes[name])]),
  ["Success rate", (cell) => (cell.error ? badge("failed") : successRate(cell)), "number"],
  [
    "95% interval",
    (cell) => (cell.error ? "–" : interval(cell.ci_low, cell.ci_high)),
    "number muted",
  ],
  ["Runs", (cell) => count(cell.runs), "number"],
  ["Diverged", (cell) => count(cell.diverged), "number"],
  ["ERT", (cell) => (cell.error ? "–" : ert(cell)), "number"],
];

function exportsOf(path) {
  const file = (label, format, table = "cells") => {
    // On the heatmap, a table or a report has the grid that is in view.
    const grid = currentView().name === "heatmap" ? ["x", "y", "metric"] : [];
    const query = () => changed(only([...SELECTION, ...grid]), { format, table });
    return { label, path: `${path}/export`, query };
  };
  const data = (table) => [file("CSV", "csv", table), file("Parquet", "parquet", table)];
  return [
    ["Cells", [...data("cells"), file("LaTeX", "latex")]],
    ["Runs", [...data("runs"), file("IOHprofiler", "iohprofiler")]],
    ["Trajectories", data("trajectories")],
    ["Report", [file("HTML", "html")]],
  ];
}
