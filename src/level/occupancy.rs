//! Which parts of the grid list any surface, so that a search can pass over empty space in large steps.
//!
//! The occupancy is a quadtree that wraps round as the grid does. A *block* of level 0 is one cell, and a block of each
//! higher level is 2 × 2 blocks of the level below. Each block has the groups of the surfaces that its buckets list.

use glam::{IVec2, UVec2};

pub struct Occupancy {
    /// The grid's size, in buckets.
    size: UVec2,
    /// Where each level starts among the blocks. The last level has one block.
    pub starts: Vec<u32>,
    /// The [folded](fold) groups of each block, level by level and row by row.
    pub blocks: Vec<u32>,
}

/// A set of groups in 32 bits. Two groups then share each bit, which can only make a block seem occupied.
#[inline(always)]
pub fn fold(groups: u64) -> u32 {
    groups as u32 | (groups >> u32::BITS) as u32
}

/// The four blocks that make a block of the level above, as offsets. The first is at the top left.
pub const QUARTERS: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];

impl Occupancy {
    pub fn new(size: UVec2) -> Self {
        let (mut starts, mut count) = (Vec::new(), 0);
        for level in 0..=size.max_element().ilog2() {
            starts.push(count);
            count += (size >> level).max(UVec2::ONE).element_product();
        }
        Self { size, starts, blocks: vec![0; count as usize] }
    }

    /// The highest level.
    #[inline(always)]
    pub fn top(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    #[inline(always)]
    fn index(&self, level: u32, block: IVec2) -> usize {
        let last = (self.size - 1) >> level;
        let wrapped = block.as_uvec2() & last;
        (self.starts[level as usize] + wrapped.y * (last.x + 1) + wrapped.x) as usize
    }

    /// Whether a block may list a surface of some folded groups. The level may be above the highest.
    #[inline(always)]
    pub fn has(&self, level: u32, block: IVec2, groups: u32) -> bool {
        self.blocks[self.index(level.min(self.top()), block)] & groups != 0
    }

    /// Notes that a cell lists a surface of some folded groups.
    #[inline(always)]
    pub fn add(&mut self, cell: IVec2, groups: u32) {
        for level in 0..=self.top() {
            let index = self.index(level, cell >> level);
            if self.blocks[index] & groups == groups {
                return;
            }
            self.blocks[index] |= groups;
        }
    }

    /// Replaces the folded groups of a cell's bucket.
    pub fn set(&mut self, cell: IVec2, mut groups: u32) {
        for level in 0..=self.top() {
            let index = self.index(level, cell >> level);
            if std::mem::replace(&mut self.blocks[index], groups) == groups {
                return;
            }
            let corner = cell >> (level + 1) << 1;
            groups = QUARTERS.iter().fold(0, |all, &quarter| all | self.blocks[self.index(level, corner + quarter)]);
        }
    }

    /// The numbers of the buckets that may list a surface of some folded groups, in order.
    pub fn buckets_with(&self, groups: u32) -> impl Iterator<Item = usize> {
        const RUN: usize = 32;
        let runs = self.blocks[..self.size.element_product() as usize].chunks(RUN).enumerate();
        runs.filter(move |(_, run)| run.iter().fold(0, |all, bits| all | bits) & groups != 0).flat_map(
            move |(number, run)| (number * RUN..).zip(run).filter(move |it| it.1 & groups != 0).map(|it| it.0),
        )
    }
}
