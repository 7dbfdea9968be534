// Show the page that the address names.

import { here } from "./address.js";
import { ApiError } from "./api.js";
import { loadVega } from "./charts/chart.js";
import { watchCluster } from "./cluster.js";
import { el, fill } from "./dom.js";
import { isOutage } from "./live.js";
import { cellPage } from "./pages/cell.js";
import { editorPage } from "./pages/editor.js";
import { listPage } from "./pages/list.js";
import { runPage } from "./pages/run.js";
import { signInPage } from "./pages/sign-in.js";
import { sweepPage } from "./pages/sweep.js";
import { signIn, signOut, storedToken, takeOfferedToken } from "./session.js";
import { heading, notice } from "./widgets.js";

// A page is given {show, signal} and the ids in its path. The signal aborts when the user leaves.
// It may return a function, which is called when only the address's query changes.
const PAGES = [
  [/^$/, listPage],
  [/^new$/, editorPage],
  [/^sweeps\/(\w+)$/, sweepPage],
  [/^sweeps\/(\w+)\/cells\/(\w+)$/, cellPage],
  [/^sweeps\/(\w+)\/cells\/(\w+)\/runs\/(\d+)$/, runPage],
];

const main = document.querySelector("main");
let current = null;

async function open() {
  const offered = takeOfferedToken();
  const refused = offered !== null && !(await signIn(offered).catch(() => false));
  current?.leaving.abort();
  const visit = (current = { path: here().path, leaving: new AbortController() });
  const { signal } = visit.leaving;
  const show = (...content) => {
    signal.throwIfAborted();
    fill(main, content);
    main.ariaBusy = false;
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  };

  main.ariaBusy = true;
  const signedIn = storedToken() !== null;
  for (const part of document.querySelectorAll("[data-signed-in]")) part.hidden = !signedIn;
  if (!signedIn) return signInPage({ show }, refused);
  watchCluster(signal);
  try {
    const [pattern, page] = PAGES.find(([pattern]) => pattern.test(visit.path)) ?? [];
    if (!page) throw new ApiError(404, "There is no page at this address.");
    visit.onQuery = await page({ show, signal }, ...visit.path.match(pattern).slice(1));
    loadVega(); // Now that there is something to read, get ready for the first chart.
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof ApiError)) reportError(error);
    if (isOutage(error)) setTimeout(() => signal.aborted || open(), 2000);
    const title = error.status === 404 ? "Not found" : "This page cannot be shown";
    show(el("div.top", heading([["Sweeps", "#/"]], title)), notice("error", error.message));
  }
}

addEventListener("hashchange", () => {
  if (current?.onQuery && current.path === here().path) current.onQuery();
  else open();
});
addEventListener("reopen", open);
addEventListener("storage", open); // Another tab has signed in or out.
document.getElementById("sign-out").onclick = signOut;
open();
