/* tslint:disable */
/* eslint-disable */

export interface Diagnostic { path: string; line: number | undefined; message: string }
export interface Fault { diagnostic: Diagnostic; text: string }
export type Failure = string | Fault;



export type CoreEvent =
| { type: 'finish'; instance: bigint }
| { type: 'signal'; instance: bigint; name: string; args: unknown; step: number }
| { type: 'reload' | 'slow'; effect: bigint }
| { type: 'error'; effect: bigint; instance: bigint | undefined; fault: Fault }
| { type: 'unknown' };



/**
 * The camera, tint and moment of the next draw.
 */
export class Camera {
    free(): void;
    [Symbol.dispose](): void;
    constructor();
    /**
     * `numbers` are a matrix of 16, by columns, and then the 4 of a tint.
     */
    set(numbers: Float32Array | number[], is_linear: boolean, blend?: number | null): void;
}

/**
 * A runtime, with its renderer if it has one.
 */
export class Core {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Takes the rows of a map of tiles from the stack, or nil for another kind.
     */
    add_collider(kind: string, numbers: Float32Array | number[], group: string | null | undefined, tag: number): Failure | bigint;
    clear_mask(id: bigint, emitter: string): Failure | undefined;
    clear_texture(id: bigint, emitter: string): Failure | undefined;
    clear_view(): void;
    /**
     * The context must not be lost.
     */
    create_renderer(gl: WebGL2RenderingContext, host: { bindTarget(binding: number): void }, keeps_state: boolean): Failure | undefined;
    /**
     * Forgets the renderer, and frees its objects unless they have gone with their context.
     */
    destroy_renderer(is_lost: boolean): void;
    /**
     * Draws one `instance`, or else the layers from `lowest` to `highest`.
     */
    draw(camera: Camera, instance: bigint | null | undefined, lowest: number, highest: number): void;
    draw_calls(): number;
    effect_stats(effect: bigint): unknown;
    extent(id: bigint): [number, number, number, number] | undefined;
    /**
     * Makes what a camera shows the default bounds. False if it shows no rectangle.
     */
    follow(camera: Camera): boolean;
    /**
     * `undefined` if the instance is gone, or has no such param.
     */
    get(id: bigint, param: string): unknown;
    load(store: Store, path: string): Failure | bigint;
    move_collider(id: bigint, dx: number, dy: number): Failure | undefined;
    move_to(id: bigint, x: number, y: number): void;
    constructor(settings: Settings);
    params(effect: bigint): unknown;
    particles(): number;
    play(effect: bigint, x: number, y: number, rotation: number, scale: number, layer: number, group: number, time: number, seed?: bigint | null): Failure | bigint;
    reload(effect: bigint): Failure | undefined;
    remove_all(): void;
    remove(id: bigint): void;
    remove_collider(id: bigint): void;
    remove_group(group: number): void;
    restore(snapshot: Snapshot): Failure | undefined;
    /**
     * Takes the arguments from the stack.
     */
    send(id: bigint, event: string): boolean;
    set_bounds(id: bigint, left: number, top: number, right: number, bottom: number): void;
    /**
     * Takes the value from the stack. Nil gives the param its default.
     */
    set(id: bigint, param: string): Failure | undefined;
    set_default_bounds(left: number, top: number, right: number, bottom: number): Failure | undefined;
    set_drawn_alone(id: bigint, is_alone: boolean): void;
    set_flip(id: bigint, is_flipped: boolean): void;
    set_group(id: bigint, group: number): void;
    set_group_time_scale(group: number, factor: number): Failure | undefined;
    set_layer_offset(id: bigint, offset: number): void;
    set_mask(id: bigint, emitter: string, mask: Mask): Failure | undefined;
    set_order_by_emitter(is_by_emitter: boolean): void;
    set_paused(id: bigint, is_paused: boolean): void;
    set_paused_out_of_view(id: bigint, margin?: number | null): void;
    set_prewarm_budget(seconds: number): void;
    set_priority(id: bigint, priority: number): void;
    set_quality(quality: number): Failure | undefined;
    set_rotation(id: bigint, radians: number): void;
    set_scale(id: bigint, scale: number): void;
    set_texture(id: bigint, emitter: string, texture: Texture): Failure | undefined;
    set_tile(id: bigint, column: number, row: number, is_solid: boolean): Failure | undefined;
    set_time_scale(id: bigint, factor: number): Failure | undefined;
    /**
     * Infinity is no bound, here and for prewarming.
     */
    set_update_budget(seconds: number): void;
    set_view(left: number, top: number, right: number, bottom: number): Failure | undefined;
    set_visible(id: bigint, is_visible: boolean): void;
    /**
     * Takes the value from the stack.
     */
    share(name: string): Failure | undefined;
    /**
     * `area` is the left, top, right and bottom.
     */
    share_field(name: string, columns: number, rows: number, area: Float32Array | number[], values: Float32Array | number[]): Failure | undefined;
    shift_origin(x: number, y: number): Failure | undefined;
    snapshot(): Snapshot;
    stats(): unknown;
    step(): void;
    stop(id: bigint): void;
    /**
     * What has happened since the last call, or `undefined` if nothing has.
     */
    take_events(): CoreEvent[] | undefined;
    teleport(id: bigint, x: number, y: number): void;
    teleport_collider(id: bigint, dx: number, dy: number): Failure | undefined;
    /**
     * NaN once the instance is gone.
     */
    time(id: bigint): number;
    unload(effect: bigint): void;
    update(dt: number): void;
    warnings(effect: bigint): Diagnostic[];
}

export class Mask {
    free(): void;
    [Symbol.dispose](): void;
    constructor(width: number, height: number, rgba: Uint8Array | number[], has_colors: boolean);
}

export class Settings {
    free(): void;
    [Symbol.dispose](): void;
    image_bytes(): number;
    image_side(): number;
    constructor(seed: bigint, step_rate: number, pixels_per_unit: number, y_up: boolean, machine_code: boolean);
    set_limit(name: string, value: number): Failure | undefined;
}

export class Snapshot {
    private constructor();
    free(): void;
    [Symbol.dispose](): void;
}

export class Store {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Says that a file exists, so that a script can name it in another letter case.
     */
    add_name(path: string): void;
    /**
     * Takes back the answer for a path.
     */
    forget(path: string): void;
    has_wanted(): boolean;
    constructor(prefix: string, stand_in: Uint8Array | number[], is_listed: boolean);
    put_file(path: string, bytes: Uint8Array | number[]): void;
    put_missing(path: string): void;
    put_unreadable(path: string, reason: string): void;
    /**
     * The paths that have been read with no answer since the last call.
     */
    take_wanted(): string[];
}

export class Texture {
    free(): void;
    [Symbol.dispose](): void;
    constructor(width: number, height: number, rgba: Uint8Array | number[]);
}

/**
 * Makes a list of the last `count` values.
 */
export function end_list(count: number): void;

/**
 * Makes a map of the last `count` pairs of a key and a value.
 */
export function end_map(count: number): void;

/**
 * The reason in the message of a script that has read a path with no answer.
 */
export function not_fetched(): string;

/**
 * The red, green, blue and alpha of a colour as a script would write it.
 */
export function parse_color(text: string): Float64Array | undefined;

export function push_boolean(value: boolean): void;

export function push_nil(): void;

export function push_number(value: number): void;

export function push_text(value: string): void;

export function stack_height(): number;

export function start(): void;

/**
 * The lines that have been logged since the last call, or `undefined` if there are none.
 */
export function take_log(): { level: 'info' | 'warn'; message: string }[] | undefined;

export function texture_units(): number;

/**
 * Drops the parts of a value that has turned out to be unusable.
 */
export function truncate_stack(height: number): void;

export function uniform_blocks(): number;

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
