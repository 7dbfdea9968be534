// How to get a token, for a browser that has none that works.

import { reopen } from "../address.js";
import { el, fill } from "../dom.js";
import { signIn } from "../session.js";
import { field, heading, notice } from "../widgets.js";

const refusal = () => notice("error", "The server did not accept that token.");

export function signInPage({ show }, refused) {
  const input = el("input", { type: "password", required: true, autocomplete: "off" });
  const answer = el("div", refused && refusal());
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      if (await signIn(input.value.trim())) reopen();
      else fill(answer, refusal());
    } catch {
      fill(answer, notice("error", "The server cannot be reached."));
    }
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
