/* tslint:disable */
/* eslint-disable */

/** The bytes of files, by their paths. */
export type Files = Map<string, Uint8Array<ArrayBuffer>>;



/** What the module asks of the page. A method must not call back into the module before it returns. */
export interface Page {
    /** A frame has been laid out, so files and the status may have changed. */
    frameEnded(): void;
    /** An export is ready. */
    download(name: string, bytes: Uint8Array<ArrayBuffer>): void;
    /** The module has panicked, and is about to trap. */
    panicked(message: string): void;
}



/**
 * An effect that has been found, with the files that it needs.
 */
export class Found {
    private constructor();
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Its script, and its other files.
     */
    readonly files: Files;
    /**
     * The path of its script.
     */
    script: string;
    /**
     * Each names something that an import could not express.
     */
    warnings: string[];
}

/**
 * The editor of one effect at a time.
 */
export class Playground {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Adds dropped files to the effect. A file that the effect is missing goes where the effect looks for it. Any other is
     * added as on the desktop.
     */
    addFiles(dropped: Files): void;
    /**
     * Opens the dialog that exports a GIF or a sheet.
     */
    askToExport(kind: "gif" | "sheet"): void;
    /**
     * Starts to show the editor on a canvas. With `lists_controls`, [`Self::controls`] gives what each frame has.
     *
     * # Errors
     * If the canvas has no WebGL 2 context that works.
     */
    attach(canvas: HTMLCanvasElement, lists_controls: boolean): Promise<void>;
    /**
     * The last frame's controls as JSON, if they are being listed, with the page's pixels in one unit of their areas.
     */
    controls(): string;
    /**
     * Lets go of the canvas, as when its context is lost. The effect and its history are kept.
     */
    detach(): void;
    /**
     * The files that the effect reads, with their edits.
     */
    inputs(): Files;
    /**
     * A playground with no canvas and no effect.
     */
    constructor(page: Page);
    /**
     * Opens the effect at the path `script`, among a user's files and the gallery's.
     *
     * # Errors
     * If the editor can't be made. A script's own error is in the [status](Self::status).
     */
    open(script: string, files: Files): void;
    /**
     * The bytes of a pack of the effect.
     *
     * # Errors
     * If the effect doesn't load, or its files pass a pack's limits.
     */
    pack(): Uint8Array<ArrayBuffer>;
    /**
     * Makes the change that was last undone.
     */
    redo(): void;
    /**
     * Gives a script the text that has been typed. If the typing `goes_on`, it is undone with the typing before it.
     */
    retype(file: string, text: string, goes_on: boolean): void;
    /**
     * Chooses the panels that are shown with the stage.
     */
    showPanels(panels: "all" | "none" | "inspector" | "timeline"): void;
    /**
     * How the effect stands, as JSON.
     */
    status(): string | undefined;
    /**
     * The files that have been edited or added since the last call.
     */
    takeChangedFiles(): Files;
    /**
     * A small PNG of the effect as it is now, unless it can't be drawn.
     */
    thumbnail(width: number, height: number): Uint8Array<ArrayBuffer> | undefined;
    /**
     * Takes back the last change, whether it was typed or made with a control.
     */
    undo(): void;
}

/**
 * A script's bytes as text with line feeds, in whatever encoding the script was saved.
 */
export function decodeScript(bytes: Uint8Array | number[]): string;

/**
 * The effects that one of some dropped files holds. The others may be its modules and images. A file that is no effect,
 * such as a module or an image, gives none. `flips_y` is for an import, as the command's `--flip-y` is.
 *
 * # Errors
 * If the file is a pack that can't be opened, or another tool's effect that can't be imported.
 */
export function findEffects(name: string, dropped: Files, flips_y: boolean): Found[];

/**
 * Whether a file is another tool's effect, by its name.
 */
export function isImportable(name: string): boolean;

/**
 * The script API's classes and aliases, as JSON.
 *
 * # Errors
 * If they can't be written as JSON.
 */
export function scriptApi(): string;

export function start(): void;

export type InitInput = RequestInfo | URL | Response | BufferSource | WebAssembly.Module;

export interface InitOutput {
    readonly memory: WebAssembly.Memory;
}

export type SyncInitInput = BufferSource | WebAssembly.Module;

/**
 * Instantiates the given `module`, which can either be bytes or
 * a precompiled `WebAssembly.Module`.
 *
 * @param {{ module: SyncInitInput }} module - Passing `SyncInitInput` directly is deprecated.
 *
 * @returns {InitOutput}
 */
export function initSync(module: { module: SyncInitInput } | SyncInitInput): InitOutput;

/**
 * If `module_or_path` is {RequestInfo} or {URL}, makes a request and
 * for everything else, calls `WebAssembly.instantiate` directly.
 *
 * @param {{ module_or_path: InitInput | Promise<InitInput> }} module_or_path - Passing `InitInput` directly is deprecated.
 *
 * @returns {Promise<InitOutput>}
 */
export default function __wbg_init (module_or_path?: { module_or_path: InitInput | Promise<InitInput> } | InitInput | Promise<InitInput>): Promise<InitOutput>;
