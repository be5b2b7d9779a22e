// How the Vite plugin tells a page's runtimes that a file has been saved.

/** The type of an event on the global object. Its `detail` is the URL of the file, or the `Bundle` that has changed. */
export const SAVE_EVENT = "moonspark:save";
