// Something for particles to hit.

import * as check from "./check.ts";
import { accept } from "./errors.ts";
import type { Session } from "./session.ts";
import { pushValue } from "./values.ts";

/** A collider's shape. `points` are x1, y1, x2, y2 and so on. */
export type Shape = (
  | { kind: "rectangle"; x: number; y: number; width: number; height: number }
  | { kind: "circle"; x: number; y: number; radius: number }
  | { kind: "polygon"; points: ArrayLike<number> }
  /** A line that is `oneWay` stops only what comes from its left, which is above for a line to the right. */
  | { kind: "line"; points: ArrayLike<number>; oneWay?: boolean }
  /** In `rows`, `.` and a space are empty, and any other character is solid. */
  | { kind: "tiles"; x: number; y: number; tileWidth: number; rows: readonly string[] }
) & {
  /** A name that scripts can choose colliders by. */
  group?: string;
  /** A number for scripts to tell it by. */
  tag?: number;
};

const KEYS = {
  rectangle: ["x", "y", "width", "height"],
  circle: ["x", "y", "radius"],
  polygon: ["points"],
  line: ["points", "oneWay"],
  tiles: ["x", "y", "tileWidth", "rows"],
};

function numbersOf(shape: Shape): ArrayLike<number> {
  if (shape.kind === "line" || shape.kind === "polygon") {
    const points = check.numbers(shape.points, "a collider's points");
    return points.length % 2 === 0 ? points : check.refuse(points, "a collider's points", "pairs of x and y");
  }
  const [x, y] = [check.number(shape.x, "a collider's x"), check.number(shape.y, "a collider's y")];
  if (shape.kind === "circle") return [x, y, check.number(shape.radius, "a collider's radius")];
  if (shape.kind === "tiles") return [x, y, check.number(shape.tileWidth, "a collider's tileWidth")];
  return [
    x,
    y,
    x + check.number(shape.width, "a collider's width"),
    y + check.number(shape.height, "a collider's height"),
  ];
}

function rowsOf(rows: readonly string[]): string[] {
  if (!Array.isArray(rows)) check.refuse(rows, "a collider's rows", "an array of strings");
  return Array.from(rows, (row) => check.text(row, "each row of tiles"));
}

/** From a runtime's `addCollider`. Once it is removed, its methods do nothing. */
export class Collider {
  readonly #session: Session;
  readonly #id: bigint;

  /** @internal */
  constructor(session: Session, shape: Shape) {
    const kind = check.choice<string>(check.object(shape, "a shape").kind, "a shape's kind", Object.keys(KEYS));
    check.options(shape, `a shape of the kind "${kind}"`, ["kind", ...KEYS[shape.kind], "group", "tag"]);
    const numbers = Float32Array.from(numbersOf(shape));
    const isOneWay = shape.kind === "line" && check.boolean(shape.oneWay ?? false, "a collider's oneWay");
    const group = shape.group === undefined ? undefined : check.text(shape.group, "a collider's group");
    const tag = check.number(shape.tag ?? 0, "a collider's tag");
    const rows = shape.kind === "tiles" ? rowsOf(shape.rows) : undefined;
    const core = session.core;
    pushValue(rows);
    this.#id = accept(core.add_collider(isOneWay ? "oneWayLine" : kind, numbers, group, tag));
    this.#session = session;
  }

  /** It travels, during the next update, to so far from where it was described, and pushes what is in its way. */
  moveTo(dx: number, dy: number): void {
    accept(
      this.#session.liveCore?.move_collider(this.#id, check.number(dx, "moveTo's dx"), check.number(dy, "moveTo's dy")),
    );
  }

  /** Puts it so far from where it was described, with no travel. */
  setPosition(dx: number, dy: number): void {
    check.number(dx, "setPosition's dx");
    check.number(dy, "setPosition's dy");
    accept(this.#session.liveCore?.teleport_collider(this.#id, dx, dy));
  }

  /** Makes a tile solid or empty. Columns and rows count from 0 at the top left. */
  setTile(column: number, row: number, isSolid: boolean): void {
    check.count(column, "setTile's column");
    check.count(row, "setTile's row");
    accept(this.#session.liveCore?.set_tile(this.#id, column, row, check.boolean(isSolid, "setTile's isSolid")));
  }

  remove(): void {
    this.#session.liveCore?.remove_collider(this.#id);
  }
}
