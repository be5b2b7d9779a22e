//! Moves particles between a store and a pool. That is for when an emitter changes its place, and for tools.

use super::{
    context::Gpu,
    launch::Segment,
    pool::Pool,
    shared::{BLOCK, BLOCK_WORDS, DEPARTING, LENGTH, MASK_WORDS, NEXT_ID, SERIAL, SPAN_WORDS},
};
use crate::{
    ir::column,
    store::{SpanId, Store},
};

/// What a pool keeps for a span besides its particles.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub span: SpanId,
    pub serial: u32,
    pub next_id: u32,
}

/// Where a place's bit is among the words of a span's blocks.
fn mask_of(index: usize) -> (usize, u32) {
    let word = index / u32::BITS as usize;
    let per_block = MASK_WORDS as usize;
    (word / per_block * BLOCK_WORDS as usize + word % per_block, 1 << (index as u32 % u32::BITS))
}

impl Pool {
    /// Copies some of a store's spans to a pool that has none.
    pub fn upload(&mut self, gpu: &mut Gpu, store: &Store, arrivals: &[Arrival]) -> Option<()> {
        for column in column::lasting(self.layout.count()).filter(|&it| !arrivals.is_empty() && it != column::DEPARTING)
        {
            if store.columns.constant(column) != Some(self.layout.usual(column)) {
                self.layout.vary(column);
            }
        }
        for arrival in arrivals {
            self.reserve(gpu, arrival.span, store.span(arrival.span).places().len())?;
        }
        let mut segments = Vec::new();
        for &Arrival { span, serial, next_id } in arrivals {
            let memory = self.memory.as_ref()?;
            let room = &mut self.rooms[span];
            room.arrive();
            segments.push(Segment::whole(span, room.now));
            let places = store.span(span).places();
            for (slot, &column) in memory.slots.iter().enumerate().filter(|slot| *slot.1 < store.columns.count()) {
                let (bank, start) = memory.find(slot);
                let words = places.clone().map(|place| store.columns.word(column, place)).collect();
                gpu.write(bank, start + room.now.first as usize, words);
            }
            let mut masks = vec![0; places.len().div_ceil(BLOCK as usize) * BLOCK_WORDS as usize];
            for (index, place) in places.clone().enumerate().filter(|it| store.is_live(it.1)) {
                let (word, bit) = mask_of(index);
                let is_departing = store.columns.word(column::DEPARTING, place) != 0;
                masks[word + if is_departing { DEPARTING as usize } else { 0 }] |= bit;
            }
            gpu.write(&memory.state, memory.shape.start_of_block((room.now.first / BLOCK) as usize), masks);
            let mut fields = vec![0; SPAN_WORDS as usize];
            for (field, value) in [(SERIAL, serial), (LENGTH, places.len() as u32), (NEXT_ID, next_id)] {
                fields[field as usize] = value;
            }
            gpu.write(&memory.state, memory.shape.start_of_span(span), fields);
        }
        if segments.is_empty() { Some(()) } else { self.count(gpu, &segments) }
    }

    /// Waits for a store with the particles of some spans, the departing among them. `None` if the device fails.
    pub fn download(&self, gpu: &mut Gpu, spans: &[SpanId]) -> Option<Download> {
        let mut store = Store::new((0..self.layout.count()).map(|column| self.layout.usual(column)));
        spans.iter().for_each(|&span| store.add_span(span));
        let used: Vec<SpanId> = spans.iter().copied().filter(|&span| self.reach(span) > 0).collect();
        let extents = || used.iter().map(|&span| self.rooms[span].now);
        let Some((memory, first)) = self.memory.as_ref().zip(extents().map(|it| it.first as usize).min()) else {
            return Some(Download { store, next_ids: Vec::new() });
        };
        let end = extents().map(|extent| (extent.first + extent.reach) as usize).max()?;
        let own_slots =
            memory.slots.iter().enumerate().filter(|slot| column::lasting(self.layout.count()).any(|it| it == *slot.1));
        let mut read = |(slot, &column)| {
            let (bank, start) = memory.find(slot);
            (column, gpu.read(bank, start + first..start + end))
        };
        let columns: Vec<_> = own_slots.map(&mut read).collect();
        let state = gpu.read(&memory.state, 0..memory.shape.start_of_block(end.div_ceil(BLOCK as usize)));
        let state = gpu.wait(&state)?;

        let field = |span: SpanId, name: u32| state[memory.shape.start_of_span(span) + name as usize];
        let length = |span: SpanId| (field(span, LENGTH) as usize).min(self.reach(span));
        used.iter().for_each(|&span| store.grow(span, length(span)));
        for (column, readback) in &columns {
            let words = gpu.wait(readback)?;
            for &span in &used {
                let places = store.span(span).places();
                let own = &words[self.rooms[span].now.first as usize - first..][..places.len()];
                store.columns.words_mut(*column)[places].copy_from_slice(own);
            }
        }
        for &span in &used {
            let masks = &state[memory.shape.start_of_block((self.rooms[span].now.first / BLOCK) as usize)..];
            for (index, place) in store.span(span).places().enumerate() {
                let (word, bit) = mask_of(index);
                if masks[word + DEPARTING as usize] & bit != 0 {
                    store.columns.set(column::DEPARTING, place, 1.0);
                } else if masks[word] & bit == 0 {
                    store.set_live(span, place, false);
                }
            }
        }
        Some(Download { store, next_ids: used.iter().map(|&span| (span, field(span, NEXT_ID))).collect() })
    }
}

pub struct Download {
    pub store: Store,
    /// The low bits, for each span that has had particles.
    pub next_ids: Vec<(SpanId, u32)>,
}
