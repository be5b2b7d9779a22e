//! Which groups of particles the interpreter is working on, and the masks that it finds for them.

/// The groups of a batch. Any after the first `count` repeat an earlier group, with no particles selected.
#[derive(Clone, Copy)]
pub struct Groups<const BATCH: usize> {
    pub count: usize,
    pub indices: [usize; BATCH],
    pub blocks: [usize; BATCH],
    pub segments: [u32; BATCH],
    pub selected: [u16; BATCH],
    pub ends: [u16; BATCH],
    pub recorded: [u16; BATCH],
}

impl<const BATCH: usize> Groups<BATCH> {
    pub const NONE: Self = Self {
        count: 0,
        indices: [0; _],
        blocks: [0; _],
        segments: [0; _],
        selected: [0; _],
        ends: [0; _],
        recorded: [0; _],
    };

    #[inline(always)]
    pub fn push(&mut self, index: usize, block: usize, segment: u32, selected: u16) {
        let at = self.count;
        (self.indices[at], self.blocks[at], self.segments[at], self.selected[at]) = (index, block, segment, selected);
        self.count += 1;
    }

    /// A whole batch of one block's groups, from `first` on.
    #[inline(always)]
    pub fn fill(&mut self, first: usize, block: usize, segment: u32, selected: [u16; BATCH]) {
        each_group!(self.indices, |group| first + group);
        (self.count, self.blocks, self.segments, self.selected) = (BATCH, [block; _], [segment; _], selected);
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        (self.count, self.selected, self.ends, self.recorded) = (0, [0; _], [0; _], [0; _]);
    }

    #[inline(always)]
    pub fn pad(&mut self) {
        for at in self.count..BATCH {
            (self.indices[at], self.segments[at]) = (self.indices[0], self.segments[0]);
        }
    }

    #[inline(always)]
    pub fn have_one_segment(&self) -> bool {
        self.segments[0] == self.segments[self.count - 1]
    }

    /// Whether they fill the batch and follow each other in memory, as most groups of a large instance do.
    #[inline(always)]
    pub fn are_adjacent(&self) -> bool {
        self.count == BATCH && self.have_one_segment() && self.indices[BATCH - 1] == self.indices[0] + (BATCH - 1)
    }
}
