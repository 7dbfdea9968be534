// The token. It is kept in this origin's storage and never in a cookie, which the browser would
// also send on behalf of other pages.

import { reopen } from "./address.js";

const KEY = "optsweep.token";

export const storedToken = () => localStorage.getItem(KEY);

/** Keep a token only if the server takes it, so that a bad link signs no one out. */
export async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) return false;
  const response = await fetch("v1/cluster", { headers: { Authorization: `Bearer ${token}` } });
  if (response.ok) localStorage.setItem(KEY, token);
  return response.ok;
}

export function signOut() {
  localStorage.removeItem(KEY);
  reopen();
}

/** Take the token of a sign-in link out of the address bar and the tab's history. */
export function takeOfferedToken() {
  if (!location.hash.startsWith("#token=")) return null;
  const offered = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", "#/");
  return offered.get("token");
}
