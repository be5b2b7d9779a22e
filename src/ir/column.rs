//! The columns that a particle can have. A store keeps only those that vary.

/// Numbers a column.
pub type Column = usize;

pub const X: Column = 0;
pub const Y: Column = 1;
pub const VX: Column = 2;
pub const VY: Column = 3;
/// The age at the end of step [`BORN`]. Later ages are computed from the two, so they never drift.
pub const AGE: Column = 4;
pub const LIFETIME: Column = 5;
pub const SIZE: Column = 6;
pub const SCALE_X: Column = 7;
pub const SCALE_Y: Column = 8;
pub const ROTATION: Column = 9;
pub const SPIN: Column = 10;
pub const R: Column = 11;
pub const G: Column = 12;
pub const B: Column = 13;
pub const ALPHA: Column = 14;
pub const FRAME: Column = 15;
/// Its height above the ground.
pub const Z: Column = 16;

/// The names of the columns above, which rules read and write.
pub const ATTRIBUTES: [&str; 17] = [
    "x", "y", "vx", "vy", "age", "lifetime", "size", "scale_x", "scale_y", "rotation", "spin", "r", "g", "b", "alpha",
    "frame", "z",
];
/// What `p` has besides. `attrs` may repeat none of these names or those above, but may hide `z` and any that is not listed.
pub const READ_ONLY: [&str; 3] = ["t", "id", "index"];
pub const READ_ONLY_IN_BEAMS: [&str; 2] = ["u", "strand"];
pub const METHODS: [&str; 3] = ["kill", "teleport", "emit"];

/// A step number.
pub const BORN: Column = 17;
/// The low bits of the birth number.
pub const ID: Column = 18;
/// How far the last step moved, turned and resized it, for drawing between steps.
pub const MOVED_X: Column = 19;
pub const MOVED_Y: Column = 20;
pub const TURNED: Column = 21;
pub const GREW_X: Column = 22;
pub const GREW_Y: Column = 23;
/// How many times it has teleported.
pub const JUMPS: Column = 24;
/// A beam's strand, or the unbroken piece of a ribbon.
pub const STRAND: Column = 25;
pub const U: Column = 26;
/// Under analytic motion, the number of the step in which it dies.
pub const DIES: Column = 27;
/// The age at which it set off. Under analytic motion, its position, velocity and rotation are those at this age.
pub const START_AGE: Column = 28;
/// Where a beam's point or a colliding particle was as the step began, or NaN if it has not travelled from there.
pub const PREVIOUS_X: Column = 29;
pub const PREVIOUS_Y: Column = 30;
/// With `align`, the last velocity that it had before it was still.
pub const HEADING_X: Column = 31;
pub const HEADING_Y: Column = 32;
/// Far from the origin, the part of its position that rounding has left out.
pub const RESIDUAL_X: Column = 33;
pub const RESIDUAL_Y: Column = 34;
/// 1 if it has died, and is only drawn until what it emitted is born.
pub const DEPARTING: Column = 35;
/// −1 if its instance was flipped at its birth, and otherwise 1.
pub const FACING: Column = 36;
/// The keys of `collide`.
pub const RADIUS: Column = 37;
pub const BOUNCE: Column = 38;
pub const FRICTION: Column = 39;
/// The number of a step soon after the last in which it rested on a collider.
pub const RESTS_UNTIL: Column = 40;
/// Its row in this step's neighbourhood.
pub const NEIGHBOR_ROW: Column = 41;
/// The key of that name.
pub const ADDITIVE: Column = 42;
/// After many turns, the part of its rotation that rounding has left out.
pub const RESIDUAL_ROTATION: Column = 43;
/// 1 while it is held still inside a solid that has closed on it.
pub const SQUEEZED: Column = 44;
/// How far the last step raised it.
pub const MOVED_Z: Column = 45;

/// The columns from here to [`FIRST_ATTR`] are only in a buffer of newborns or of contacts.
pub const FIRST_TRANSIENT: Column = MOVED_Z + 1;
/// The number of its instance's row of uniforms.
pub const ROW: Column = FIRST_TRANSIENT;
/// Seconds from the start of the step to the birth.
pub const DELAY: Column = FIRST_TRANSIENT + 1;
/// Seconds from the birth to when its instance was where it is born.
pub const LEAD: Column = FIRST_TRANSIENT + 2;
pub const INDEX: Column = FIRST_TRANSIENT + 3;
/// The instance's rotation at the birth.
pub const AIM: Column = FIRST_TRANSIENT + 4;
/// The point picked from a mask or a polygon. Those from here to [`SPEED`] stand in for a key, unless they are NaN.
pub const PICKED_X: Column = FIRST_TRANSIENT + 5;
pub const PICKED_Y: Column = FIRST_TRANSIENT + 6;
pub const SPREAD: Column = FIRST_TRANSIENT + 7;
pub const SCALE: Column = FIRST_TRANSIENT + 8;
/// The first of four.
pub const COLOR: Column = FIRST_TRANSIENT + 9;
/// It only names that one of `emit`'s values.
pub const ON_PATH: Column = COLOR + 4;
pub const DIRECTION: Column = ON_PATH + 1;
pub const SPEED: Column = DIRECTION + 1;

/// The fields of `hit`. A buffer of contacts has them in the columns from [`FIRST_HIT`], in place of a newborn's.
pub const HIT: [&str; 6] = ["x", "y", "nx", "ny", "speed", "tag"];
pub const FIRST_HIT: Column = INDEX;

/// The script's own `attrs` follow.
pub const FIRST_ATTR: Column = SPEED + 1;

/// Whether a column holds unsigned 32-bit integers, and not floats.
pub fn is_integer(column: Column) -> bool {
    matches!(column, BORN | ID | DIES | RESTS_UNTIL | ROW)
}

/// Those of the first `count` columns that outlast a birth.
pub fn lasting(count: usize) -> impl Iterator<Item = Column> {
    (0..FIRST_TRANSIENT).chain(FIRST_ATTR..count)
}

/// Which of a newborn's placement draws decides a range that `emit` gave for a column. Draw 0 picks its point of a mask.
pub fn draw_number(column: Column) -> u32 {
    // A colour's four parts share one draw, so that the colour stays on the line between the range's ends.
    1 + if (COLOR..COLOR + 4).contains(&column) { COLOR } else { column } as u32
}
