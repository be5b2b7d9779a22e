//! Brings together what is drawn into each canvas, at the canvas's own place in the drawing order.

use slotmap::DefaultKey;

use super::order::Item;
use crate::{
    InstanceId,
    frame::{CanvasRole, MOST_CANVASES},
    sim::step::Simulation,
};

/// All instances of an effect share a canvas, unless they have another layer offset or are drawn alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CanvasKey {
    effect: DefaultKey,
    emitter: usize,
    layer_offset: i32,
    alone: Option<InstanceId>,
}

/// The items of canvases and of their members, which are kept out of the order until it is sorted.
#[derive(Default)]
pub struct CanvasItems {
    canvases: Vec<(CanvasKey, Item)>,
    members: Vec<(CanvasKey, Item)>,
    merged: Vec<Item>,
}

fn key_of(item: &Item, emitter: usize, simulation: &Simulation) -> CanvasKey {
    let controls = &simulation.instances[item.instance as usize].controls;
    CanvasKey { effect: item.effect, emitter, layer_offset: controls.layer_offset, alone: controls.drawn_alone }
}

impl CanvasItems {
    /// Takes the members of canvases out of `items`, which are in the order played. Each canvas is left only the item of its
    /// first instance.
    pub fn take_members(&mut self, items: &mut Vec<Item>, simulation: &Simulation) {
        self.canvases.clear();
        self.members.clear();
        items.retain(|item| {
            let emitter = &simulation.effects[item.effect].effect.emitters[item.emitter as usize];
            self.members.extend(emitter.drawn_into.map(|canvas| (key_of(item, canvas, simulation), *item)));
            self.canvases.extend(emitter.canvas.map(|_| (key_of(item, item.emitter as usize, simulation), *item)));
            emitter.drawn_into.is_none() && emitter.canvas.is_none()
        });
        self.canvases.sort_unstable_by_key(|(key, item)| (*key, item.instance));
        self.canvases.dedup_by_key(|(key, _)| *key);
        items.extend(self.canvases.iter().map(|(_, item)| Item { canvas: CanvasRole::Picture(0), ..*item }));
    }

    /// Puts each canvas's members before the canvas, in its layer. `rank` is what `items` have been sorted by.
    pub fn put_members<K: Ord>(&mut self, items: &mut Vec<Item>, simulation: &Simulation, rank: impl Fn(&Item) -> K) {
        self.members.sort_unstable_by_key(|(key, item)| (*key, rank(item)));
        let mut numbers = 0..MOST_CANVASES;
        for item in items.drain(..) {
            if item.canvas == CanvasRole::None {
                self.merged.push(item);
                continue;
            }
            // The members of any further canvas are drawn straight onto the target.
            let (key, number) = (key_of(&item, item.emitter as usize, simulation), numbers.next());
            let canvas = number.map_or(CanvasRole::None, CanvasRole::Member);
            let members = self.members[self.members.partition_point(|member| member.0 < key)..].iter();
            let members = members.take_while(|member| member.0 == key);
            self.merged.extend(members.map(|(_, member)| Item { layer: item.layer, canvas, ..*member }));
            self.merged.extend(number.map(|number| Item { canvas: CanvasRole::Picture(number), ..item }));
        }
        std::mem::swap(items, &mut self.merged);
    }
}
