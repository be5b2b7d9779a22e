//! The items of a table in the VM, as compiled code reads them.

/// Rows of floats, one after another. Each has `width` of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Array {
    pub words: Vec<u32>,
    pub width: u32,
}
