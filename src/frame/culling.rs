//! What a frame covers, and leaving out the sprites that are outside a view.

use glam::{DVec2, Vec2};

use super::{Frame, GLOW_REACH, Geometry, Sprite};
use crate::level::Rect;

impl Sprite {
    /// Half the width and height of the upright rectangle that it just fits in.
    pub(crate) fn reach(&self) -> Vec2 {
        let turn = Vec2::from_angle(self.rotation).abs();
        let half = Vec2::from(self.size).abs() / 2.0;
        Vec2::new(half.dot(turn), half.x * turn.y + half.y * turn.x)
    }

    /// `centre` and `half` are the view's.
    #[inline]
    fn overlaps(&self, centre: Vec2, half: Vec2) -> bool {
        let outside = (Vec2::from(self.position) - centre).abs() - half;
        let furthest = outside.max_element();
        // Only those near an edge are worth a sine.
        furthest <= 0.0
            || 2.0 * furthest <= Vec2::from(self.size).abs().element_sum() && outside.cmple(self.reach()).all()
    }
}

impl Frame {
    pub(crate) fn extent(&self) -> Rect {
        let of_sprite = |sprite: &Sprite| {
            let [centre, reach] = [Vec2::from(sprite.position), sprite.reach()].map(DVec2::from);
            Rect { min: centre - reach, max: centre + reach }
        };
        let corners = self.vertices().iter().map(|vertex| Rect::at(Vec2::from(vertex.position).into()));
        self.sprites().iter().map(of_sprite).chain(corners).fold(Rect::EMPTY, Rect::union)
    }

    /// It must be being filled, with its sprites written.
    pub(crate) fn cull_sprites(&mut self, view: Rect) {
        let [centre, half] = [view.centre(), (view.max - view.min) / 2.0].map(|pair| pair.as_vec2());
        let glowing_half = half + GLOW_REACH * self.script_pixel;
        self.retain_sprites(|sprite, glows| sprite.overlaps(centre, if glows { glowing_half } else { half }));
    }

    /// Leaves out all sprites but those that it `keeps`, which is told whether each glows. The frame must be being filled,
    /// with its sprites written.
    pub(crate) fn retain_sprites(&mut self, keeps: impl Fn(&Sprite, bool) -> bool) {
        let mut batches = std::mem::take(&mut self.batches);
        let count = self.batch_count;
        let mut inputs = std::mem::take(&mut self.sprite_inputs);
        let sprites = self.sprites_mut();
        let mut kept_sprites = 0;
        let mut kept_batches = 0;
        for number in 0..count {
            let is_shaded = batches[number].shading.is_some();
            let glows = batches[number].glow > 0.0;
            let keeps = |sprite: &Sprite| keeps(sprite, glows);
            if let Geometry::Sprites(range) = &mut batches[number].geometry {
                let first = kept_sprites;
                if is_shaded {
                    let inputs = inputs.at(0..range.end as usize);
                    let kept = range.clone().filter(|&place| keeps(&sprites[place as usize]));
                    (first..).zip(kept).for_each(|(to, from)| inputs[to as usize] = inputs[from as usize]);
                }
                for place in range.clone() {
                    let sprite = sprites[place as usize];
                    sprites[kept_sprites as usize] = sprite;
                    kept_sprites += u32::from(keeps(&sprite));
                }
                *range = first..kept_sprites;
                if first == kept_sprites {
                    continue;
                }
            }
            let (earlier, [batch, ..]) = batches.split_at_mut(number) else { unreachable!("it is a batch") };
            if !earlier[..kept_batches].last_mut().is_some_and(|last| last.absorb(&batch.geometry, &batch.material())) {
                batches.swap(kept_batches, number);
                kept_batches += 1;
            }
        }
        self.batches = batches;
        self.batch_count = kept_batches;
        self.sprite_count = kept_sprites as usize;
        inputs.count = inputs.count.min(self.sprite_count);
        self.sprite_inputs = inputs;
    }
}
