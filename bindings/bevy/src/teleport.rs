//! The component that makes one frame's move a jump.

use bevy::{ecs::system::SystemParam, prelude::*};

/// Insert this as you move an entity, to make that move a jump: no velocity, no births along the way and no ribbon across
/// the gap. It applies to the effects and colliders of the entity and of its descendants, and is removed in the same frame.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[component(storage = "SparseSet")]
#[reflect(Component, Default)]
pub struct Teleport;

/// Tells which entities jump in this frame.
#[derive(SystemParam)]
pub struct Teleports<'w, 's> {
    marked: Query<'w, 's, (), With<Teleport>>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl Teleports<'_, '_> {
    pub fn contains(&self, entity: Entity) -> bool {
        let mut lineage = std::iter::once(entity).chain(self.parents.iter_ancestors(entity));
        !self.marked.is_empty() && lineage.any(|member| self.marked.contains(member))
    }
}

pub fn clear(mut commands: Commands, marked: Query<Entity, With<Teleport>>) {
    for entity in &marked {
        commands.entity(entity).try_remove::<Teleport>();
    }
}
