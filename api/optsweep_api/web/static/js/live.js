// Keeping the page up to date.

import { ApiError } from "./api.js";
import { el, refill } from "./dom.js";
import { notice } from "./widgets.js";

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Whether an error will pass once the server or its database is back. */
export const isOutage = (error) =>
  error instanceof ApiError && [0, 502, 503].includes(error.status);

/**
 * Repeat some work until the signal aborts. Slow work is repeated less often and a hidden tab
 * does none, so that watching takes little from the workers.
 */
export async function every(ms, signal, work) {
  let took = 0;
  while ((await pause(Math.max(ms, 3 * took)), !signal.aborted)) {
    const began = performance.now();
    try {
      if (!document.hidden) await work();
    } catch (error) {
      if (!signal.aborted && !isOutage(error)) throw error;
    }
    took = performance.now() - began;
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
    const attempt = (this.#loading = new AbortController());
    const signal = AbortSignal.any([this.signal, attempt.signal]);
    const content = await this.render(signal).catch((error) => {
      if (signal.aborted) return null;
      if (isOutage(error)) this.#version = null;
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
    [this.#shown, this.#loading] = [attempt, null];
  }
}
