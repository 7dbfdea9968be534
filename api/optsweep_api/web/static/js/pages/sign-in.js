// How to get a token, for a browser that has none that works.

import { reopen } from "../address.js";
import { request } from "../api.js";
import { el, fill } from "../dom.js";
import { patiently, untilAnswered } from "../live.js";
import { keepToken } from "../session.js";
import { field, heading, notice } from "../widgets.js";

const refusal = () => notice("error", "The server did not accept that token.");

/** Keep a token only if the server takes it, so that a bad link signs no one out. */
export async function signIn(token, signal) {
  const ask = () => request("cluster", { token, signal: patiently(signal) }).then(() => true);
  const taken = /^[!-~]+$/.test(token) && (await untilAnswered(signal, ask).catch(() => false));
  if (taken) keepToken(token);
  return taken;
}

export function signInPage({ show, signal }, refused) {
  const input = el("input", { type: "password", required: true, autocomplete: "off" });
  const answer = el("div", refused && refusal());
  const onsubmit = async (event) => {
    event.preventDefault();
    fill(answer);
    if (await signIn(input.value.trim(), signal)) reopen();
    else fill(answer, refusal());
  };
  show(
    el(
      "section.card.sign-in",
      heading([], "Sign in"),
      el("p", "Open the link that ", el("code", "optsweep serve"), " printed when it started."),
      el("p", "Or run this on the server's machine, and paste what it prints:"),
      el("pre", "optsweep token"),
      el("form", { onsubmit }, field("Token", input), el("button.primary", "Sign in")),
      answer,
    ),
  );
  input.focus();
}
