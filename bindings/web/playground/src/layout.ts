// Arranges the page: code beside the editor on a wide screen, and one view at a time on a narrow one.

import type { Playground } from "../wasm/moonspark.js";
import { byId } from "./dom.ts";

export type Panels = Parameters<Playground["showPanels"]>[0];

/** The editor's panels in each view of a narrow screen. */
const VIEWS = { gallery: "none", code: "none", controls: "inspector", timeline: "timeline" } as const;
type View = keyof typeof VIEWS;

/** It matches the breakpoint of narrow.css. */
const narrow = matchMedia("(max-width: 1049px), (max-height: 479px)");

export class Layout {
  onChange = () => {};
  #view: View = "gallery";

  constructor() {
    for (const button of byId("views").querySelectorAll("button"))
      button.onclick = () => this.show(button.value as View);
    narrow.addEventListener("change", () => this.onChange());
    for (const part of ["code", "gallery"]) {
      const button = byId(`toggle-${part}`);
      button.onclick = () => (button.ariaPressed = String(!document.body.classList.toggle(`without-${part}`)));
    }
    const divider = byId("divider");
    divider.onpointerdown = (event) => divider.setPointerCapture(event.pointerId);
    divider.onpointermove = ({ pointerId, clientX }) => {
      if (divider.hasPointerCapture(pointerId)) document.body.style.setProperty("--code-width", `${clientX}px`);
    };
    this.show(this.#view);
  }

  get panels(): Panels {
    return narrow.matches ? VIEWS[this.#view] : "all";
  }

  /** Chooses the view of a narrow screen. */
  show(view: View): void {
    document.body.dataset.view = this.#view = view;
    for (const button of byId("views").querySelectorAll("button")) button.ariaPressed = String(button.value === view);
    this.onChange();
  }
}
