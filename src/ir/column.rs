//! The columns that a particle can have. A pool stores only those that vary.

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

/// The names of the columns above, which rules read and write.
pub const ATTRIBUTES: [&str; 16] = [
    "x", "y", "vx", "vy", "age", "lifetime", "size", "scale_x", "scale_y", "rotation", "spin", "r", "g", "b", "alpha",
    "frame",
];
/// What `p` has besides. `attrs` may repeat none of these names.
pub const READ_ONLY: [&str; 3] = ["t", "id", "index"];
pub const READ_ONLY_IN_BEAMS: [&str; 2] = ["u", "strand"];
pub const METHODS: [&str; 3] = ["kill", "teleport", "emit"];

/// A step number, as the bits of a `u32`.
pub const BORN: Column = 16;
/// The low bits of the birth number, as the bits of a `u32`.
pub const ID: Column = 17;
/// How far the last step moved, turned and resized it, for drawing between steps.
pub const MOVED_X: Column = 18;
pub const MOVED_Y: Column = 19;
pub const TURNED: Column = 20;
pub const GREW_X: Column = 21;
pub const GREW_Y: Column = 22;
/// How many times it has teleported.
pub const JUMPS: Column = 23;
/// A beam's strand, or the unbroken piece of a ribbon.
pub const STRAND: Column = 24;
pub const U: Column = 25;
/// While its pool coasts, the number of the step in which it dies, as the bits of a `u32`.
pub const DIES: Column = 26;
/// While its pool coasts, and so has no moves to record: the [tick](TICK_BITS) of its birth, as the bits of a `u32`.
pub const STARTED: Column = MOVED_X;
/// A step is 2 to this power of ticks. Their count wraps round, so it tells only short ages.
pub const TICK_BITS: u32 = 16;

/// The columns from here to [`FIRST_ATTR`] last only for the step of a birth.
pub const FIRST_TRANSIENT: Column = 27;
/// Seconds from the start of the step to the birth.
pub const DELAY: Column = 27;
pub const INDEX: Column = 28;
/// The instance's rotation at the birth.
pub const FACING: Column = 29;
/// The point picked from a mask.
pub const MASK_X: Column = 30;
pub const MASK_Y: Column = 31;
/// Once a newborn is ready to coast: its lifetime if it is [ordinary](crate::simd::ORDINARY), or else infinity.
pub const SPAN: Column = MASK_X;
/// Replace the keys of these names, unless NaN.
pub const DIRECTION: Column = 32;
pub const SPEED: Column = 33;

/// The script's own `attrs` follow.
pub const FIRST_ATTR: Column = 34;
