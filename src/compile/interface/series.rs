//! How a table of any size is laid out for compiled code.
//!
//! A *series* is all the values that stand in the same place throughout a table: its items, or the `x` of each item.
//! Each value has a row of an [`Array`](crate::ir::Array), and takes only the words of it that some rule reads. The
//! fields of a list's records share the list's rows. Lists within them follow one another in another array.

use super::heap::Key;

/// From each table of a series to the values of another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Field(Key),
    Metatable,
    Length,
    /// A row for each whole-number key, in order. Unless they are [sparse](Kinds::SPARSE), gaps have rows too.
    Items,
    /// A row for each key, in the order of `next`.
    Entries,
    /// From the series of `Items` or `Entries` to the keys of its rows.
    Key,
}

/// One word that is kept of each value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// The value's [`Kind`].
    Kind,
    /// A number, a boolean, the number of a string or a function, a vector's `x`, or a table's address.
    First,
    /// What a float leaves out of a number or an address, or a vector's `y`.
    Second,
    Third,
    /// This part and the later parts describe one table's items or entries, and are in that table's row.
    FirstRow,
    RowCount,
    LowestKey,
    /// The row of item 1, and how many items `ipairs` visits.
    RowOfOne,
    Border,
}

impl Part {
    pub const COUNT: usize = Self::Border as usize + 1;

    pub fn describes_rows(self) -> bool {
        self as usize >= Self::FirstRow as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Nil,
    Bool,
    Number,
    Text,
    Vector,
    Table,
    Function,
    /// Something that can't be laid out.
    Other,
}

impl Kind {
    pub const ALL: [Self; 8] =
        [Self::Nil, Self::Bool, Self::Number, Self::Text, Self::Vector, Self::Table, Self::Function, Self::Other];
}

/// The kinds that a series has ever held. The set only grows, so a rule is compiled again only a few times.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Kinds {
    bits: u16,
    /// How many different functions the series has had.
    pub functions: u8,
}

impl Kinds {
    /// The series has had a whole number that a float doesn't hold.
    pub const LONG: u16 = 1 << Kind::ALL.len();
    /// The series' keys have been too far apart for the gaps to have rows.
    pub const SPARSE: u16 = Self::LONG << 1;
    /// The series has had a number too large for a float to hold its fraction well, such as a time after some hours.
    pub const COARSE: u16 = Self::LONG << 2;

    pub fn has(self, kind: Kind) -> bool {
        self.is(1 << kind as u16)
    }

    pub fn is(self, flag: u16) -> bool {
        self.bits & flag != 0
    }

    pub fn add(&mut self, kind: Kind) {
        self.mark(1 << kind as u16);
    }

    pub fn mark(&mut self, flag: u16) {
        self.bits |= flag;
    }
}

/// Where a part is in each row.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub array: u32,
    pub word: u32,
}
