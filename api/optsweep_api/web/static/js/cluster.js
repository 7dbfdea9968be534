// The state of the server and its Ray cluster, at the top of every page.

import { json } from "./api.js";
import { el, fill } from "./dom.js";
import { counted } from "./format.js";
import { every } from "./live.js";

const place = document.getElementById("cluster");
let shown = null;

export function watchCluster(signal) {
  const look = async (signal) => show(await json("cluster", { signal }));
  look(signal).catch(() => {}); // The polls that follow report it.
  every(2000, signal, look, "cluster");
}

function show(cluster) {
  const state = JSON.stringify(cluster);
  if (state === shown) return;
  shown = state;
  const { cpus, nodes, dashboard_url: href } = cluster;
  const title = "It asks for the token that `optsweep token --ray` prints";
  fill(
    place,
    el("span.muted", nodes ? counted(cpus, "CPU") : "Ray is starting"),
    /^https?:/.test(href) && el("a", { href, title, target: "_blank" }, "Ray dashboard"),
  );
}
