// Downloads. A link could not carry the token, so the file is fetched and then handed over.

import { changed } from "./address.js";
import { request } from "./api.js";
import { el, fill } from "./dom.js";
import { dropdown, notice } from "./widgets.js";

const FILES = { png: "PNG", svg: "SVG", pdf: "PDF", csv: "CSV", latex: "LaTeX" };

/** The downloads of a view of a sweep, a cell or a run. `query()` is read at the click. */
export const filesOf = (path, { kind, drawn = true }, query) =>
  Object.entries(FILES)
    .slice(drawn ? 0 : 3)
    .map(([format, label]) => {
      const isTable = ["csv", "latex"].includes(format);
      const ids = path.split("/").filter((_, k) => k % 2);
      return {
        label,
        path: `${path}/${isTable ? "tables" : "charts"}/${kind}`,
        name: `optsweep-${ids.join("-")}-${kind}.${format.replace("latex", "tex")}`,
        query: () => changed(query(), { format, ...(isTable && { columns: null }) }),
      };
    });

/** A menu with a row for each [title, files]. A file is {label, path, query(), name?}. */
export function downloads(rows) {
  const status = el("div");
  const button = (title, file) => {
    const onclick = async ({ target }) => {
      target.ariaBusy = true;
      fill(status, notice("info", "Preparing the file…"));
      const failure = await save(file).catch((error) => notice("error", error.message));
      fill(status, failure);
      target.ariaBusy = false;
    };
    return el("button", { onclick, "aria-label": `${title} as ${file.label}` }, file.label);
  };
  const row = ([title, files]) =>
    el(
      "div.files",
      el("span", title),
      files.map((file) => button(title, file)),
    );
  return dropdown("Download", rows.filter(Boolean).map(row), status);
}

async function save({ path, query, name }) {
  const response = await request(path, { query: query() });
  const given = response.headers.get("Content-Disposition")?.match(/filename="(.+)"/)[1];
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: given ?? name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
