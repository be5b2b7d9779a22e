//! The `emit` calls that an effect's particles make on a device.
//!
//! Kernels add them to one list, in any order. Before the effect next runs, those that are due are sorted into the CPU's
//! order, and the rest go to the other list, which is then the one that is added to.

use super::{
    context::{Bound, Claim, Gpu},
    device::Buffer,
    shared::{COLUMN_BITS, Launch, Mailbox, Request, VALUE_WORDS},
    sort,
};
use crate::{
    effect::{Emit, EmitValue, Origin, Path},
    ir::column,
    words::SharedStruct,
};

/// The buffer starts with the length of each list.
const HEAD: usize = 2;

#[derive(Default)]
pub struct Requests {
    lists: Option<Lists>,
    claim: Claim,
}

#[derive(Clone)]
struct Lists {
    buffer: Buffer,
    entries: Buffer,
    /// The one that is being added to.
    current: usize,
    /// The words of each, and of a request in the current one.
    words: usize,
    request_words: usize,
    /// The requests that each holds.
    room: usize,
    earlier_request_words: usize,
}

/// What may be asked for while the queues run.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    pub calls: usize,
    /// In any one call.
    pub values: usize,
}

impl Requests {
    /// Sorts the requests that are due. There are `span_count` mailboxes for each emitter.
    pub fn collect(&mut self, gpu: &mut Gpu, demand: Demand, mailboxes: &[Mailbox], span_count: usize) -> Option<()> {
        if self.lists.is_none() && demand.calls == 0 {
            return Some(());
        }
        let old_room = self.lists.as_ref().map_or(0, |lists| lists.room);
        let lists = self.make_room(gpu, demand)?;
        lists.current ^= 1;
        gpu.clear(&lists.buffer, lists.current..lists.current + 1);
        gpu.forget_entries(&lists.entries);
        let Lists { entries, room, .. } = lists.clone();
        let launch = Launch {
            details: gpu.upload(|words| mailboxes.iter().for_each(|mailbox| mailbox.write(words))),
            span_count: span_count as u32,
            count: old_room as u32,
            ..self.launch(Launch::default())
        };
        gpu.run_over("collect", old_room, launch, &self.bind(Bound::default()))?;
        gpu.sort(&entries, room)
    }

    fn make_room(&mut self, gpu: &mut Gpu, demand: Demand) -> Option<&mut Lists> {
        let old = self.lists.clone();
        let wanted_words = Request::WORDS + demand.values * VALUE_WORDS as usize;
        let request_words = old.as_ref().map_or(wanted_words, |old| old.request_words.max(wanted_words));
        let most = (gpu.abilities.most_words - HEAD) / 2 / request_words;
        let room = demand.calls.next_power_of_two().min(most).max(old.as_ref().map_or(0, |old| old.room));
        let words = room * request_words;
        let earlier_request_words = old.as_ref().map_or(0, |old| old.request_words);
        if let Some(old) = old.clone().filter(|old| old.words == words) {
            return Some(self.lists.insert(Lists { earlier_request_words, ..old }));
        }
        gpu.claim(&mut self.claim, 2 * words + sort::words_for(room))?;
        let buffer = gpu.buffer(HEAD + 2 * words)?;
        let entries = gpu.buffer(sort::words_for(room))?;
        let current = old.as_ref().map_or(0, |old| old.current);
        if let Some(old) = old {
            let start = HEAD + current * old.words;
            gpu.copy(&old.buffer, 0..HEAD, &buffer, 0);
            gpu.copy(&old.buffer, start..start + old.words, &buffer, HEAD + current * words);
        }
        Some(self.lists.insert(Lists { buffer, entries, current, words, request_words, room, earlier_request_words }))
    }

    pub(super) fn launch(&self, launch: Launch) -> Launch {
        self.lists.as_ref().map_or(launch, |lists| Launch {
            list: lists.current as u32,
            request_room: lists.room as u32,
            request_words: lists.request_words as u32,
            earlier_request_words: lists.earlier_request_words as u32,
            entry_room: lists.room as u32,
            ..launch
        })
    }

    pub(super) fn bind(&self, bound: Bound) -> Bound {
        let lists = self.lists.as_ref();
        Bound { output: lists.map(|it| it.buffer.clone()), entries: lists.map(|it| it.entries.clone()), ..bound }
    }

    /// Waits for those that have yet to be met, and calls `visit` with each in order.
    pub fn download(&self, gpu: &mut Gpu, mut visit: impl FnMut(&Request, Emit, &[EmitValue])) -> Option<()> {
        let Some(lists) = &self.lists else { return Some(()) };
        let count = gpu.read(&lists.buffer, lists.current..lists.current + 1);
        let count = (gpu.wait(&count)?[0] as usize).min(lists.room);
        let start = HEAD + lists.current * lists.words;
        let words = gpu.read(&lists.buffer, start..start + count.max(1) * lists.request_words);
        let mut all: Vec<&[u32]> = gpu.wait(&words)?.chunks(lists.request_words).take(count).collect();
        all.sort_by_cached_key(|words| Some(Request::read(words)).map(|it| [it.source, it.particle, it.order]));
        for words in all {
            let request = Request::read(words);
            let value = |&[code, low, high]: &[u32; 3]| EmitValue {
                column: (code % (1 << COLUMN_BITS)) as usize,
                ends: [low, high].map(f32::from_bits),
            };
            let values = words[Request::WORDS..].as_chunks().0.iter().take(request.values as usize);
            visit(&request, request.as_emit(), &values.map(value).collect::<Vec<_>>());
        }
        Some(())
    }
}

impl Request {
    /// It has no values.
    fn as_emit(&self) -> Emit {
        let at_particle = Origin::Particle { position: self.position.into(), u: 0.0, strand: 0.0 };
        Emit {
            emitter: self.emitter as usize,
            count: self.count.into(),
            origin: if self.at_particle { at_particle } else { Origin::Instance },
            values: 0..0,
            path: self.on_path.then_some(Path { travel: self.travel.into(), seconds: self.seconds }),
            particle: 0,
            is_confined: self.is_confined,
        }
    }
}

/// The first word of a value.
pub fn value_code(column: usize) -> u32 {
    column as u32 | column::draw_number(column) << COLUMN_BITS
}

/// The bursts and calls that the CPU has for one instance's step.
#[derive(Default)]
pub struct Calls {
    /// For each, the births before it and where it is among `words`.
    starts: Vec<[u32; 2]>,
    words: Vec<u32>,
    pub births: u64,
}

impl Calls {
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// A burst has no `emit`.
    pub fn add(&mut self, count: u64, emit: Option<&Emit>, values: &[EmitValue]) {
        if count == 0 {
            return;
        }
        self.starts.push([self.births as u32, self.words.len() as u32]);
        self.births = self.births.saturating_add(count);
        let mut request = Request { count: count as u32, values: values.len() as u32, ..Request::default() };
        request.is_confined = emit.is_some_and(|emit| emit.is_confined);
        if let Some(Origin::Particle { position, .. }) = emit.map(|emit| emit.origin) {
            request.at_particle = true;
            request.position = position.into();
        }
        if let Some(Path { travel, seconds }) = emit.and_then(|emit| emit.path) {
            request = Request { on_path: true, travel: travel.into(), seconds, ..request };
        }
        request.write(&mut self.words);
        for &EmitValue { column, ends: [low, high] } in values {
            self.words.extend([value_code(column), low.to_bits(), high.to_bits()]);
        }
    }

    pub(super) fn write(&self, out: &mut Vec<u32>) {
        let first = 2 * self.starts.len() as u32;
        out.extend(self.starts.iter().flat_map(|&[births, place]| [births, first + place]));
        out.extend(&self.words);
    }
}
