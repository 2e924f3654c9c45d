// The main column: its heading, the cards, and the loading, empty and error states.

import { byId } from "./dom.js";

const TOAST_MS = 4000;
const list = byId("articles");
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");
let toastTimer;

export function showHeading(heading, summary = "") {
  byId("heading").textContent = heading;
  byId("summary").textContent = summary;
}

export function showBusy(busy) {
  byId("main").setAttribute("aria-busy", busy);
}

/** Cards that stay slide to their new places, and keep the focus and what was unfolded. */
export function showCards(cards) {
  const before = new Map([...list.children].map((card) => [card.dataset.id, { card, top: card.offsetTop }]));
  const focused = list.contains(document.activeElement) ? document.activeElement : null;
  const focusedCard = focused?.closest(".card");
  const focusedPlace = [...list.children].indexOf(focusedCard);

  byId("notice").hidden = true;
  list.replaceChildren(...cards);
  for (const card of cards) {
    if (before.get(card.dataset.id)?.card.querySelector("[open]")) card.querySelector("details").open = true;
  }
  if (before.size && !prefersStillness.matches) cards.forEach((card) => slide(card, before.get(card.dataset.id)?.top));
  if (focused) {
    const heir = cards.find((card) => card.dataset.id === focusedCard.dataset.id) ?? cards[focusedPlace];
    const control = heir?.querySelector(`[data-control="${focused.dataset.control}"]`);
    (control ?? byId("heading")).focus({ preventScroll: true });
  }
}

export function showPager(page, hasNext) {
  byId("pages").hidden = page === 1 && !hasNext;
  byId("previous").disabled = page === 1;
  byId("next").disabled = !hasNext;
  byId("page-number").textContent = `Page ${page}`;
}

export function clearList() {
  showCards([]);
  showPager(1, false);
}

export function showNotice(title, text, canRetry = false) {
  clearList();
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
