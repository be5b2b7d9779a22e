//! Packs a pool's sprites, which then stay on the device for the renderer.
//!
//! Each place of a span has a sprite. Those of the dead have no size.

use glam::Vec2;

use super::{
    context::{Bound, Gpu, Scratch},
    launch::{Dispatch, Grain, Segment},
    pool::Pool,
    shared::{FILLED, Launch, PackedSpan},
    sort,
    source::{Entry, Recipe, Role, Stage},
};
use crate::{
    ShaderInput, Sprite,
    backend::Queue,
    frame::Packed,
    level::{Level, Rect},
    words::SharedStruct,
};

const SPRITE_WORDS: usize = size_of::<Sprite>() / size_of::<u32>();
const INPUT_WORDS: usize = size_of::<ShaderInput>() / size_of::<u32>();

/// Instances of one emitter that are drawn alike.
#[derive(Default)]
pub struct PackingJob {
    /// The look's segments, and those of its shading if it has any.
    pub look: Queue,
    pub shading: Queue,
    pub spans: Vec<PackedSpan>,
    pub sprites: usize,
    /// Whether the lowest is in front.
    pub is_sorted: bool,
}

impl PackingJob {
    pub fn clear(&mut self) {
        self.look.clear();
        self.shading.clear();
        self.spans.clear();
        self.sprites = 0;
    }
}

impl Pool {
    /// The most words that a particle takes in any one buffer, as it is drawn.
    pub fn drawn_words(is_shaded: bool, is_sorted: bool) -> usize {
        let packed = if is_shaded { INPUT_WORDS } else { SPRITE_WORDS };
        packed.max(if is_sorted { sort::words_for(1) } else { 0 })
    }

    /// Starts counting the area that its sprites fill: from what an `earlier` pool has counted in this frame, or from 0.
    pub fn take_over_fill(&self, gpu: &mut Gpu, earlier: Option<&Self>) {
        let (Some(memory), word) = (&self.memory, FILLED as usize..FILLED as usize + 1) else { return };
        match earlier.and_then(|earlier| earlier.memory.as_ref()) {
            Some(earlier) if std::ptr::eq(earlier, memory) => {}
            Some(earlier) => gpu.copy(&earlier.state, word, &memory.state, FILLED as usize),
            None => gpu.clear(&memory.state, word),
        }
    }

    /// If this fails, `packed` is left with no buffers.
    pub fn pack(&self, gpu: &mut Gpu, job: &PackingJob, level: &Level, packed: &mut Packed) {
        if self.try_to_pack(gpu, job, level, packed).is_none() {
            *packed = Packed::default();
        }
    }

    fn try_to_pack(&self, gpu: &mut Gpu, job: &PackingJob, level: &Level, packed: &mut Packed) -> Option<()> {
        if packed.gpu != gpu.id {
            *packed = Packed { gpu: gpu.id, ..Packed::default() };
        }
        // A copy of a frame keeps its sprites.
        packed.sprites.take_if(|buffer| buffer.is_shared());
        packed.inputs.take_if(|buffer| buffer.is_shared());
        packed.count = job.sprites;
        let is_shaded = !job.shading.is_empty();
        let memory = self.memory.as_ref()?;
        let bound = Bound {
            output: Some(gpu.enlarge(&mut packed.sprites, job.sprites * SPRITE_WORDS)?),
            entries: if is_shaded { Some(gpu.enlarge(&mut packed.inputs, job.sprites * INPUT_WORDS)?) } else { None },
            ..memory.bound()
        };
        let stages = [(Role::Look, &job.look), (Role::Shading, &job.shading)];
        let stages = stages.map(|(role, queue)| Stage { role, queue, meanings: &[] });
        let recipe =
            Recipe { entry: Entry::Pack, stages: &stages[..1 + usize::from(is_shaded)], owner: None, defers: false };
        let segments: &Vec<Segment> =
            &job.look.spans().map(|span| Segment::whole(span, self.rooms[span].now)).collect();
        let details = gpu.upload(|words| job.spans.iter().for_each(|span| span.write(words)));
        let launch = Launch { details, ..memory.launch() };
        self.dispatch(gpu, Dispatch { recipe, segments, launch, bound: &bound, level })?;
        if job.is_sorted {
            let launch = gpu.share(launch, segments, Grain::Particles);
            put_lowest_in_front(gpu, launch, job.sprites, &bound)?;
        }
        Some(())
    }
}

/// `packed` has the sprites and their inputs, as they were bound for packing.
fn put_lowest_in_front(gpu: &mut Gpu, launch: Launch, count: usize, packed: &Bound) -> Option<()> {
    let entries = gpu.scratch(Scratch::Entries, sort::words_for(count))?;
    let launch = Launch { entry_room: count as u32, ..launch };
    let sorting = Bound { output: packed.output.clone(), entries: Some(entries.clone()), ..Bound::default() };
    gpu.forget_entries(&entries);
    gpu.run("list_by_depth", launch, &sorting)?;
    gpu.sort(&entries, count)?;
    for (buffer, words) in [(&packed.output, SPRITE_WORDS), (&packed.entries, INPUT_WORDS)] {
        let Some(buffer) = buffer else { continue };
        let unsorted = gpu.scratch(Scratch::Columns, count * words)?;
        gpu.copy(buffer, 0..count * words, &unsorted, 0);
        let bound = Bound { banks: [Some(unsorted), None, None], output: Some(buffer.clone()), ..sorting.clone() };
        gpu.run_over("permute", count, Launch { value: words as u32, ..launch }, &bound)?;
    }
    Some(())
}

impl Packed {
    /// Waits for what its sprites cover.
    pub fn extent(&self, gpu: &mut Gpu) -> Option<Rect> {
        let state = gpu.scratch(Scratch::Columns, 4)?;
        gpu.clear(&state, 0..4);
        let bound = Bound { state: Some(state.clone()), output: Some(self.sprites.clone()?), ..Bound::default() };
        gpu.run_over("measure_sprites", self.count, Launch { count: self.count as u32, ..Launch::default() }, &bound)?;
        let readback = gpu.read(&state, 0..4);
        let &[left, top, right, bottom] = gpu.wait(&readback)? else { return None };
        // This undoes the kernel's `ordered_bits`.
        let number = |bits: u32| f32::from_bits(if bits >> 31 == 1 { bits ^ 1 << 31 } else { !bits });
        let corner = |x: u32, y: u32| Vec2::new(number(x), number(y)).as_dvec2();
        (right != 0).then(|| Rect { min: -corner(left, top), max: corner(right, bottom) })
    }
}
