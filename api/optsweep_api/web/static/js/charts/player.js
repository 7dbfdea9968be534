// Play a run: step the paths chart's `step` parameter through the frames that it holds.

import { el } from "../dom.js";
import { draw } from "./chart.js";

const FRAMES_A_SECOND = 30;

export async function player(definition, signal) {
  const { steps } = definition.usermeta;
  const slider = el("div.slider", { oninput: () => stop() });
  const { element, view } = await draw(definition, signal, { bind: slider });
  const button = el("button.primary", { onclick: () => (frame ? stop() : play()) }, "Play");
  let frame = null;

  function play() {
    const first = Math.max(
      steps.findIndex((step) => step > view.signal("step")),
      0,
    );
    const began = performance.now();
    const advance = () => {
      // Going by the clock skips frames on a slow machine, and keeps the pace.
      const due = first + Math.floor(((performance.now() - began) * FRAMES_A_SECOND) / 1000);
      view.signal("step", steps[due] ?? steps.at(-1)).run();
      if (due >= steps.length - 1 || signal.aborted) stop();
      else frame = requestAnimationFrame(advance);
    };
    button.textContent = "Pause";
    advance();
  }

  function stop() {
    frame = cancelAnimationFrame(frame);
    button.textContent = "Play";
  }

  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) play();
  const content = [el("div.player", button, slider), element];
  return { content, step: () => `${view.signal("step")}` };
}
