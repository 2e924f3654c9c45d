// Builds elements. Strings always become text nodes, never markup.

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

/** Resolves to whether the person said yes. */
export function ask(dialog) {
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

const isGiven = (value) => value !== null && value !== undefined && value !== false;
