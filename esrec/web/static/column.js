// The main column: its heading, the cards, and the loading, empty and error states.

import { byId } from "./dom.js";

const TOAST_MS = 4000;
const list = byId("articles");
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");
let toastTimer;

export function showHeading(heading, summary = "") {
  document.title = `${heading} · esrec`;
  byId("heading").textContent = heading;
  if (byId("summary").textContent !== summary) byId("summary").textContent = summary; // it is read out on each change
}

/** Cards that stay slide to their new places, and keep the focus and what was unfolded. */
export function showCards(made) {
  const unchanged = new Map([...list.children].map((card) => [card.dataset.look, card]));
  const cards = made.map((card) => unchanged.get(card.dataset.look) ?? card);
  byId("notice").hidden = true;
  if (cards.length === list.children.length && cards.every((card, place) => card === list.children[place])) return;

  const before = new Map([...list.children].map((card) => [card.dataset.id, { card, top: card.offsetTop }]));
  const focused = list.contains(document.activeElement) ? document.activeElement : null;
  const focusedCard = focused?.closest(".card");
  const focusedPlace = [...list.children].indexOf(focusedCard);

  const isSameOrder = cards.every((card, place) => card.dataset.id === list.children[place]?.dataset.id);
  if (!isSameOrder || cards.length !== before.size) list.replaceChildren(...cards);
  else cards.forEach((card, place) => card === list.children[place] || list.children[place].replaceWith(card));
  for (const card of cards) {
    if (before.get(card.dataset.id)?.card.querySelector("[open]")) card.querySelector("details").open = true;
  }
  if (before.size && !isSameOrder && !prefersStillness.matches) cards.forEach((card) => slide(card, before.get(card.dataset.id)?.top));
  if (focused) {
    const heir = cards.find((card) => card.dataset.id === focusedCard.dataset.id) ?? cards[focusedPlace];
    const control = heir?.querySelector(`[data-control="${focused.dataset.control}"]`);
    (control ?? byId("heading")).focus({ preventScroll: true });
  }
}

export function showPager(page, lastPage) {
  for (const pager of document.querySelectorAll(".pages")) {
    const [previous, number, next] = pager.children;
    pager.hidden = lastPage === 1;
    previous.disabled = page <= 1;
    next.disabled = page >= lastPage;
    number.textContent = `Page ${page} of ${lastPage}`;
  }
}

export function showNotice(title, text, canRetry = false) {
  showCards([]);
  showPager(1, 1);
  byId("notice-title").textContent = title;
  byId("notice-text").textContent = text;
  byId("retry").hidden = !canRetry;
  byId("notice").role = canRetry ? "alert" : "status";
  byId("notice").hidden = false;
}

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}

function slide(card, oldTop) {
  const start = oldTop === undefined ? { opacity: 0 } : { translate: `0 ${oldTop - card.offsetTop}px` };
  card.animate([{ ...start, offset: 0 }], { duration: 260, easing: "ease-out" });
}
