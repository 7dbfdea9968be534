// A textarea over a copy of its text, which numbers the lines, marks faults and sets the height.

import { el, fill } from "../dom.js";

export function textEditor(initial, onChange) {
  const backdrop = el("div.lines", { "aria-hidden": "true" });
  const area = el("textarea", {
    "aria-label": "Spec",
    spellcheck: "false",
    autocapitalize: "off",
    oninput: () => {
      if (replacing) return;
      mirror();
      onChange();
    },
  });
  const lines = () => area.value.split("\n");
  let faulty = [];
  let replacing = false;

  function mirror() {
    const line = (text, k) => el("div", { class: faulty.includes(k + 1) && "faulty" }, text);
    fill(backdrop);
    for (const row of lines().map(line)) backdrop.append(row);
  }

  area.value = initial;
  mirror();
  return {
    element: el("div.editor", el("div.sheet", backdrop, area)),
    text: () => area.value,

    /** Replace the text in a way that Undo can take back. */
    replace(text) {
      area.focus();
      area.select();
      // As text, the browser would insert it line by line, and lay out the page after each.
      replacing = true;
      document.execCommand("insertHTML", false, el("div", text).innerHTML);
      replacing = false;
      area.oninput();
    },

    mark(numbers) {
      faulty = numbers;
      area.ariaInvalid = numbers.length > 0;
      mirror();
    },

    goTo(number) {
      const end = lines().slice(0, number).join("\n").length;
      area.focus();
      area.setSelectionRange(end, end);
      backdrop.children[number - 1]?.scrollIntoView({ block: "nearest" });
    },
  };
}
