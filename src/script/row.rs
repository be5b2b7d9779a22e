//! How a particle is laid out in the buffer that the `lua` tier runs on.

use crate::ir::{Column, column::*};

/// A row holds these, then two flags, then the attributes. Each is a word.
pub const HEAD: [Column; 5] = [ID, INDEX, U, STRAND, DELAY];
pub const KILLED: usize = HEAD.len();
pub const TELEPORTED: usize = KILLED + 1;
pub const FIRST_ATTRIBUTE: usize = TELEPORTED + 1;

/// The byte offsets that `host.lua` needs.
pub const OFFSETS: [(&str, usize); 6] =
    [("ID", 0), ("INDEX", 4), ("U", 8), ("STRAND", 12), ("KILLED", 4 * KILLED), ("TELEPORTED", 4 * TELEPORTED)];

/// The name of the chunk that loops over rows.
pub const CHUNK_NAME: &str = "=[rows]";
