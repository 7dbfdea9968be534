// One run: its particles played over the function, and what was stored of it.

import { JUDGING, changed, link, only, within } from "../address.js";
import { json } from "../api.js";
import { define, draw } from "../charts/chart.js";
import { player } from "../charts/player.js";
import { el } from "../dom.js";
import { downloads, filesOf } from "../download.js";
import { cellName, sweepName } from "../format.js";
import { firstRow } from "../table.js";
import { Region } from "../live.js";
import { badge, facts, heading } from "../widgets.js";
import { settings } from "./cell.js";

export async function runPage({ show, signal }, sweepId, cellId, index) {
  const query = only(JUDGING);
  const sweepPath = `sweeps/${sweepId}`;
  const cellPath = `${sweepPath}/cells/${cellId}`;
  const path = `${cellPath}/runs/${index}`;
  const [sweep, cell, run] = await Promise.all([
    json(sweepPath, { signal }),
    json(cellPath, { query, signal }),
    json(`${cellPath}/tables/runs`, {
      query: changed(query, { offset: index, limit: 1 }),
      signal,
    }).then(firstRow),
    json(path, { signal }), // It says why, if there is no such run.
  ]);

  const paths = new Region(signal, async (signal) =>
    player(await define(`${path}/charts/paths`, query, signal), signal),
  );
  const trajectory = new Region(signal, async (signal) => {
    const chart = await draw(await define(`${path}/charts/trajectory`, query, signal), signal);
    return chart.element;
  });

  const trail = [
    ["Sweeps", link("")],
    [sweepName(sweep), within(sweepPath, { outcome: null })],
    [cellName(cell), within(cellPath)],
  ];
  const neighbour = (text, to) =>
    to >= 0 && to < cell.runs && el("a.button", { href: within(`${cellPath}/runs/${to}`) }, text);
  const files = [
    ["Paths", "paths"],
    ["Trajectory", "trajectory"],
  ].map(([title, kind]) => [title, filesOf(path, { kind }, () => query)]);
  const buttons = el(
    "div.actions",
    neighbour("Previous run", Number(index) - 1),
    neighbour("Next run", Number(index) + 1),
    downloads(files),
  );
  show(
    el("div.top", heading(trail, `Run ${index}`), buttons),
    el("p.summary", badge(run.outcome), settings(cell)),
    el("p.summary", `Success: ${cell.criterion}`),
    el(
      "div.run",
      el("section.card", { "aria-label": "Paths" }, paths.element),
      el(
        "section.card",
        figures(run),
        trajectory.element,
        el("p.hint", "Ended at ", el("code", run["final x"])),
      ),
    ),
  );
  paths.refresh();
  trajectory.refresh();
}

const figures = (run) =>
  facts(
    ["Final value", run["final value"], `best ${run["best value"]}`],
    ["Final distance", run["final distance"]],
    ["Steps", run.steps],
    ["Evaluations", run.evaluations],
    ["Gradients", run.gradients],
  );
