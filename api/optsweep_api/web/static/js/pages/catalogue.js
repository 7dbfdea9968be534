// The methods and functions that a spec can name, to look up beside the editor.

import { json } from "../api.js";
import { el } from "../dom.js";
import { axisValue, settings } from "../format.js";
import { Region } from "../live.js";

export function catalogue(signal) {
  const region = new Region(signal, async (signal) => {
    const [methods, functions] = await Promise.all(
      ["methods", "functions"].map((path) => json(path, { signal })),
    );
    return [
      el("h2", "Methods"),
      methods.items.map((method) => entry(method, el("dl", method.parameters.map(parameter)))),
      el("h2", "Functions"),
      functions.items.map((known) => entry(known, aboutFunction(known))),
    ];
  });
  region.refresh();
  return el("aside.card.catalogue", { "aria-label": "Catalogue" }, region.element);
}

const entry = ({ name, summary }, ...details) =>
  el(
    "details",
    el("summary", el("code", name), el("span.muted", summary)),
    el("p", summary),
    details,
  );

const parameter = ({ name, meaning, options, default: given }) => [
  el("dt", el("code", `${name}: ${axisValue(given)}`)),
  el("dd", options ? `${meaning} (${options.join(", ")})` : meaning),
];

const aboutFunction = ({ formula, bounds, params }) => [
  formula && el("p", el("code", formula)),
  el("p.muted", `Box ${JSON.stringify(bounds).replaceAll(",", ", ")}`),
  Object.keys(params).length > 0 && el("p.muted", settings(params)),
];
