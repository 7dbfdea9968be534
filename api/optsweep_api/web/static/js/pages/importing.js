// Import archives from the user's disk.

import { link } from "../address.js";
import { json } from "../api.js";
import { el, fill } from "../dom.js";
import { sweepName } from "../format.js";
import { failure } from "../outage.js";
import { notice } from "../widgets.js";

/** Return the button. What became of each file is told in `news`. */
export function importing(news) {
  const onchange = async () => {
    const files = [...chooser.files];
    const outcomes = new Map();
    chooser.value = "";
    for (const file of files) {
      fill(news, [...outcomes.values()], notice("info", `Importing ${file.name}…`));
      const options = { method: "POST", query: { name: file.name }, body: file };
      await json("sweeps/import", options).then(
        (sweep) => outcomes.set(sweep.id, imported(sweep)),
        (error) => outcomes.set(file, failure(error)),
      );
    }
    fill(news, [...outcomes.values()]);
  };
  const chooser = el("input", { type: "file", multiple: true, hidden: true, onchange });
  return [el("button", { onclick: () => chooser.click() }, "Import"), chooser];
}

const imported = (sweep) =>
  notice(
    "info",
    el("a", { href: link(`sweeps/${sweep.id}`) }, sweepName(sweep)),
    el("span", sweep.origin ? `${sweep.origin}.` : "It is here already."),
  );
