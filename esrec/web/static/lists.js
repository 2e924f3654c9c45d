// Lists, page by page. Each page is fetched once, so it stays as it was whatever the reader does on it.

import { api } from "./api.js";

const PAGE_SIZE = 10;
const LIBRARY_PAGE_SIZE = 50;

/** The server keeps later pages to the order of the first. */
export class RankedList {
  #request;
  #hits = []; // by rank, with gaps where pages have not been fetched
  #result = null;

  /** `topics` are the reader's as they are now, which hits refer to by number. */
  constructor(request, t, topics) {
    this.topics = topics;
    this.#request = request;
    this.size = Math.min(t, PAGE_SIZE);
  }

  /** Known once any page has come. */
  get lastPage() {
    return this.#result ? Math.max(Math.ceil(this.#result.candidates / this.size), 1) : Infinity;
  }

  async page(number, signal) {
    const hits = () => this.#hits.slice((number - 1) * this.size, number * this.size).filter(Boolean);
    if (!hits().length) this.#keep(await api.rank({ ...this.#request, k: this.size, page: number }, signal));
    return { ...this.#result, hits: hits() };
  }

  async firstIds(count) {
    for (let number = 1; number <= Math.min(count / this.size, this.lastPage); number++) await this.page(number);
    return this.#hits.filter(Boolean).slice(0, count).map((hit) => hit.id);
  }

  #keep(result) {
    this.#result ??= result;
    const known = new Set(this.#hits.map((hit) => hit.id));
    for (const hit of result.hits) if (!known.has(hit.id)) this.#hits[hit.rank - 1] ??= { ...hit, request: result.request };
  }
}

/** A page begins where the one before it ended, so that none is skipped when entries are taken out. */
export class LibraryList {
  #asked;
  #pages = new Map();

  constructor({ project, find }) {
    this.#asked = { library: project, query: find, k: LIBRARY_PAGE_SIZE };
  }

  async page(number, signal) {
    const start = this.#pages.get(number - 1)?.next;
    if (!this.#pages.has(number)) this.#pages.set(number, await api.library({ ...this.#asked, page: number, start }, signal));
    const library = this.#pages.get(number);
    const bySize = Math.max(Math.ceil(library.articles / LIBRARY_PAGE_SIZE), 1);
    const lastPage = library.next ? Math.max(bySize, number + 1) : library.entries.length ? number : bySize;
    return { library, lastPage };
  }
}
