//! Divides a store's columns among instances, and knows which places are alive.

use std::ops::Range;

use super::{
    columns::{Columns, Run},
    lanes::{LANES, Lanes},
    saved::{SavedColumn, SavedStore, gather, scatter},
};

/// A store or span with fewer groups than this keeps its memory however empty it gets.
const LEAST_TO_SHRINK: usize = 4096;

/// Numbers a span of a store. An instance has the same number in all the stores of its effect.
pub type SpanId = usize;

/// One instance's particles: whole groups, in birth order. The dead keep their places until they are compacted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    /// These two are in groups. No other span has any of them.
    first: u32,
    room: u32,
    /// Places in use, by the living and the dead.
    len: u32,
    alive: u32,
    /// How many have their bit set in [`Masks::ended`].
    ended: u32,
}

impl Span {
    #[inline]
    pub fn groups(&self) -> Range<usize> {
        self.first as usize..self.first as usize + (self.len as usize).div_ceil(LANES)
    }

    /// These hold until the store next grows or is compacted.
    #[inline]
    pub fn places(&self) -> Range<usize> {
        let first = self.first as usize * LANES;
        first..first + self.len as usize
    }

    #[inline]
    pub fn alive(&self) -> usize {
        self.alive as usize
    }

    #[inline]
    pub fn ended(&self) -> usize {
        self.ended as usize
    }

    /// Whether the dead are over an eighth of it, and compacting would save a group.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        (self.len - self.alive > self.len / 8) & (self.alive().div_ceil(LANES) < self.groups().len())
    }
}

/// A bit for each place, a word for each group.
#[derive(Default)]
pub struct Masks {
    /// A span has as many of these set as it has alive, and none beyond its places.
    pub live: Vec<u16>,
    /// Those whose lives have ended in this step. They mean nothing in a span that counts none.
    pub ended: Vec<u16>,
}

/// The particles of one emitter, for all its instances.
#[derive(Default)]
pub struct Store {
    pub columns: Columns,
    masks: Masks,
    spans: Vec<Span>,
    /// In all spans.
    alive: usize,
    /// Groups from here on belong to no span.
    top: usize,
    /// Spans that have been put out of order since the last repacking.
    moved: usize,
    /// Memory for repacking.
    moves: Vec<Run>,
    spare: Vec<Lanes>,
    spare_masks: Masks,
}

impl Store {
    /// A store in which each column starts as a constant.
    pub fn new(constants: impl IntoIterator<Item = u32>) -> Self {
        Self { columns: Columns::new(constants), ..Self::default() }
    }

    /// Makes sure that the spans up to `id` exist.
    pub fn add_span(&mut self, id: SpanId) {
        self.spans.resize(self.spans.len().max(id + 1), Span::default());
    }

    pub fn span_count(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub fn alive(&self) -> usize {
        self.alive
    }

    #[inline]
    pub fn span(&self, id: SpanId) -> Span {
        self.spans[id]
    }

    /// All the spans, in the order of their ids.
    #[inline]
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    #[inline]
    pub fn masks(&self) -> &Masks {
        &self.masks
    }

    /// For a back end, which may move bits from `live` to `ended`, and must then [count](Self::count_ended) them.
    pub fn open(&mut self) -> (&mut Columns, &mut Masks) {
        (&mut self.columns, &mut self.masks)
    }

    #[inline]
    pub fn count_ended(&mut self, id: SpanId, count: u32) {
        self.alive -= count as usize;
        self.spans[id].alive -= count;
        self.spans[id].ended += count;
    }

    #[inline]
    pub fn forget_ended(&mut self, id: SpanId) {
        self.spans[id].ended = 0;
    }

    #[inline]
    pub fn is_live(&self, place: usize) -> bool {
        self.masks.live[place / LANES] & bit(place) != 0
    }

    #[inline]
    pub fn has_ended(&self, id: SpanId, place: usize) -> bool {
        self.spans[id].ended > 0 && self.masks.ended[place / LANES] & bit(place) != 0
    }

    /// Makes a place of a span live or dead, and not ended.
    pub fn set_live(&mut self, id: SpanId, place: usize, live: bool) {
        assert!(self.spans[id].places().contains(&place));
        if self.has_ended(id, place) {
            self.masks.ended[place / LANES] ^= bit(place);
            self.spans[id].ended -= 1;
        }
        if self.is_live(place) != live {
            self.masks.live[place / LANES] ^= bit(place);
            self.spans[id].alive = if live { self.spans[id].alive + 1 } else { self.spans[id].alive - 1 };
            self.alive = if live { self.alive + 1 } else { self.alive - 1 };
        }
    }

    /// Makes a place dead, as one whose life has ended in this step.
    pub fn end(&mut self, id: SpanId, place: usize) {
        self.set_live(id, place, false);
        let span = &mut self.spans[id];
        if span.ended == 0 {
            self.masks.ended[span.groups()].fill(0);
        }
        self.masks.ended[place / LANES] |= bit(place);
        span.ended += 1;
    }

    /// Makes some places of a span dead.
    pub fn kill(&mut self, id: SpanId, places: Range<usize>) {
        let span = &mut self.spans[id];
        assert!(span.places().start <= places.start && places.end <= span.places().end);
        for (group, bits) in masks_of(places) {
            let killed = (self.masks.live[group] & bits).count_ones();
            self.masks.live[group] &= !bits;
            span.alive -= killed;
            self.alive -= killed as usize;
        }
    }

    /// Removes the `count` oldest.
    pub fn kill_oldest(&mut self, id: SpanId, count: usize) {
        let span = &mut self.spans[id];
        let mut left = count.min(span.alive()) as u32;
        span.alive -= left;
        self.alive -= left as usize;
        for bits in &mut self.masks.live[span.groups()] {
            if left >= bits.count_ones() {
                left -= std::mem::take(bits).count_ones();
            } else {
                (0..left).for_each(|_| *bits &= *bits - 1);
                break;
            }
        }
    }

    /// Adds `count` live places to a span. What their stored columns hold is left over from before.
    #[inline]
    pub fn grow(&mut self, id: SpanId, count: usize) {
        let len = self.spans[id].len as usize + count;
        self.reserve(id, len);
        let span = &mut self.spans[id];
        let first = span.places().end;
        span.len = len as u32;
        span.alive += count as u32;
        self.alive += count;
        let whole = first.div_ceil(LANES)..(first + count) / LANES;
        let mut ends = [first..first + count, 0..0];
        if whole.len() > 2 {
            ends = [first..whole.start * LANES, whole.end * LANES..first + count];
            self.masks.live[whole.clone()].fill(u16::MAX);
            self.masks.ended[whole].fill(0);
        }
        for places in ends {
            for (group, bits) in masks_of(places) {
                let earlier = (bits & bits.wrapping_neg()) - 1;
                self.masks.live[group] = self.masks.live[group] & earlier | bits;
                self.masks.ended[group] &= earlier;
            }
        }
    }

    /// Makes a span `count` live places long.
    #[inline]
    pub fn reset(&mut self, id: SpanId, count: usize) {
        let span = &mut self.spans[id];
        self.alive -= span.alive();
        *span = Span { first: span.first, room: span.room, ..Span::default() };
        self.grow(id, count);
    }

    /// Gives back the memory of a large span that has little in it.
    #[inline]
    pub fn trim(&mut self, id: SpanId) {
        let span = &mut self.spans[id];
        if span.room as usize > LEAST_TO_SHRINK && span.groups().len() < span.room as usize / 16 {
            span.room = span.groups().len() as u32;
            self.repack(None);
        }
    }

    /// Empties a span whose instance is over. Its room is kept for the next, unless the store is large and now unused.
    pub fn release(&mut self, id: SpanId, is_last: bool) {
        self.reset(id, 0);
        self.trim(id);
        if self.top > LEAST_TO_SHRINK && is_last && self.alive == 0 {
            self.spans.fill(Span::default());
            self.repack(None);
        }
    }

    /// Makes sure that a span has room for `places`.
    #[inline]
    pub fn reserve(&mut self, id: SpanId, places: usize) {
        if places > self.spans[id].room as usize * LANES {
            self.enlarge(id, places);
        }
    }

    #[cold]
    fn enlarge(&mut self, id: SpanId, places: usize) {
        let room = (places + places / 4).div_ceil(LANES);
        let span = self.spans[id];
        let is_last = span.room > 0 && (span.first + span.room) as usize == self.top;
        let first = if is_last { span.first as usize } else { self.top };
        self.moved += usize::from(!is_last && span.room > 0);
        // Passes go through the spans in order, which the processor can foresee only if they lie in order.
        if first + room > self.columns.groups() || self.moved > 16 + self.spans.len() / 8 {
            return self.repack(Some(Enlargement { id, room }));
        }
        self.columns.all_stored().for_each(|column| column.copy_within(span.groups(), first));
        self.masks.live.copy_within(span.groups(), first);
        self.masks.ended.copy_within(span.groups(), first);
        self.spans[id] = Span { first: first as u32, room: room as u32, ..span };
        self.top = first + room;
    }

    pub fn save(&self) -> SavedStore {
        let Self { columns, masks, spans, top, .. } = self;
        SavedStore {
            spans: spans.clone(),
            groups: columns.groups(),
            top: *top,
            masks: Masks { live: gather(&masks.live, spans), ended: gather(&masks.ended, spans) },
            columns: (0..columns.count()).map(|column| SavedColumn::of(columns, column, spans)).collect(),
        }
    }

    /// Puts back what was saved from this store, or from a store with the same columns.
    pub fn restore(&mut self, saved: &SavedStore) {
        self.spans.clone_from(&saved.spans);
        (self.top, self.moved) = (saved.top, 0);
        self.alive = self.spans.iter().map(Span::alive).sum();
        if self.columns.groups() < saved.groups {
            self.columns.rearrange(saved.groups, &[], &mut self.spare);
        }
        for (packed, masks) in [(&saved.masks.live, &mut self.masks.live), (&saved.masks.ended, &mut self.masks.ended)]
        {
            masks.resize(self.columns.groups(), 0);
            scatter(packed, masks, &self.spans);
        }
        saved.columns.iter().enumerate().for_each(|(column, it)| it.restore(&mut self.columns, column, &self.spans));
    }

    /// Lays the spans out again, in order and with no gaps.
    fn repack(&mut self, enlargement: Option<Enlargement>) {
        self.moves.clear();
        self.top = 0;
        self.moved = 0;
        for (id, span) in self.spans.iter_mut().enumerate() {
            let room = enlargement.filter(|wanted| wanted.id == id).map_or(span.room as usize, |wanted| wanted.room);
            assert!(self.top + room <= u32::MAX as usize / LANES, "a store has fewer than 2³² places");
            self.moves.push(Run { from: span.first as usize, to: self.top, count: span.groups().len() });
            span.first = self.top as u32;
            span.room = room as u32;
            self.top += room;
        }
        // The slack at the top is where spans that outgrow their room go. A span that is most of the store is repacked instead.
        let largest = self.spans.iter().map(|span| span.room as usize).max().unwrap_or(0);
        let slack = (self.top / 4).min(self.top - largest);
        let fits = (self.top + slack..=4 * self.top).contains(&self.columns.groups());
        let groups = if fits { self.columns.groups() } else { self.top + 2 * slack };
        self.columns.rearrange(groups, &self.moves, &mut self.spare);

        std::mem::swap(&mut self.masks, &mut self.spare_masks);
        for (new, old) in
            [(&mut self.masks.live, &self.spare_masks.live), (&mut self.masks.ended, &self.spare_masks.ended)]
        {
            new.resize(groups, 0);
            for run in &self.moves {
                new[run.to..][..run.count].copy_from_slice(&old[run.from..][..run.count]);
            }
        }
        if !fits {
            // The next repacking then allocates nothing. A store with one span has no need of it.
            let room = if slack > 0 { groups } else { 0 };
            self.spare = Vec::with_capacity(room);
            self.spare_masks = Masks { live: Vec::with_capacity(room), ended: Vec::with_capacity(room) };
        }
    }
}

/// A span that is to have `room` groups.
#[derive(Clone, Copy)]
struct Enlargement {
    id: SpanId,
    room: usize,
}

#[inline]
fn bit(place: usize) -> u16 {
    1 << (place % LANES)
}

/// Each group that has some of `places`, with their bits.
#[inline]
fn masks_of(mut places: Range<usize>) -> impl Iterator<Item = (usize, u16)> {
    std::iter::from_fn(move || {
        let lane = places.start % LANES;
        let count = places.len().min(LANES - lane);
        let group = places.start / LANES;
        places.start += count;
        (count > 0).then(|| (group, (u16::MAX >> (LANES - count)) << lane))
    })
}
