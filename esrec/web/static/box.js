// <esrec-related article="ID">: related articles on any site's page, in that page's own styles. If anything fails it
// stays empty, and the console says why. It is a classic script, which can simply learn its own address.

(() => {
  const server = document.currentScript.src;
  const route = (name, query) => `${new URL(`box/${name}`, server)}?${new URLSearchParams(query)}`;
  const ANONYMOUS = { credentials: "omit", referrerPolicy: "origin" };

  function element(tag, className, ...children) {
    const node = Object.assign(document.createElement(tag), { className });
    node.append(...children);
    return node;
  }

  class Related extends HTMLElement {
    static observedAttributes = ["article"];
    #latest;

    async attributeChangedCallback(_name, _before, like) {
      const turn = (this.#latest = {});
      let content = [];
      try {
        await null; // the other attributes are parsed by then
        const response = await fetch(route("related", { like, k: this.getAttribute("count") ?? 5 }), ANONYMOUS);
        const { request, articles, error, field } = await response.json();
        if (!response.ok) throw new Error(field === "k" ? "`count` must be a number from 1 to 20." : error);
        if (articles.length) content = [this.#section(request, articles)];
      } catch (error) {
        const cause = error instanceof TypeError ? "The server is down, or this site is not in `box_origins`." : error.message;
        console.warn(`esrec shows no related articles for "${like}". ${cause}`); // the page is whole without them
      }
      if (turn === this.#latest) this.replaceChildren(...content);
    }

    #section(request, articles) {
      const heading = this.getAttribute("heading") ?? "Related articles";
      const level = /^[1-6]$/.exec(this.getAttribute("level")) ?? 2;
      const list = element("ol", "esrec-list", ...articles.map((article) => this.#item(request, article)));
      const section = element("section", "esrec-related", element(`h${level}`, "esrec-heading", heading), list);
      section.setAttribute("aria-label", heading);
      return section;
    }

    #item(request, { id, title, authors, et_al, year, venue, link }) {
      const href = this.getAttribute("link")?.replace("{id}", () => encodeURIComponent(id)) ?? link;
      const name = element(href ? "a" : "span", "esrec-title", title || id);
      name.dir = "auto";
      if (href) {
        const click = route("click", { request, article: id });
        const report = () => fetch(click, { ...ANONYMOUS, method: "POST", keepalive: true }).catch(() => {});
        name.href = href;
        name.addEventListener("click", report);
        name.addEventListener("auxclick", (event) => event.button === 1 && report());
      }
      const facts = [authors.join("; ") + (et_al ? " et al." : ""), venue, year].filter(Boolean).join(" · ");
      return element("li", "esrec-item", name, element("div", "esrec-facts", element("small", "", facts)));
    }
  }

  if (!customElements.get("esrec-related")) customElements.define("esrec-related", Related);
})();
