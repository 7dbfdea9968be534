// The banner that shows while the server cannot be reached. The event "back" says that it can again.

import { ApiError } from "./api.js";
import { notice } from "./widgets.js";

const banner = document.getElementById("offline");
const troubles = new Map();

/** Whether an error will pass once the server or its database is back. */
export const isOutage = (error) =>
  error instanceof ApiError && [0, 502, 503, 504].includes(error.status);

/** Say how the latest request of some part of the page fared: with an error, or without. */
export function report(part, error) {
  const recovered = !error && troubles.delete(part) && troubles.size === 0;
  if (error) troubles.set(part, error.message.replace(/\.?$/, "."));
  const [message] = troubles.values();
  banner.hidden = !message;
  banner.textContent = message
    ? `${message[0].toUpperCase()}${message.slice(1)} Trying again…`
    : "";
  if (recovered) dispatchEvent(new Event("back"));
}

/** Show why something that the user asked for failed. The notice of an outage goes with it. */
export function failure(error) {
  const shown = notice("error", error.message);
  if (isOutage(error)) {
    report("cluster", error); // That is polled on every page, and so finds when the server is back.
    addEventListener("back", () => shown.remove(), { once: true });
  }
  return shown;
}
