//! A copy of a store's particles, with none of its slack.

use std::ops::Range;

use super::{
    columns::Columns,
    lanes::Lanes,
    spans::{Masks, Span},
};

/// The groups of all spans, one after another.
#[derive(Default)]
pub struct SavedStore {
    pub(super) spans: Vec<Span>,
    /// The store's room, in groups, and where the part that belongs to no span starts.
    pub(super) groups: usize,
    pub(super) top: usize,
    pub(super) masks: Masks,
    pub(super) columns: Vec<SavedColumn>,
}

pub(super) enum SavedColumn {
    Constant(u32),
    Stored(Vec<Lanes>),
}

/// The groups that each span uses, if it uses any.
fn used(spans: &[Span]) -> impl Iterator<Item = Range<usize>> + Clone {
    spans.iter().map(Span::groups).filter(|groups| !groups.is_empty())
}

pub(super) fn gather<T: Copy>(from: &[T], spans: &[Span]) -> Vec<T> {
    let mut packed = Vec::with_capacity(used(spans).map(|groups| groups.len()).sum());
    used(spans).for_each(|groups| packed.extend_from_slice(&from[groups]));
    packed
}

pub(super) fn scatter<T: Copy>(mut packed: &[T], to: &mut [T], spans: &[Span]) {
    for groups in used(spans) {
        let own = packed.split_off(..groups.len()).expect("it was gathered from these spans");
        to[groups].copy_from_slice(own);
    }
}

impl SavedColumn {
    pub(super) fn of(columns: &Columns, column: usize, spans: &[Span]) -> Self {
        match columns.stored(column) {
            Some(groups) => Self::Stored(gather(groups, spans)),
            None => Self::Constant(columns.word(column, 0)),
        }
    }

    /// A column that has come to be stored stays so, since a change would have its kernels linked again.
    pub(super) fn restore(&self, columns: &mut Columns, column: usize, spans: &[Span]) {
        match self {
            Self::Stored(packed) if !packed.is_empty() => scatter(packed, columns.make_stored(column), spans),
            Self::Stored(_) => {}
            &Self::Constant(word) if columns.constant(column) == Some(word) => {}
            &Self::Constant(word) => {
                used(spans).for_each(|groups| columns.make_stored(column)[groups].fill(Lanes::splat(word)));
            }
        }
    }
}
