// Keeping the page up to date.

import { ApiError } from "./api.js";
import { el, refill } from "./dom.js";
import { isOutage, report } from "./outage.js";
import { notice } from "./widgets.js";

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** A poll that has no answer after this many milliseconds has failed. */
const PATIENCE = 6000;

export const patiently = (signal) => AbortSignal.any([signal, AbortSignal.timeout(PATIENCE)]);

/**
 * Repeat some work until the signal aborts, with a banner while it fails. Slow work is repeated less
 * often and a hidden tab does none, so that watching takes little from the workers.
 * @param {string | symbol} name
 */
export async function every(ms, signal, work, name = Symbol()) {
  let took = 0;
  while (true) {
    await pause(Math.max(ms, 3 * took));
    if (signal.aborted) break;
    if (document.hidden) continue;
    const began = performance.now();
    try {
      await work(patiently(signal));
      took = performance.now() - began;
      report(name);
    } catch (error) {
      took = 0;
      if (error instanceof ApiError) report(name, error);
      else if (!signal.aborted) throw error;
    }
  }
  if (typeof name === "symbol") report(name);
}

/** Make a request again and again while there is an outage. */
export async function untilAnswered(signal, request) {
  const name = Symbol();
  try {
    for (;;) {
      signal.throwIfAborted();
      try {
        return await request();
      } catch (error) {
        if (!isOutage(error)) throw error;
        report(name, error);
        await pause(1500);
      }
    }
  } finally {
    report(name);
  }
}

/** A part of a page that is loaded apart. It shows the old content until the new is ready. */
export class Region {
  element = el("div.region");
  #loading = null;
  #shown = null;
  #version = null;

  /** `render` is given a signal that aborts when its content is no longer wanted. */
  constructor(signal, render) {
    this.signal = signal;
    this.render = render;
    // A request that was made during an outage may never be answered.
    addEventListener("back", () => setTimeout(() => this.#loading && this.#load(), 1000), {
      signal,
    });
  }

  /** Load again because the user asked for something else. */
  async refresh() {
    this.element.ariaBusy = true;
    await this.#load();
  }

  /** Load again, quietly, whenever `version()` has changed since the last time. */
  follow(version) {
    this.#version = version();
    every(500, this.signal, async () => {
      if (this.#loading || this.#version === version()) return;
      this.#version = version();
      await this.#load();
    });
    return this;
  }

  async #load() {
    this.#loading?.abort();
    const attempt = new AbortController();
    this.#loading = attempt;
    const signal = AbortSignal.any([this.signal, attempt.signal]);
    const content = await untilAnswered(signal, () => this.render(signal)).catch((error) => {
      if (signal.aborted) return null;
      if (!(error instanceof ApiError)) reportError(error);
      return notice("error", error.message);
    });
    // To replace what the pointer is pressing would swallow the click.
    while (this.element.matches(":active") && !signal.aborted) await pause(50);
    if (signal.aborted) return;
    const scrolled = this.element.querySelector(".scroller")?.scrollLeft;
    refill(this.element, content);
    this.element.querySelector(".scroller")?.scrollTo({ left: scrolled });
    this.element.ariaBusy = false;
    this.#shown?.abort();
    this.#shown = attempt;
    this.#loading = null;
  }
}
