// The panel that covers the stage while the editor loads, or when it can't run.

import { type Action, byId } from "./dom.ts";

export interface Message {
  title: string;
  text: string;
  /** The technical cause. */
  detail?: string;
  action?: Action;
}

const megabytes = (bytes: number) => (bytes / 1e6).toFixed(1);

export function showProgress(loaded: number, total: number): void {
  byId<HTMLProgressElement>("progress").value = loaded / total;
  byId("cover-text").textContent = loaded < total ? `${megabytes(loaded)} of ${megabytes(total)} MB` : "Starting…";
}

export function showMessage({ title, text, detail, action }: Message): void {
  byId("cover").hidden = false;
  byId("cover").role = "alert";
  byId("progress").hidden = true;
  byId("cover-title").textContent = title;
  byId("cover-text").textContent = text;
  Object.assign(byId("cover-detail"), { hidden: !detail, textContent: detail });
  Object.assign(byId("cover-action"), { hidden: !action, textContent: action?.label, onclick: action?.run });
}

export function hideCover(): void {
  byId("cover").hidden = true;
}
