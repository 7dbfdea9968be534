// Cancel, resume, copy and delete a sweep.

import { link } from "../address.js";
import { json, request } from "../api.js";
import { el } from "../dom.js";
import { sweepName } from "../format.js";
import { draftKey } from "../session.js";
import { isUnfinished } from "./progress.js";

/** Return the buttons, and a function that shows those that suit the sweep's status. */
export function actions(sweep, hasWinners, onChange, onError) {
  const button = (selector, label, act) =>
    el(selector, { onclick: () => act().catch(onError) }, label);
  const post = (verb) => async () => {
    Object.assign(sweep, await json(`sweeps/${sweep.id}/${verb}`, { method: "POST" }));
    onChange();
  };
  const cancel = button("button", "Cancel", post("cancel"));
  const resume = button("button.primary", "Resume", post("resume"));
  const onclick = () => localStorage.removeItem(draftKey(sweep.id));
  const copy = el("a.button", { href: link("new", { from: sweep.id }), onclick }, "Edit a copy");
  const fixed = { href: link("new", { from: sweep.id, fixed: "true" }), onclick };
  const fix = el("a.button", fixed, "Edit with the winners");
  const remove = button("button.danger", "Delete", async () => {
    if (!(await confirmed(sweep))) return;
    await request(`sweeps/${sweep.id}`, { method: "DELETE" });
    location.replace(link(""));
  });
  const update = () => {
    fix.hidden = !hasWinners || sweep.status !== "done";
    cancel.hidden = !isUnfinished(sweep);
    resume.hidden = isUnfinished(sweep) || (sweep.status === "done" && !sweep.trials_failed);
  };
  return [el("div.actions", cancel, resume, copy, fix, remove), update];
}

function confirmed(sweep) {
  const answer = (selector, label) => el(selector, { onclick: () => dialog.close(label) }, label);
  const dialog = el(
    "dialog",
    el("h2", `Delete “${sweepName(sweep)}”?`),
    el("p", "Its runs go too, except those that another sweep uses. This cannot be undone."),
    el("div.actions", answer("button", "Keep"), answer("button.primary.danger", "Delete")),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "Delete");
    };
  });
}
