// Shows how the open effect stands: its first problem, its particles, and whether there is anything to undo.

import { byId, setText } from "./dom.ts";

export interface Problem {
  path: string;
  /** From 1. It is null if the whole file is at fault. */
  line: number | null;
  message: string;
}

export interface Status {
  error: Problem | null;
  warnings: Problem[];
  canUndo: boolean;
  canRedo: boolean;
  /** Whether any version of the script has loaded. */
  isLoaded: boolean;
  /** Whether one of the editor's dialogs is open. */
  isAsking: boolean;
  particles: number;
}

/** The status while the editor is not running. */
export const STOPPED: Status = {
  error: null,
  warnings: [],
  canUndo: false,
  canRedo: false,
  isLoaded: false,
  isAsking: false,
  particles: 0,
};

export function showStatus(status: Status, goTo: (problem: Problem) => void): void {
  const { error, warnings, isLoaded, isAsking, particles } = status;
  byId<HTMLButtonElement>("undo").disabled = !status.canUndo;
  byId<HTMLButtonElement>("redo").disabled = !status.canRedo;
  for (const id of ["download-pack", "export-gif", "export-sheet"]) {
    byId<HTMLButtonElement>(id).disabled = !isLoaded || isAsking;
  }
  setText(byId("particles"), isLoaded ? `${particles.toLocaleString("en")} particle${particles === 1 ? "" : "s"}` : "");

  const [button, problem] = [byId("problem"), error ?? warnings[0]];
  button.hidden = !problem;
  if (!problem) return;
  button.className = error ? "error" : "warning";
  button.onclick = () => goTo(problem);
  setText(button, `${problem.path}${problem.line === null ? "" : `:${problem.line}`}: ${problem.message}`);
}
