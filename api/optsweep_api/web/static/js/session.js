// The token. It is kept in this origin's storage and never in a cookie, which the browser would
// also send on behalf of other pages.

import { reopen } from "./address.js";

const KEY = "optsweep.token";

export const storedToken = () => localStorage.getItem(KEY);

export const keepToken = (token) => localStorage.setItem(KEY, token);

export function dropToken() {
  localStorage.removeItem(KEY);
  reopen();
}

/** Forget the token and the drafts, in every tab. */
export function signOut() {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith("optsweep.")) localStorage.removeItem(key);
  }
  reopen();
}

export const draftKey = (copied) => `optsweep.draft.${copied}`;

/** Call back when another tab has signed in or out, also while this page was put away for Back. */
export function onSessionChange(callback) {
  addEventListener("storage", ({ key }) => [KEY, null].includes(key) && callback());
  addEventListener("pageshow", ({ persisted }) => persisted && callback());
}

/** Take the token of a sign-in link out of the address bar and the tab's history. */
export function takeOfferedToken() {
  if (!location.hash.startsWith("#token=")) return null;
  const offered = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", "#/");
  return offered.get("token");
}
