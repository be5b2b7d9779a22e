// Notices that the tab was killed while an effect was starting, so that a reload does not start that effect again.

const KEY = "moonspark-starting";
/** An effect that has left the page alive for this long is taken to be harmless. */
const STARTING_MILLISECONDS = 3000;

let timer: ReturnType<typeof setTimeout> | undefined;

/** A browser that blocks storage throws, and then there is no guard. */
function withStorage<Result>(work: (storage: Storage) => Result): Result | undefined {
  try {
    return work(sessionStorage);
  } catch {
    return undefined;
  }
}

function clear(): void {
  withStorage((storage) => storage.removeItem(KEY));
}

addEventListener("pagehide", clear);

/** Comes before a script is run. */
export function markStarting(): void {
  withStorage((storage) => storage.setItem(KEY, "yes"));
  clearTimeout(timer);
  timer = setTimeout(clear, STARTING_MILLISECONDS);
}

/** Whether the last visit in this tab ended in a hang or a crash, soon after a script was run. */
export function wasKilledWhileStarting(): boolean {
  return withStorage((storage) => storage.getItem(KEY)) === "yes";
}
