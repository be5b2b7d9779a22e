//! Maps Bevy's z and `RenderLayers` to the runtime's layers.
//!
//! The runtime orders all that it draws by a whole number, the layer, and only instances in the same layer share draws. A
//! *plane* is all the effects with one z and one `RenderLayers`. Each plane gets a range of layers, in order of z, and its
//! instances are offset to the middle of that range. A script's layer 0 is then the plane's `origin`.

use std::ops::Range;

use bevy::{camera::visibility::RenderLayers, math::FloatOrd, prelude::*};

use crate::{Effects, ParticleEffect};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Plane {
    pub z: FloatOrd,
    pub render_layers: RenderLayers,
}

#[derive(Clone, Default)]
pub struct Planes {
    /// In order. The default plane is always among them, with its origin at layer 0, so that an instance that the game has
    /// played through the runtime is drawn there.
    all: Vec<Plane>,
    default_index: usize,
}

impl Plane {
    fn of(transform: &GlobalTransform, render_layers: Option<&RenderLayers>) -> Self {
        Self { z: FloatOrd(transform.translation().z), render_layers: render_layers.cloned().unwrap_or_default() }
    }
}

impl Planes {
    fn rebuild(&mut self, planes: impl Iterator<Item = Plane>) {
        self.all.clear();
        self.all.extend(planes.chain([Plane::default()]));
        self.all.sort_unstable();
        self.all.dedup();
        self.default_index = self.index_of(&Plane::default());
    }

    fn index_of(&self, plane: &Plane) -> usize {
        self.all.partition_point(|other| other < plane)
    }

    /// Half the number of layers in each plane, which is as many as fit.
    fn reach(&self) -> i32 {
        i32::MAX / 2 / self.all.len().max(1) as i32
    }

    pub fn origin(&self, index: usize) -> i32 {
        (index as i32 - self.default_index as i32) * 2 * self.reach()
    }

    /// Each plane with its layers, in order. The first and the last plane also take all the layers beyond them.
    pub fn iter(&self) -> impl Iterator<Item = (&Plane, Range<i32>)> {
        self.all.iter().enumerate().map(|(index, plane)| {
            let start = if index == 0 { i32::MIN } else { self.origin(index) - self.reach() };
            let end = if index + 1 == self.all.len() { i32::MAX } else { self.origin(index) + self.reach() };
            (plane, start..end)
        })
    }
}

pub fn assign(
    mut effects: ResMut<Effects>,
    players: Query<(&ParticleEffect, &GlobalTransform, Option<&RenderLayers>)>,
) {
    let Effects { runtime, planes, .. } = &mut *effects;
    let playing = || {
        let all = players.iter();
        all.filter_map(|(player, transform, layers)| Some((player.instance?, Plane::of(transform, layers))))
    };
    planes.rebuild(playing().map(|(_, plane)| plane));
    for (id, plane) in playing() {
        if let Some(mut instance) = runtime.get().instance(id) {
            instance.set_layer_offset(planes.origin(planes.index_of(&plane)));
        }
    }
}
