// Small parts that several pages share.

import { el } from "./dom.js";

export const notice = (kind, ...content) =>
  el(`div.notice.${kind}`, { role: kind === "error" ? "alert" : "status" }, content);

export const badge = (state) => el(`span.badge.${state}`, state);

export const field = (label, ...controls) => el("label.field", el("span", label), controls);

/** A select of [value, label] pairs. */
export const select = (attributes, options) =>
  el(
    "select",
    attributes,
    options.map(([value, label]) => el("option", { value }, label)),
  );

/** A button that opens a panel, which closes on Escape or a click elsewhere. */
export function dropdown(label, ...content) {
  const panel = el("div.panel", { popover: true }, content);
  const button = el("button.opener", { type: "button" }, label);
  button.popoverTargetElement = panel;
  panel.onbeforetoggle = () => {
    const { left, bottom } = button.getBoundingClientRect();
    panel.style.setProperty("--left", `${left + scrollX}px`);
    panel.style.top = `${bottom + scrollY + 4}px`;
  };
  return el("div.dropdown", button, panel);
}

/** A page's title, under the [text, address] links that lead to it. */
export function heading(trail, title) {
  document.title = `${title} · optsweep`;
  const links = trail.map(([text, href]) => el("a", { href }, text));
  return el(
    "div.heading",
    links.length > 0 && el("nav.trail", { "aria-label": "Breadcrumb" }, links),
    el("h1", title),
  );
}

/** Figures side by side, from [name, value, remark] triples. */
export const facts = (...triples) =>
  el(
    "dl.facts",
    triples
      .filter(Boolean)
      .map(([name, value, remark]) =>
        el("div", el("dt", name), el("dd", value), remark ? el("dd.remark", remark) : null),
      ),
  );

/** Links of which one is current. They are updated in place, so that no click on one is lost. */
export function tabs(label, texts) {
  const links = texts.map((text) => el("a", text));
  const update = (addresses, current) =>
    links.forEach((link, k) => {
      link.href = addresses[k];
      link.ariaCurrent = k === current ? "page" : null;
    });
  return [el("nav.tabs", { "aria-label": label }, links), update];
}
