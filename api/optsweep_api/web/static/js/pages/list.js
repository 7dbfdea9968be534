// All sweeps, newest first.

import { link } from "../address.js";
import { json } from "../api.js";
import { el, refill } from "../dom.js";
import { count, moment, sweepName } from "../format.js";
import { every } from "../live.js";
import { paging, table } from "../table.js";
import { badge, heading } from "../widgets.js";
import { importing } from "./importing.js";
import { progressBar } from "./progress.js";

const COLUMNS = [
  ["Sweep", sweepName, "name"],
  ["Status", (sweep) => badge(sweep.status)],
  ["Progress", progressBar],
  ["Runs", (sweep) => count(sweep.runs_total), "number wide"],
  ["Cells", (sweep) => count(sweep.cells_total), "number wide"],
  ["Submitted", (sweep) => moment(sweep.created), "number muted wide"],
];

export async function listPage({ show, signal }) {
  const card = el("section.card");
  let shown = null;
  const update = async (signal) => {
    const page = await json("sweeps", { query: paging(), signal });
    const state = JSON.stringify(page);
    if (card.matches(":active") || state === shown) return;
    shown = state;
    refill(card, page.total ? table(page, COLUMNS, ({ id }) => link(`sweeps/${id}`)) : welcome());
  };
  await update(signal);
  const start = el("a.button.primary", { href: link("new") }, "New sweep");
  const news = el("div");
  const buttons = el("div.actions", importing(news), start);
  show(el("div.top", heading([], "Sweeps"), buttons), news, card);
  every(1000, signal, update);
}

const welcome = () =>
  el(
    "div.empty",
    el("h2", "No sweeps yet"),
    el("p", "A sweep runs optimizers over a grid of settings, and shows where each succeeds."),
    el("p", el("a", { href: link("new") }, "Start from an example"), ", or submit a file:"),
    el("pre", "optsweep submit spec.yaml"),
  );
