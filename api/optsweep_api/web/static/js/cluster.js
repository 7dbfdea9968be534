// The state of the server and its Ray cluster, at the top of every page.

import { json } from "./api.js";
import { el, fill } from "./dom.js";
import { counted } from "./format.js";
import { every, isOutage } from "./live.js";

const place = document.getElementById("cluster");
const offline = document.getElementById("offline");
let shown = null;

export function watchCluster(signal) {
  const look = async () => {
    try {
      show(await json("cluster", { signal }));
      offline.hidden = true;
    } catch (error) {
      if (isOutage(error)) offline.hidden = false;
    }
  };
  look();
  every(3000, signal, look);
}

function show(cluster) {
  if (shown === (shown = JSON.stringify(cluster))) return;
  const { cpus, nodes, dashboard_url: href } = cluster;
  const title = "It asks for the token that `optsweep token --ray` prints";
  fill(
    place,
    el("span.muted", nodes ? counted(cpus, "CPU") : "Ray is starting"),
    /^https?:/.test(href) && el("a", { href, title, target: "_blank" }, "Ray dashboard"),
  );
}
