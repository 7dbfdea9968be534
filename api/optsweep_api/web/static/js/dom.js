// Building elements. Strings only ever become text nodes, so users' text cannot become markup.

/** Make an element from "tag.class.class", optional attributes and handlers, and children. */
export function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...parts);
}

/** Replace an element's children. Lists are flattened, and false and null are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

const isGiven = (value) => value !== false && value !== null && value !== undefined;

/** Fill an element that updates by itself, and keep the focus on what has the same `data-key`. */
export function refill(element, ...children) {
  const focused = document.activeElement;
  const key = element.contains(focused) && focused.getAttribute("data-key");
  fill(element, ...children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}
