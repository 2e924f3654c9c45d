// Builds elements. Strings always become text nodes, never markup.

const drawn = new WeakMap();

export const byId = (id) => document.getElementById(id);

/** `on` holds listeners and `vars` CSS variables; the rest are attributes. What is null or false is left out. */
export function element(tag, { on = {}, vars = {}, ...attributes } = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (isGiven(value)) node.setAttribute(name, value);
  for (const [name, value] of Object.entries(vars)) node.style.setProperty(`--${name}`, value);
  for (const [name, listener] of Object.entries(on)) node.addEventListener(name, listener);
  node.append(...children.filter(isGiven));
  return node;
}

/** Resolves to the value of the button that closed it, which is empty for a refusal. */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true });
  });
}

/** Replaces the children only if they look different, so that a control that is drawn again keeps the focus. */
export function redraw(parent, ...children) {
  const made = element("div", {}, ...children);
  if (drawn.get(parent) === made.innerHTML) return;
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.control;
  drawn.set(parent, made.innerHTML);
  parent.replaceChildren(...made.childNodes);
  if (focused) parent.querySelector(`[data-control="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Resolves to whether it worked. Browsers allow it only on secure sites. */
export const copy = async (text) => navigator.clipboard?.writeText(text).then(() => true, () => false);

const isGiven = (value) => value !== null && value !== undefined && value !== false;
