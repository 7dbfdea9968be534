// A new sweep: its spec is checked and estimated while it is typed.

import { go, here, link, only } from "../address.js";
import { json, request } from "../api.js";
import { el, fill } from "../dom.js";
import { bytes, count, duration } from "../format.js";
import { Region, pause } from "../live.js";
import { isOutage } from "../outage.js";
import { draftKey } from "../session.js";
import { facts, heading, notice, select } from "../widgets.js";
import { catalogue } from "./catalogue.js";
import { textEditor } from "./text-editor.js";

const EXAMPLES = [
  ["", "Load an example…"],
  ["grid", "Three methods, N by m"],
  ["parameters", "Two parameters of one method"],
  ["formula", "A function of your own"],
];

const example = async (name) => (await fetch(`static/examples/${name}.yaml`)).text();

export async function editorPage({ show, signal }) {
  const from = here().query.get("from");
  // Sending the same text again, after an answer was lost, must not make a second sweep.
  let submission = null;
  const start = () =>
    from
      ? request(`page/sweeps/${encodeURIComponent(from)}/spec`, { query: only(["fixed"]), signal })
      : example("grid");
  const editor = textEditor(localStorage.getItem(draftKey(from)) ?? (await start()), () => {
    localStorage.setItem(draftKey(from), editor.text());
    submission = null;
    fill(refusal);
    verdict.refresh();
  });

  const verdict = new Region(signal, async (signal) => {
    await pause(200); // The next keystroke aborts this check before it is sent.
    const { estimate, faults } = await json("page/check", {
      method: "POST",
      body: editor.text(),
      signal,
    });
    editor.mark(faults.map(({ line }) => line));
    if (!estimate) return el("ul.faults", faults.map(fault));
    return [estimateOf(estimate), estimate.notes.map((note) => el("p.hint", note))];
  });
  verdict.element.ariaLive = "polite";
  const fault = ({ line, text }) =>
    el(
      "li",
      line &&
        el("button.plain", { type: "button", onclick: () => editor.goTo(line) }, `Line ${line}`),
      el("span", text.replace(/^line \d+, /, "")),
    );

  const refusal = el("div");
  const submit = el("button.primary", { title: "Ctrl+Enter" }, "Run sweep");
  async function onsubmit(event) {
    event.preventDefault();
    if (submit.disabled) return;
    submit.disabled = true;
    try {
      submission ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
      const headers = { "Idempotency-Key": submission };
      const sweep = await json("sweeps", { method: "POST", body: editor.text(), headers });
      localStorage.removeItem(draftKey(from));
      go(`sweeps/${sweep.id}`);
    } catch (error) {
      const unsure = "It may have been submitted. Running it again makes no second sweep";
      fill(
        refusal,
        notice("error", el("strong", isOutage(error) ? unsure : "Not submitted"), error.message),
      );
      submit.disabled = false;
    }
  }
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) onsubmit(event);
  };

  async function load({ target }) {
    editor.replace(await (target.files ? target.files[0].text() : example(target.value)));
    target.value = "";
  }
  const file = el("input", {
    type: "file",
    accept: ".yaml,.yml,.json",
    hidden: true,
    onchange: load,
  });
  const sources = el(
    "div.bar",
    el("h2", "Spec ", el("span.muted", "YAML or JSON")),
    el(
      "div.actions",
      select({ "aria-label": "Example", onchange: load }, EXAMPLES),
      el("button", { type: "button", onclick: () => file.click() }, "Open a file"),
      file,
    ),
  );

  const footer = el("div.verdict", verdict.element, submit);
  show(
    el("div.top", heading([["Sweeps", link("")]], "New sweep")),
    el(
      "div.workbench",
      el("form.card", { onsubmit, onkeydown }, sources, editor.element, footer, refusal),
      catalogue(signal),
    ),
  );
  verdict.refresh();
}

function estimateOf({ cells, runs, runs_reused: reused, seconds, cpu_seconds, bytes: size }) {
  const time =
    seconds === null ? "no workers" : seconds < 1 ? "under 1 s" : `about ${duration(seconds)}`;
  return facts(
    ["Cells", count(cells)],
    ["Runs", count(runs), reused > 0 && `${count(reused)} stored already`],
    ["Time", time, cpu_seconds > 0 && `${duration(cpu_seconds)} of CPU`],
    ["Storage", bytes(size), size > 0 && "at most"],
  );
}
