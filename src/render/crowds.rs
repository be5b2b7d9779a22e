//! Large batches of sprites, arranged to suit a software rasteriser. The picture stays the same.
//!
//! It runs its whole vertex pipeline for each instance, so an instance here holds several sprites. It then stores every
//! triangle in the order given, and fills the target tile by tile. Scattered sprites leave a tile's triangles all over
//! that store, and a third of the filling is spent waiting for them, so neighbours are brought together.

use glam::{UVec2, Vec2};
use wgpu::util::DeviceExt;

use super::Draw;
use crate::{Geometry, Sprite};

/// The sprites in an instance of a crowd.
pub const GROUP: usize = 4;
/// The smallest batch that is a crowd. Fewer sprites' triangles stay in the cache in any order.
const FEWEST: usize = 4096;
/// With more sprites than this to a cell, they hold one another in place.
const DEEPEST: usize = 16;
/// The most cells along a side of the grid, which keeps rounding far smaller than a cell.
const LONGEST: f32 = 1024.0;
/// The cells along a side of a block.
const BLOCK: u32 = 4;
/// Roughly the bytes that the rasteriser stores for a sprite's two triangles.
const STORED: usize = 512;

pub struct Crowds {
    /// The triangles of one instance.
    indices: wgpu::Buffer,
    sprites: Vec<Sprite>,
    sorter: Sorter,
    /// The most that [`keep_freed_memory`] has been asked for.
    kept: usize,
}

impl Crowds {
    /// `None` for a GPU, where arranging would only add to the host's work.
    pub fn new(device: &wgpu::Device) -> Option<Self> {
        (device.adapter_info().device_type == wgpu::DeviceType::Cpu).then(|| {
            // As Vulkan splits a strip of four corners, so that rounding is the same as in a small batch.
            let indices: [_; GROUP] = std::array::from_fn(|sprite| [0, 1, 2, 1, 3, 2].map(|at| 4 * sprite as u16 + at));
            let indices = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("moonspark crowd"),
                contents: bytemuck::cast_slice(&indices),
                usage: wgpu::BufferUsages::INDEX,
            });
            Self { indices, sprites: Vec::new(), sorter: Sorter::default(), kept: 0 }
        })
    }

    /// Gives the sprites to upload in place of a frame's, and points `draws` at them.
    pub fn arrange(&mut self, sprites: &[Sprite], draws: &mut [Draw]) -> &[Sprite] {
        if sprites.len() >= FEWEST && sprites.len() * STORED > self.kept {
            self.kept = (sprites.len() * STORED).next_power_of_two();
            keep_freed_memory(self.kept);
        }
        self.sprites.clear();
        for draw in draws {
            let Geometry::Sprites(range) = &mut draw.geometry else { continue };
            let (batch, start) = (&sprites[range.start as usize..range.end as usize], self.sprites.len());
            self.sprites.extend_from_slice(batch);
            draw.crowd = batch.len() >= FEWEST;
            if draw.crowd {
                self.sorter.sort(batch, &mut self.sprites[start..]);
                // Sprites of no size fill the last instance.
                self.sprites.resize(start + batch.len().next_multiple_of(GROUP), Sprite::default());
            }
            *range = start as u32..self.sprites.len() as u32;
        }
        &self.sprites
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, sprites: usize) {
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.draw_indexed(0..6 * GROUP as u32, 0, 0..(sprites / GROUP) as u32);
    }
}

/// The rasteriser frees its triangles after each picture. glibc would hand that memory back to the system, and the
/// next picture would take a page fault for every ten sprites. But it keeps twice the size of the largest block that it
/// has seen freed, among those under 32 MiB (see `M_MMAP_THRESHOLD` in mallopt(3)), so this frees one, untouched.
fn keep_freed_memory(bytes: usize) {
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        let mut block = Vec::<u8>::new();
        _ = block.try_reserve_exact((bytes / 2).min(31 << 20));
        std::hint::black_box(block);
    }
}

/// Sorts sprites by blocks of a [`Grid`], but keeps the order of any two that overlap. All sprites lie in one plane, so
/// those that are apart in the world are apart for every camera.
#[derive(Default)]
struct Sorter {
    /// By cell, the earliest block with which a sprite that touches it can be drawn.
    earliest: Vec<u32>,
    /// By sprite, the block with which it is drawn.
    blocks: Vec<u32>,
    /// By block, where its next sprite goes.
    places: Vec<u32>,
}

impl Sorter {
    /// Reorders `copy`, which starts equal to `batch`.
    fn sort(&mut self, batch: &[Sprite], copy: &mut [Sprite]) {
        let Some(grid) = Grid::over(batch) else { return };
        let across = grid.size.x.div_ceil(BLOCK);
        self.earliest.clear();
        for y in 0..grid.size.y {
            self.earliest.extend((0..grid.size.x).map(|x| y / BLOCK * across + x / BLOCK));
        }
        self.places.clear();
        self.places.resize((across * grid.size.y.div_ceil(BLOCK)) as usize, 0);
        self.blocks.clear();
        self.blocks.extend(batch.iter().map(|sprite| {
            let cells = grid.cells(sprite);
            let block = cells.iter().fold(0, |block, &cell| block.max(self.earliest[cell]));
            cells.iter().for_each(|&cell| self.earliest[cell] = block);
            self.places[block as usize] += 1;
            block
        }));
        // A counting sort, which keeps the order within a block.
        self.places.iter_mut().fold(0, |next, place| next + std::mem::replace(place, next));
        for (sprite, &block) in batch.iter().zip(&self.blocks) {
            let place = &mut self.places[block as usize];
            copy[*place as usize] = *sprite;
            *place += 1;
        }
    }
}

/// Square cells, each wider than any sprite's diagonal. Sprites that overlap have centres in the same cell or in
/// adjoining ones.
struct Grid {
    origin: Vec2,
    cells_per_unit: f32,
    size: UVec2,
}

impl Grid {
    /// `None` where sorting would gain nothing.
    fn over(batch: &[Sprite]) -> Option<Self> {
        let (origin, end, squared) = batch.iter().fold((Vec2::MAX, Vec2::MIN, 0f32), |(low, high, squared), sprite| {
            let centre = Vec2::from(sprite.position);
            (low.min(centre), high.max(centre), squared.max(Vec2::from(sprite.size).length_squared()))
        });
        let extent = end - origin;
        let spacing = (extent.element_product() / batch.len() as f32).sqrt();
        let cells_per_unit = (1.01 * squared.sqrt()).max(spacing).max(extent.max_element() / LONGEST).recip();
        if !cells_per_unit.is_normal() {
            return None;
        }
        let size = (extent * cells_per_unit).as_uvec2() + 2;
        (batch.len() <= DEEPEST * size.element_product() as usize).then_some(Self { origin, cells_per_unit, size })
    }

    /// Two cells by two, from the one with the sprite's centre. Sprites that overlap have one of these in common.
    fn cells(&self, sprite: &Sprite) -> [usize; 4] {
        let at = ((Vec2::from(sprite.position) - self.origin) * self.cells_per_unit).as_uvec2();
        let (first, row) = ((at.y * self.size.x + at.x) as usize, self.size.x as usize);
        [first, first + 1, first + row, first + row + 1]
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    /// Sprites up to `size` wide and high within `reach` of 0, 0, numbered by their regions.
    fn scatter(reach: Vec2, size: f32) -> Vec<Sprite> {
        let mut rng = SmallRng::seed_from_u64(0);
        let mut pair = || Vec2::new(rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0));
        let sprite = |region| {
            let (position, size) = ((pair() * reach).into(), (pair() * size).into());
            Sprite { position, size, region, ..Default::default() }
        };
        (0..FEWEST as u32).map(sprite).collect()
    }

    fn sorted(batch: &[Sprite]) -> Vec<Sprite> {
        let mut copy = batch.to_vec();
        Sorter::default().sort(batch, &mut copy);
        let mut restored = copy.clone();
        restored.sort_by_key(|sprite| sprite.region);
        assert!(restored == batch);
        copy
    }

    fn distance(a: &Sprite, b: &Sprite) -> f32 {
        Vec2::from(a.position).distance(b.position.into())
    }

    #[test]
    fn sprites_that_could_overlap_at_any_rotation_keep_their_order() {
        let radius = |sprite: &Sprite| Vec2::from(sprite.size).length() / 2.0;
        for (reach, size) in [([100.0, 60.0], 4.0), ([500.0, 500.0], 2.0), ([3000.0, 0.0], 3.0), ([0.0, 0.1], 1e-4)] {
            let sprites = sorted(&scatter(reach.into(), size));
            assert!(!sprites.is_sorted_by_key(|sprite| sprite.region));
            for (index, a) in sprites.iter().enumerate() {
                let mut overtaken = sprites[index..].iter().filter(|b| b.region < a.region);
                assert!(overtaken.all(|b| distance(a, b) > radius(a) + radius(b)), "{a:?}");
            }
        }
    }

    #[test]
    fn neighbours_come_together() {
        let path = |sprites: &[Sprite]| sprites.windows(2).map(|pair| distance(&pair[0], &pair[1])).sum::<f32>();
        let batch = scatter(Vec2::splat(200.0), 4.0);
        assert!(path(&sorted(&batch)) < path(&batch) / 5.0);
    }

    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn memory_freed_as_a_rasteriser_frees_it_is_used_again_without_page_faults() {
        let faults = || {
            let status = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
            status.rsplit(") ").next().unwrap().split(' ').nth(7).unwrap().parse::<usize>().unwrap()
        };
        let picture = || drop(std::hint::black_box([(); 384].map(|()| vec![1u8; 64 << 10])));
        keep_freed_memory(32 << 20);
        picture();
        let before = faults();
        picture();
        let taken = faults() - before;
        assert!(taken < 600, "{taken} faults for 6,144 pages");
    }

    #[test]
    fn extreme_numbers_lose_no_sprite() {
        let extremes = [0.0, 1e-44, 1e-30, 1.0, 1e18, 1e30, f32::MAX];
        for x in extremes {
            for y in extremes {
                extremes.into_iter().for_each(|size| drop(sorted(&scatter(Vec2::new(x, y), size))));
            }
        }
    }
}
