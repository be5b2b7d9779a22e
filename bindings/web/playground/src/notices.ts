// Short messages at the foot of the page.

import { type Action, byId, element } from "./dom.ts";

const NEWS_MILLISECONDS = 6000;
const OFFER_MILLISECONDS = 30_000;
const MOST_SHOWN = 4;

function show(text: string, className: string, role: string): HTMLElement {
  const list = byId("notices");
  const close = element("button", { className: "icon", ariaLabel: "Dismiss", onclick: () => notice.remove() }, "×");
  const notice = element("div", { className, role }, element("p", {}, text), close);
  [...list.children].find((other) => other.textContent === notice.textContent)?.remove();
  list.append(notice);
  if (list.children.length > MOST_SHOWN) list.firstElementChild?.remove();
  return notice;
}

/** Shows news for a few seconds, or for longer if it offers an action. */
export function tell(text: string, action?: Action): void {
  const notice = show(text, "news", "status");
  if (action) {
    const button = element("button", { onclick: () => (notice.remove(), action.run()) }, action.label);
    notice.lastElementChild?.before(button);
  }
  setTimeout(() => notice.remove(), action ? OFFER_MILLISECONDS : NEWS_MILLISECONDS);
}

/** Shows a failure or a warning until it is dismissed. */
export function warn(text: string): void {
  show(text, "warning", "alert");
}
