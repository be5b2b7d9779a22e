//! Where particles are kept: the columns of one emitter, with a span of them for each instance.

mod columns;
mod lanes;
mod spans;
#[cfg(test)]
mod tests;

pub use self::{
    columns::{Columns, Run},
    lanes::{LANES, Lanes, lanes, mask_where, set_bits},
    spans::{SpanId, Store},
};
