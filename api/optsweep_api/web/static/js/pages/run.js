// One run: its particles played over the function, and what was stored of it.

import { JUDGING, link, only } from "../address.js";
import { json } from "../api.js";
import { define, draw } from "../charts/chart.js";
import { player } from "../charts/player.js";
import { el } from "../dom.js";
import { downloads, pictures } from "../download.js";
import { cellName, count, figure, outcome, sweepName } from "../format.js";
import { Region } from "../live.js";
import { badge, facts, heading } from "../widgets.js";
import { settings } from "./cell.js";

const SHOWN_COORDINATES = 8;

export async function runPage({ show, signal }, sweepId, cellId, index) {
  const query = only(JUDGING);
  const sweepPath = `sweeps/${sweepId}`;
  const cellPath = `${sweepPath}/cells/${cellId}`;
  const path = `${cellPath}/runs/${index}`;
  const [sweep, cell, run] = await Promise.all([
    json(sweepPath, { signal }),
    json(cellPath, { signal }),
    json(path, { query, signal }),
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
    [sweepName(sweep), link(sweepPath, query)],
    [cellName(cell), link(cellPath, query)],
  ];
  const neighbour = (text, to) =>
    to >= 0 &&
    to < cell.runs &&
    el("a.button", { href: link(`${cellPath}/runs/${to}`, query) }, text);
  const files = [
    ["Paths", "paths"],
    ["Trajectory", "trajectory"],
  ].map(([title, kind]) => [
    title,
    pictures(`${path}/charts/${kind}`, `${cellId}-${index}-${kind}`, () => query),
  ]);
  const buttons = el(
    "div.actions",
    neighbour("Previous run", run.index - 1),
    neighbour("Next run", run.index + 1),
    downloads(files),
  );
  show(
    el("div.top", heading(trail, `Run ${run.index}`), buttons),
    el("p.summary", badge(outcome(run)), settings(cell)),
    el("p.summary", `Success: ${run.criterion}`),
    el(
      "div.run",
      el("section.card", { "aria-label": "Paths" }, paths.element),
      el("section.card", figures(run), trajectory.element, finalPoint(run)),
    ),
  );
  paths.refresh();
  trajectory.refresh();
}

const figures = (run) =>
  facts(
    ["Final value", figure(run.final_value), `best ${figure(run.best_value)}`],
    ["Final distance", figure(run.final_distance)],
    ["Steps", count(run.steps)],
    ["Evaluations", count(run.evaluations)],
    ["Gradients", count(run.gradients)],
  );

function finalPoint({ final_x: x }) {
  const rest = x.length > SHOWN_COORDINATES ? ", …" : "";
  const point = x.slice(0, SHOWN_COORDINATES).map(figure).join(",  ");
  return el("p.hint", "Ended at ", el("code", `(${point}${rest})`));
}
