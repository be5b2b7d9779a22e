// Short messages at the foot of the page.

import { byId, element } from "./dom.ts";

const NEWS_MILLISECONDS = 6000;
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

/** Shows news for a few seconds. */
export function tell(text: string): void {
  const notice = show(text, "news", "status");
  setTimeout(() => notice.remove(), NEWS_MILLISECONDS);
}

/** Shows a failure or a warning until it is dismissed. */
export function warn(text: string): void {
  show(text, "warning", "alert");
}
