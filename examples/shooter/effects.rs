//! All that the game says to Moonspark.

use std::{path::Path, sync::Arc};

use glam::Vec2;
use moonspark::{Collider, ColliderId, EffectId, Error, Event, Folder, InstanceId, Mask, ParamKind, Play, Runtime};

use crate::{
    art::{Art, CELL},
    game::{Game, Happening, WALL},
};

/// The aura's names for the ship's facings.
const FACINGS: [&str; 8] = ["e", "se", "s", "sw", "w", "nw", "n", "ne"];
/// The aura's defaults suit a large knight.
const AURA_FOR_A_SHIP: [(&str, f64); 4] =
    [("size", 14.0), ("armour_count", 8.0), ("front_share", 1.0), ("weapon_count", 4.0)];

pub struct Effects {
    pub runtime: Runtime,
    explosion: EffectId,
    impact: EffectId,
    exhaust: InstanceId,
    aura: InstanceId,
    walls: Vec<ColliderId>,
    /// The pixels of the ship's hull and of its guns, for each facing.
    masks: Vec<[Mask; 2]>,
}

impl Effects {
    pub fn new(scripts: &Path, art: &Art, game: &Game) -> Result<Self, Error> {
        let (mut runtime, folder) = (Runtime::default(), Arc::new(Folder::new(scripts)));
        let mut load = |name| runtime.load_from(folder.clone(), "", name);
        let (explosion, impact) = (load("neon_explosion.lua")?, load("neon_impact.lua")?);
        let (exhaust, aura) = (load("neon_exhaust.lua")?, load("aura.lua")?);
        let mask = |pixels: &[u8]| Mask::from_rgba(CELL, CELL, pixels);
        let masks = art.ships.iter().map(|ship| Ok([mask(&ship.hull)?, mask(&ship.guns)?]));
        let walls = game.walls().map(|_| runtime.add_collider(&Collider::rect(-WALL, WALL)));
        Ok(Self {
            walls: walls.into_iter().collect::<Result<_, Error>>()?,
            exhaust: runtime.play(exhaust, Play::at(game.ship).layer_offset(-2))?,
            aura: runtime.play(aura, Play::at(game.ship))?,
            masks: masks.collect::<Result<_, Error>>()?,
            runtime,
            explosion,
            impact,
        })
    }

    pub fn update(&mut self, dt: f32, game: &Game, happenings: &[Happening]) -> Result<(), Error> {
        let at = |place: Vec2| Play::at(place).bounds(Vec2::ZERO, game.field);
        for happening in happenings {
            // One-shots need no looking after: each finishes by itself.
            match *happening {
                Happening::Explosion(place) => _ = self.runtime.play(self.explosion, at(place))?,
                Happening::Impact(place) => _ = self.runtime.play(self.impact, at(place))?,
                Happening::NextAura => _ = self.next_aura(),
            }
        }
        // They keep their places as the window is resized.
        for (&wall, centre) in self.walls.iter().zip(game.walls()) {
            self.runtime.teleport_collider(wall, centre)?;
        }
        if let Some(mut exhaust) = self.runtime.instance(self.exhaust) {
            exhaust.move_to(game.ship);
            exhaust.set_bounds(Vec2::ZERO, game.field);
        }
        if let Some(mut aura) = self.runtime.instance(self.aura) {
            let [hull, guns] = &self.masks[game.facing];
            aura.move_to(game.ship);
            // A save may have renamed any of these, which is no reason to end the game.
            let _ = aura.set("facing", FACINGS[game.facing]);
            let _ = aura.set("stand_in", false);
            AURA_FOR_A_SHIP.into_iter().for_each(|(param, value)| _ = aura.set(param, value));
            let _ = aura.set_mask("armour", hull);
            let _ = aura.set_mask("weapon", guns);
        }

        self.runtime.update(dt);
        for event in self.runtime.take_events() {
            match event {
                Event::Error { error, .. } => eprintln!("{error:#}"),
                Event::Reloaded { effect, .. } => {
                    self.runtime.effect(effect).inspect(|effect| println!("reloaded {}", effect.path()));
                }
                // A game with sound would play the explosion's `Event::Signal` here.
                _ => {}
            }
        }
        Ok(())
    }

    /// Takes the script's next choice of `kind`, so one that a save adds is in the game at once.
    fn next_aura(&mut self) -> Option<()> {
        let aura = self.runtime.instance(self.aura)?;
        let (effect, current) = (aura.effect(), aura.get("kind")?);
        let param = self.runtime.effect(effect)?.params().iter().find(|param| param.name == "kind")?;
        let ParamKind::Choice(kinds) = &param.kind else { return None };
        let next = kinds[(kinds.iter().position(|kind| *kind == current)? + 1) % kinds.len()].clone();
        self.runtime.instance(self.aura)?.set("kind", next).ok()
    }
}
