// The views of a sweep, and the parameters that each takes.

import { JUDGING, here, only } from "../address.js";

/** The parameters that stay as they are from one view to the next. */
export const SELECTION = ["where", "best_over", ...JUDGING];

/** For each view, its title and its own parameters with their labels. */
export const VIEWS = new Map([
  ["heatmap", ["Heatmap", { metric: "Metric", x: "Columns", y: "Rows" }]],
  ["curves", ["Curves", { metric: "Metric", x: "Against", y: "A line for each" }]],
  ["convergence", ["Convergence", { quantity: "Quantity", by: "A line for each" }]],
  ["ecdf", ["Runtime ECDF", { by: "A line for each" }]],
  ["scaling", ["Scaling", { by: "A line for each" }]],
  ["comparison", ["Comparison", { by: "Compare" }]],
  ["cells", ["Cells", {}]],
  ["spec", ["Spec", {}]],
]);

export const METRICS = [
  ["", "Success rate"],
  ["ert", "Expected running time"],
  ["final_gap", "Median final gap"],
  ["final_value", "Median final value"],
  ["steps", "Steps"],
  ["evaluations", "Cost"],
  ["cpu_seconds", "CPU seconds"],
  ["divergence_rate", "Divergence rate"],
];

export const QUANTITIES = [
  ["", "Best gap so far"],
  ["gap", "Current gap"],
  ["distance", "Distance"],
  ["ess", "Effective sample size"],
];

export function currentView() {
  const asked = here().query.get("view");
  const name = VIEWS.has(asked) ? asked : "heatmap";
  const [, labels] = VIEWS.get(name);
  const query = only([...SELECTION, ...Object.keys(labels)]);
  return { name, labels, query, isChart: !["cells", "spec"].includes(name) };
}
