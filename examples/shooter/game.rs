//! The rules of the game, which know nothing of effects.

use std::{collections::HashSet, f32::consts::FRAC_PI_4};

use glam::Vec2;
use winit::{
    event::{KeyEvent, WindowEvent},
    keyboard::{KeyCode, PhysicalKey},
};

const SHIP_SPEED: f32 = 480.0;
const BULLET_SPEED: f32 = 900.0;
const ENEMY_SPEED: f32 = 90.0;
/// How near two things are when they collide.
const REACH: f32 = 28.0;
const SHOT_INTERVAL: f32 = 0.12;
const ENEMY_INTERVAL: f32 = 1.2;
/// Each wall is this far from its centre to its corner, and its centre is at these shares of the field.
pub const WALL: Vec2 = Vec2::new(64.0, 32.0);
const WALLS: [Vec2; 4] = [Vec2::new(0.25, 0.25), Vec2::new(0.75, 0.25), Vec2::new(0.25, 0.75), Vec2::new(0.75, 0.75)];
const GOLDEN_ANGLE: f32 = 2.399_963;

pub enum Happening {
    Explosion(Vec2),
    Impact(Vec2),
    NextAura,
}

pub struct Bullet {
    pub place: Vec2,
    heading: Vec2,
}

#[derive(Default)]
pub struct Game {
    pub field: Vec2,
    pub ship: Vec2,
    /// Eighths of a turn, clockwise from east.
    pub facing: usize,
    pub bullets: Vec<Bullet>,
    pub enemies: Vec<Vec2>,
    /// Enemies shot since one last reached the ship.
    pub score: u32,
    held: HashSet<KeyCode>,
    happenings: Vec<Happening>,
    until_shot: f32,
    until_enemy: f32,
    /// Where the next enemy comes from.
    bearing: f32,
}

pub fn heading(facing: usize) -> Vec2 {
    Vec2::from_angle(facing as f32 * FRAC_PI_4)
}

/// Where something that keeps `distance` from the walls is, once it has been put out of any by the shortest way.
fn outside(walls: [Vec2; 4], place: Vec2, distance: f32) -> Vec2 {
    walls.into_iter().fold(place, |place, wall| {
        let depth = WALL + distance - (place - wall).abs();
        let shortest = if depth.x < depth.y { Vec2::X } else { Vec2::Y };
        place + shortest * (place - wall).signum() * depth.min_element().max(0.0)
    })
}

impl Game {
    pub fn new(field: Vec2) -> Self {
        Self { field, ship: field / 2.0, facing: 6, ..Self::default() }
    }

    /// Their centres.
    pub fn walls(&self) -> [Vec2; 4] {
        WALLS.map(|share| share * self.field)
    }

    pub fn notice(&mut self, event: &WindowEvent) {
        let WindowEvent::KeyboardInput { event: KeyEvent { physical_key: PhysicalKey::Code(key), state, .. }, .. } =
            event
        else {
            return;
        };
        if !state.is_pressed() {
            self.held.remove(key);
        } else if self.held.insert(*key) && *key == KeyCode::Tab {
            self.happenings.push(Happening::NextAura);
        }
    }

    pub fn update(&mut self, dt: f32, field: Vec2) -> Vec<Happening> {
        self.field = field;
        self.fly(dt);
        self.shoot(dt);
        self.swarm(dt);
        std::mem::take(&mut self.happenings)
    }

    fn fly(&mut self, dt: f32) {
        use KeyCode::*;
        let held = |keys: [KeyCode; 2]| f32::from(keys.iter().any(|key| self.held.contains(key)));
        let x = held([ArrowRight, KeyD]) - held([ArrowLeft, KeyA]);
        let y = held([ArrowDown, KeyS]) - held([ArrowUp, KeyW]);
        if (x, y) != (0.0, 0.0) {
            self.facing = (y.atan2(x) / FRAC_PI_4).round().rem_euclid(8.0) as usize;
            self.ship += heading(self.facing) * SHIP_SPEED * dt;
        }
        self.ship = outside(self.walls(), self.ship, REACH).min(self.field - REACH).max(Vec2::splat(REACH));
    }

    fn shoot(&mut self, dt: f32) {
        self.until_shot -= dt;
        if self.until_shot <= 0.0 && self.held.contains(&KeyCode::Space) {
            self.until_shot = SHOT_INTERVAL;
            self.bullets
                .push(Bullet { place: self.ship + heading(self.facing) * REACH, heading: heading(self.facing) });
        }
        let walls = self.walls();
        self.bullets.retain_mut(|Bullet { place, heading }| {
            *place += *heading * BULLET_SPEED * dt;
            let inside = outside(walls, place.clamp(Vec2::ZERO, self.field), 1.0);
            if let Some(hit) = self.enemies.iter().position(|enemy| enemy.distance(*place) < REACH) {
                self.happenings.push(Happening::Explosion(self.enemies.swap_remove(hit)));
                self.score += 1;
            } else if inside != *place {
                self.happenings.push(Happening::Impact(inside));
            } else {
                return true;
            }
            false
        });
    }

    fn swarm(&mut self, dt: f32) {
        self.until_enemy -= dt;
        if self.until_enemy <= 0.0 {
            let way = Vec2::from_angle(self.bearing);
            let to_edge = ((self.field / 2.0 + REACH) / way.abs()).min_element();
            self.enemies.push(self.field / 2.0 + way * to_edge);
            self.bearing += GOLDEN_ANGLE;
            self.until_enemy = ENEMY_INTERVAL / (1.0 + self.score as f32 / 20.0);
        }
        let walls = self.walls();
        self.enemies.retain_mut(|enemy| {
            *enemy = outside(walls, enemy.move_towards(self.ship, ENEMY_SPEED * dt), REACH / 2.0);
            let arrived = enemy.distance(self.ship) < REACH;
            if arrived {
                self.happenings.push(Happening::Explosion(*enemy));
                self.score = 0;
            }
            !arrived
        });
    }
}
