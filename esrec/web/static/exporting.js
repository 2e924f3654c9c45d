// Cites one article, and exports a list.

import { fetchFor } from "./actions.js";
import { toast } from "./column.js";
import { ask, byId, copy, download } from "./dom.js";
import { counted } from "./messages.js";
import { state } from "./state.js";

export const SUFFIXES = { bibtex: "bib", ris: "ris", csv: "csv" };
const MOST_EXPORTED = 100;
const MOST_CITED_AUTHORS = 10;

export async function cite({ id, article }) {
  const citation = citationOf(article);
  const format = await chooseFormat("Cite this article", citation);
  if (format === "copy") toast((await copy(citation)) ? "Copied." : "Your browser does not allow that: select the text instead.");
  else if (format) save("article", format, () => [id]);
}

async function exportList() {
  const { list, result } = state.shown;
  const format = await chooseFormat(`Export the first ${counted(Math.min(result.candidates, MOST_EXPORTED), "article")}`, "");
  if (format) save("articles", format, () => list.firstIds(MOST_EXPORTED));
}

function chooseFormat(title, citation) {
  byId("export-title").textContent = title;
  byId("citation").textContent = citation;
  byId("citation").hidden = byId("copy-citation").hidden = !citation;
  return ask(byId("export-dialog"));
}

function save(name, format, ids) {
  fetchFor(async (api) => download(`${name}.${SUFFIXES[format]}`, await api.exportArticles(await ids(), format)), "Downloaded.");
}

function citationOf({ authors = [], year, title, venue, volume, issue, pages, doi, url }) {
  const names = authors.slice(0, MOST_CITED_AUTHORS).join("; ") + (authors.length > MOST_CITED_AUTHORS ? " et al." : "");
  const place = [venue, volume && volume + (issue ? `(${issue})` : ""), pages].filter(Boolean).join(", ");
  const sentences = [`${names} (${year ?? "n.d."})`.trim(), title, place].filter(Boolean).map((text) => text.replace(/[^.?!]$/, "$&."));
  return [...sentences, doi ? `https://doi.org/${doi}` : url].filter(Boolean).join(" ");
}

byId("export-list").addEventListener("click", exportList);
