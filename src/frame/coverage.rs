//! How much of the screen a sprite or a piece of a strip covers. `gpu/wgsl/pack.wgsl` does the same for sprites on a GPU.

use glam::{DVec2, Vec2};

use super::{Frame, Sprite};
use crate::{
    level::Rect,
    store::{LANES, lanes},
};

/// Where the host gives no view, the screen is taken to be this many of a script's pixels.
const USUAL_SCREEN: Vec2 = Vec2::new(1280.0, 720.0);
/// A renderer may widen a thin sprite, so no side counts as less than this share of the screen's diagonal.
pub const THINNEST: f32 = 1.0 / 1024.0;

/// What any sprite or piece of a strip may cover for free, as a share of the screen. It is about 15 × 15 pixels of the usual
/// screen. The limit on particles bounds how many such shapes there are.
pub const FREE_SHARE: f32 = 1.0 / 4096.0;
/// The indices of one piece of a strip, which is two triangles.
const PIECE: usize = 6;

/// What areas are measured against, in the host's units.
#[derive(Clone, Copy, Default)]
pub struct Screen {
    /// The least corner of the host's view. With no view, each thing counts as if it were in the middle of the screen.
    pub corner: Option<Vec2>,
    pub size: Vec2,
    diagonal: f32,
    /// The share of the screen that a unit of area is.
    share_per_area: f32,
}

impl Screen {
    /// `script_pixel` is the host's units in one of a script's pixels.
    pub fn new(view: Option<Rect>, script_pixel: f32) -> Self {
        let size = view.map_or((USUAL_SCREEN * script_pixel).as_dvec2(), |view| view.max - view.min);
        // The products of sides then stay finite, and above 0.
        let size = size.clamp(DVec2::splat(1e-15), DVec2::splat(1e15)).as_vec2();
        let (corner, share_per_area) = (view.map(|view| view.min.as_vec2()), size.element_product().recip());
        Self { corner, size, diagonal: size.length(), share_per_area }
    }

    /// The share of the screen that an upright rectangle covers.
    #[inline]
    fn share_of_bounds(&self, least: Vec2, greatest: Vec2) -> f32 {
        let clipped = match self.corner {
            Some(corner) => (greatest - corner).min(self.size) - (least - corner).max(Vec2::ZERO),
            None => (greatest - least).min(self.size),
        };
        clipped.max(Vec2::ZERO).element_product() * self.share_per_area
    }

    /// The share of the screen that a sprite would cover if all of it were in view. It may be over 1.
    #[inline(always)]
    fn unclipped_share(&self, sprite: &Sprite) -> f32 {
        let sides = Vec2::from(sprite.size).abs().min(Vec2::splat(self.diagonal));
        sides.max(Vec2::splat(self.diagonal * THINNEST)).element_product() * self.share_per_area
    }

    /// No less than the share of the screen that a sprite covers. A share of up to `slight` is not worked out closely.
    #[inline(always)]
    pub fn share_of_sprite(&self, sprite: &Sprite, slight: f32) -> f32 {
        let share = self.unclipped_share(sprite);
        if share <= slight || self.corner.is_none() {
            return share.min(1.0);
        }
        let [centre, reach] = [Vec2::from(sprite.position), sprite.reach() + self.diagonal * THINNEST];
        share.min(self.share_of_bounds(centre - reach, centre + reach))
    }

    /// The same for a group of sprites, in vector instructions unless the view may clip some of them.
    #[inline(always)]
    pub fn shares_of_sprites(&self, sprites: &[Sprite; LANES], slight: f32) -> [f32; LANES] {
        let mut shares = lanes(|lane| self.unclipped_share(&sprites[lane]).min(1.0));
        if self.corner.is_some() {
            let large = shares.iter_mut().zip(sprites).filter(|(share, _)| **share > slight);
            large.for_each(|(share, sprite)| *share = self.share_of_sprite(sprite, slight));
        }
        shares
    }

    /// The same for a piece of one of a frame's strips, by its number among all pieces.
    #[inline]
    pub fn share_of_piece(&self, frame: &Frame, piece: usize, slight: f32) -> f32 {
        let first = frame.strips.indices[piece * PIECE] as usize;
        let [a, b, c, d] = std::array::from_fn(|corner| Vec2::from(frame.strips.vertices[first + corner].position));
        let of_bounds = self.share_of_bounds(a.min(b).min(c.min(d)), a.max(b).max(c.max(d)));
        if of_bounds <= slight {
            return of_bounds;
        }
        // Of a long triangle, no more is seen than its height times the screen's diagonal.
        let seen = |[a, b, c]: [Vec2; 3]| {
            let twice_area = (b - a).perp_dot(c - a).abs();
            let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)).sqrt();
            twice_area * (self.diagonal / longest).min(0.5)
        };
        ((seen([a, b, c]) + seen([b, c, d])) * self.share_per_area).min(of_bounds)
    }
}

impl Frame {
    /// How many sprites it has so far, and how many pieces of strips.
    #[inline]
    pub(crate) fn shape_counts(&self) -> [usize; 2] {
        [self.sprite_count, self.strips.index_count / PIECE]
    }

    /// Makes a piece of a strip cover nothing, by putting all its triangles' corners at one vertex.
    pub(crate) fn collapse_piece(&mut self, piece: usize) {
        let indices = &mut self.strips.indices[piece * PIECE..][..PIECE];
        indices.fill(indices[0]);
    }
}
