//! How particles are laid out in the buffer that the `lua` tier runs on: a column of doubles for each *slot*, and in
//! each column a *row* for each particle.

/// Most particles in one batch.
pub const ROWS: usize = 256;
pub const CELL_BYTES: usize = size_of::<f64>();
pub const SLOT_BYTES: usize = ROWS * CELL_BYTES;

pub const ID: usize = 0;
pub const INDEX: usize = 1;
pub const U: usize = 2;
pub const STRAND: usize = 3;
pub const DT: usize = 4;
/// How many draws the rule has made.
pub const DRAWS: usize = 5;
/// `KILLED`, `TELEPORTED` and `EMITTED` are flags, which the methods of `p` set.
pub const KILLED: usize = 6;
pub const TELEPORTED: usize = 7;
pub const EMITTED: usize = 8;
/// `NEIGHBOR_ROW` is filled only for an `update` with neighbours, and the slots of the hit only for `on_collide`.
pub const NEIGHBOR_ROW: usize = 9;
pub const FIRST_HIT: usize = 10;
pub const FIRST_ATTRIBUTE: usize = FIRST_HIT + crate::ir::column::HIT.len();

/// The slots that `host.lua` needs.
pub const NAMED: [(&str, usize); 9] = [
    ("ID", ID),
    ("INDEX", INDEX),
    ("U", U),
    ("STRAND", STRAND),
    ("DRAWS", DRAWS),
    ("KILLED", KILLED),
    ("TELEPORTED", TELEPORTED),
    ("EMITTED", EMITTED),
    ("NEIGHBOR_ROW", NEIGHBOR_ROW),
];
