//! The triangles of ribbons, beams and trails.

use std::ops::Range;

use super::{Vertex, shading::Inputs};
use crate::{ShaderInput, prefetch::prefetch_item, store::LANES};

/// The indices of one piece of a strip, from the first of its four vertices.
const QUAD: [u32; 6] = [0, 1, 2, 1, 3, 2];
/// The indices of several pieces that follow each other. Most trails have no more pieces, and so need no loop.
const QUADS: [u32; 8 * QUAD.len()] = {
    let (mut indices, mut at) = ([0; _], 0);
    while at < 8 * QUAD.len() {
        indices[at] = QUAD[at % QUAD.len()] + 2 * (at / QUAD.len()) as u32;
        at += 1;
    }
    indices
};
/// The pairs of vertices that a writer may fill past the end of its strips, since it writes a whole group at a time.
const SPARE_PAIRS: usize = LANES;
/// How many indices ahead memory is asked for.
const AHEAD: usize = 512;

/// Strips that follow each other. A frame has one list, and a thread that draws strips ahead has another.
#[derive(Clone, Default)]
pub(crate) struct Strips {
    /// These two are longer than their counts, so that reuse does not clear memory that is about to be overwritten.
    pub(super) vertices: Vec<Vertex>,
    pub(super) indices: Vec<u32>,
    pub(super) vertex_count: usize,
    pub(super) index_count: usize,
    pub inputs: Inputs,
    /// The vertices that belong to joins, in order.
    pub joins: Vec<JoinPair>,
}

/// A pair of vertices at a corner of a strip. It doesn't lie straight across, and so doesn't show these two numbers.
#[derive(Clone, Copy)]
#[cfg_attr(not(any(feature = "opengl", feature = "wgpu30")), expect(dead_code, reason = "only a renderer reads it"))]
pub(crate) struct JoinPair {
    /// Its number among all pairs.
    pub pair: usize,
    pub width: f32,
    pub middle_v: f32,
}

/// A place between two strips.
#[derive(Clone, Copy, Default)]
pub(crate) struct StripMark {
    pub vertices: usize,
    pub indices: usize,
    joins: usize,
}

/// Strips that are to be copied to the room that has been made for them.
pub(crate) struct StripCopy<'a> {
    from: &'a Strips,
    start: StripMark,
    vertices: &'a mut [Vertex],
    indices: &'a mut [u32],
    first_vertex: usize,
}

impl Strips {
    pub fn clear(&mut self) {
        [self.vertex_count, self.index_count, self.inputs.count] = [0; 3];
        self.joins.clear();
    }

    #[inline]
    pub fn end(&self) -> StripMark {
        StripMark { vertices: self.vertex_count, indices: self.index_count, joins: self.joins.len() }
    }

    /// Makes room at the end. False if there would be too many indices to number.
    #[inline(always)]
    fn grow(&mut self, vertices: usize, indices: usize) -> bool {
        if self.index_count + indices > u32::MAX as usize {
            return false;
        }
        self.vertex_count += vertices;
        self.index_count += indices;
        let [vertices, indices] = [self.vertex_count + 2 * SPARE_PAIRS, self.index_count + QUADS.len()];
        if self.indices.len() < indices || self.vertices.len() < vertices {
            self.indices.resize(self.indices.len().max(indices), 0);
            self.vertices.resize(self.vertices.len().max(vertices), Vertex::default());
        }
        true
    }

    /// Adds `strips` that have so many pairs of vertices each, and so many `pairs` in all. Gives those pairs for the caller to
    /// write, and [spare pairs](SPARE_PAIRS) after them. `None` if there is no room.
    #[inline(always)]
    pub fn add(&mut self, pairs: usize, strips: impl ExactSizeIterator<Item = usize>) -> Option<&mut [[Vertex; 2]]> {
        let start = self.end();
        self.grow(2 * pairs, QUAD.len() * (pairs - strips.len())).then_some(())?;
        let (indices, mut at, mut vertex) = (&mut self.indices[..], start.indices, start.vertices as u32);
        for pairs in strips {
            let (end, mut first) = (at + QUAD.len() * (pairs - 1), vertex);
            while at < end {
                let quads: &mut [u32; QUADS.len()] = indices[at..].first_chunk_mut().expect("there is room to spare");
                prefetch_item(std::ptr::from_ref(quads).wrapping_byte_add(AHEAD * size_of::<u32>()));
                quads.iter_mut().zip(QUADS).for_each(|(index, corner)| *index = first + corner);
                (at, first) = (at + QUADS.len(), first + 2 * (QUADS.len() / QUAD.len()) as u32);
            }
            (at, vertex) = (end, vertex + 2 * pairs as u32);
        }
        Some(self.vertices[start.vertices..self.vertex_count + 2 * SPARE_PAIRS].as_chunks_mut().0)
    }

    /// The last `count` vertices that were added, and their inputs if they are `shaded`.
    pub fn last_vertices(&mut self, count: usize, is_shaded: bool) -> (&mut [Vertex], &mut [ShaderInput]) {
        let places = self.vertex_count - count..self.vertex_count;
        (&mut self.vertices[places.clone()], if is_shaded { self.inputs.at(places) } else { &mut [] })
    }

    /// Makes room for some of another list's strips, which have no inputs. Gives where they are to be [copied](Self::copies).
    pub fn reserve(&mut self, from: &Self, Range { start, end }: &Range<StripMark>) -> Option<StripMark> {
        let place = self.end();
        self.grow(end.vertices - start.vertices, end.indices - start.indices).then_some(())?;
        let moved = |join: &JoinPair| JoinPair { pair: join.pair + place.vertices / 2 - start.vertices / 2, ..*join };
        self.joins.extend(from.joins[start.joins..end.joins].iter().map(moved));
        Some(place)
    }

    /// Adds all of another list's strips, and gives their vertices, and their inputs if they are shaded.
    pub fn append(&mut self, from: &Self, is_shaded: bool) -> Option<(&mut [Vertex], &mut [ShaderInput])> {
        let all = StripMark::default()..from.end();
        let place = self.reserve(from, &all)?;
        let (vertices, indices) =
            (&mut self.vertices[place.vertices..self.vertex_count], &mut self.indices[place.indices..self.index_count]);
        StripCopy { from, start: all.start, vertices, indices, first_vertex: place.vertices }.make();
        let (vertices, inputs) = self.last_vertices(from.vertex_count, is_shaded);
        inputs.copy_from_slice(from.inputs.up_to(inputs.len()));
        Some((vertices, inputs))
    }

    /// Takes what has been [reserved](Self::reserve), in order. The copies can be made on any threads.
    pub fn copies<'a>(
        &'a mut self,
        reserved: impl Iterator<Item = (&'a Self, Range<StripMark>, StripMark)>,
    ) -> Vec<StripCopy<'a>> {
        fn take<'a, T>(rest: &mut &'a mut [T], len: usize, first: usize, count: usize) -> &'a mut [T] {
            let gap = first - (len - rest.len());
            &mut rest.split_off_mut(..gap + count).expect("the room has been made")[gap..]
        }
        let (mut vertices, mut indices) = (&mut self.vertices[..], &mut self.indices[..]);
        let lengths = [vertices.len(), indices.len()];
        let copy = |(from, Range { start, end }, to): (_, Range<StripMark>, StripMark)| StripCopy {
            from,
            start,
            vertices: take(&mut vertices, lengths[0], to.vertices, end.vertices - start.vertices),
            indices: take(&mut indices, lengths[1], to.indices, end.indices - start.indices),
            first_vertex: to.vertices,
        };
        reserved.map(copy).collect()
    }
}

impl StripCopy<'_> {
    pub fn make(self) {
        let Self { from, start, vertices, indices, first_vertex } = self;
        vertices.copy_from_slice(&from.vertices[start.vertices..][..vertices.len()]);
        let shift = first_vertex.wrapping_sub(start.vertices) as u32;
        indices.iter_mut().zip(&from.indices[start.indices..]).for_each(|(to, from)| *to = from.wrapping_add(shift));
    }
}
