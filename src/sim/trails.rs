//! Where each particle has been, for as long as its trail lasts.

use std::collections::VecDeque;

use glam::Vec2;

use super::{
    step::Step,
    strip::{Knot, Strips},
};
use crate::{
    effect::{Between, Trail},
    ir::column,
    simd::Pool,
};

#[derive(Default)]
pub struct Trails {
    /// In birth order.
    all: Vec<Path>,
    /// The memory of trails that have ended.
    spare: Vec<VecDeque<Point>>,
    points: usize,
}

struct Path {
    id: u32,
    /// One for each step, the newest first.
    points: VecDeque<Point>,
    /// Steps since it last had a point added.
    idle: u32,
    /// How its particle was last drawn.
    width: f32,
    color: [f32; 4],
}

#[derive(Clone, Copy)]
struct Point {
    position: Vec2,
    /// The particle's count of teleports. Points that differ in it are not joined.
    jumps: f32,
}

impl Trails {
    pub fn points(&self) -> usize {
        self.points
    }

    /// Adds this step's point to each trail, using at most `room` more than they hold now.
    pub fn record(&mut self, step: &mut Step, trail: &Trail, pool: &Pool, mut room: usize) {
        let length = ((trail.duration / step.world.step).ceil() as usize).saturating_add(2);
        self.all.iter_mut().for_each(|path| path.idle = path.idle.saturating_add(1));
        let (mut next, Self { all, spare, .. }) = (0, &mut *self);
        step.emitter.look.each(
            pool,
            &Between::unmoved(step.end()),
            &step.world.machine,
            step.scratch,
            &mut |at, drawn| {
                let id = pool.get(column::ID, at).to_bits();
                next += all[next..].iter().take_while(|path| (id.wrapping_sub(path.id) as i32) > 0).count();
                let point = Point { position: drawn.position.into(), jumps: pool.get(column::JUMPS, at) };
                if next == all.len() && room >= 2 {
                    let moved = Vec2::new(pool.get(column::MOVED_X, at), pool.get(column::MOVED_Y, at));
                    let mut points = spare.pop().unwrap_or_default();
                    points.push_front(Point { position: point.position - moved, ..point });
                    all.push(Path { id, points, idle: 0, width: 0.0, color: [0.0; 4] });
                    room -= 1;
                }
                let Some(path) = all.get_mut(next).filter(|path| path.id == id) else { return };
                // At the runtime's limit a trail stops growing, but keeps up with its particle.
                if path.points.len() >= length || room == 0 {
                    path.points.pop_back();
                } else {
                    room -= 1;
                }
                path.points.push_front(point);
                (path.idle, path.width, path.color) = (0, drawn.size[0].abs(), drawn.color);
            },
        );
        let most_spare = all.len() + 16;
        all.retain_mut(|path| {
            path.points.truncate(length.saturating_sub(path.idle as usize));
            let lasts = path.points.len() > 1 || path.idle == 0;
            if !lasts && spare.len() < most_spare && path.points.capacity() <= 1024 {
                path.points.clear();
                spare.push(std::mem::take(&mut path.points));
            }
            lasts
        });
        self.points = self.all.iter().map(|path| path.points.len()).sum();
    }

    /// Moves every point, as when the emitter's space changes.
    pub fn transform(&mut self, change: impl Fn(Vec2) -> Vec2) {
        self.all.iter_mut().flat_map(|path| &mut path.points).for_each(|point| point.position = change(point.position));
    }

    pub fn draw(&self, trail: &Trail, at: &Between, strips: &mut Strips) {
        let matrix = glam::Affine2::from_cols_array_2d(&at.matrix);
        let lasts = (trail.duration / at.clock.step) as f32;
        for path in &self.all {
            // Point `n` is `n + newest` steps old. The trail shows the ages from 0 to `lasts`.
            let newest = path.idle as f32 - at.lag;
            let (from, to) = ((-newest).max(0.0), (lasts - newest).min(path.points.len() as f32 - 1.0));
            if from >= to {
                continue;
            }
            let whole = (from.floor() as usize + 1..to.ceil() as usize).map(|n| n as f32);
            let mut jumps = None;
            for n in [from].into_iter().chain(whole).chain([to]) {
                let (near, far) = (path.points[n.floor() as usize], path.points[n.ceil() as usize]);
                let position =
                    if near.jumps == far.jumps { near.position.lerp(far.position, n.fract()) } else { near.position };
                if jumps.replace(near.jumps).is_some_and(|before| before != near.jumps) {
                    strips.end();
                }
                let along = (n + newest) / (to + newest);
                let [r, g, b, a] = path.color;
                strips.add(Knot {
                    position: matrix.transform_point2(position),
                    width: path.width * at.zoom * trail.width.at(along),
                    color: [r, g, b, a * at.fade * trail.alpha.at(along)],
                    frame: 0,
                });
            }
            strips.end();
        }
    }
}
