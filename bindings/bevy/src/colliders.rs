//! The component that gives particles something to hit.

use bevy::prelude::*;
use moonspark::{Collider, ColliderId, Runtime};

use crate::{EffectError, Effects, teleport::Teleports};

/// A shape that the particles of every effect can hit, in its entity's own space. It follows the entity's transform.
///
/// A collider that moves pushes and carries particles. A collider that turns, or changes its scale, is built again in its new
/// shape, and gives particles no velocity. A shape that is unusable is an [`EffectError`].
#[derive(Component, Clone, Debug)]
#[require(Transform)]
#[must_use]
pub struct EffectCollider {
    shape: Shape,
    group: Option<String>,
    tag: f32,
    is_one_way: bool,
}

#[derive(Clone, Debug)]
enum Shape {
    Rect(Vec2),
    Circle(f32),
    Line(Vec<Vec2>),
    Polygon(Vec<Vec2>),
    Tiles { rows: Vec<String>, cell: f32 },
}

impl EffectCollider {
    fn new(shape: Shape) -> Self {
        Self { shape, group: None, tag: 0.0, is_one_way: false }
    }

    /// A solid rectangle, centred on the entity.
    pub fn rect(size: Vec2) -> Self {
        Self::new(Shape::Rect(size))
    }

    /// A solid circle, centred on the entity. It takes the greater of the entity's scales along x and y.
    pub fn circle(radius: f32) -> Self {
        Self::new(Shape::Circle(radius))
    }

    /// A chain of segments through two or more points. It is solid from both sides.
    pub fn line(points: impl IntoIterator<Item = Vec2>) -> Self {
        Self::new(Shape::Line(points.into_iter().collect()))
    }

    /// A solid polygon of three or more points. It may be concave, and wind either way.
    pub fn polygon(points: impl IntoIterator<Item = Vec2>) -> Self {
        Self::new(Shape::Polygon(points.into_iter().collect()))
    }

    /// A grid of squares `cell` wide, with its top left corner at the entity. `.` and a space are empty, and any other
    /// character is solid. It takes the greater of the entity's scales along x and y, and is never turned or mirrored.
    pub fn tiles(rows: impl IntoIterator<Item = impl Into<String>>, cell: f32) -> Self {
        Self::new(Shape::Tiles { rows: rows.into_iter().map(Into::into).collect(), cell })
    }

    /// Makes a line stop only what comes from its left side, as seen going along the line on the screen. For a line from left to
    /// right, that is from above.
    pub fn one_way(self) -> Self {
        Self { is_one_way: true, ..self }
    }

    /// Puts it in a group, which scripts can choose by name. The default is `"default"`.
    pub fn group(self, name: &str) -> Self {
        Self { group: Some(name.to_owned()), ..self }
    }

    /// Gives it a number for scripts to tell it by. The default is 0.
    pub fn tag(self, tag: f32) -> Self {
        Self { tag, ..self }
    }

    /// The collider in the world, for an entity at `position` that is turned and scaled by `matrix`.
    fn placed(&self, position: Vec2, matrix: Mat2) -> Collider {
        let place = |point: &Vec2| position + matrix * *point;
        let scale = matrix.x_axis.length().max(matrix.y_axis.length());
        let collider = match &self.shape {
            Shape::Rect(size) => {
                let corners = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];
                Collider::polygon(corners.map(|corner| place(&(*size * Vec2::from(corner)))))
            }
            Shape::Circle(radius) => Collider::circle(position, radius * scale),
            Shape::Line(points) => Collider::line(points.iter().map(place)),
            Shape::Polygon(points) => Collider::polygon(points.iter().map(place)),
            Shape::Tiles { rows, cell } => Collider::tiles(rows, cell * scale, position),
        };
        let collider = if self.is_one_way { collider.one_way() } else { collider };
        self.group.iter().fold(collider.tag(self.tag), |collider, group| collider.group(group))
    }
}

/// An entity's collider in the runtime, and the transform that it was built with.
pub struct BuiltCollider {
    /// `None` if the shape was unusable.
    pub id: Option<ColliderId>,
    position: Vec2,
    matrix: Mat2,
}

fn take_away(runtime: &mut Runtime, built: Option<BuiltCollider>) {
    if let Some(id) = built.and_then(|built| built.id) {
        // The game may have removed it through the runtime.
        _ = runtime.remove_collider(id);
    }
}

pub fn follow(
    mut effects: ResMut<Effects>,
    colliders: Query<(Entity, Ref<EffectCollider>, Ref<GlobalTransform>)>,
    mut removed: RemovedComponents<EffectCollider>,
    teleports: Teleports,
    mut errors: MessageWriter<EffectError>,
) {
    let Effects { runtime, colliders: all, .. } = &mut *effects;
    let runtime = runtime.get();
    removed.read().for_each(|entity| take_away(runtime, all.remove(&entity)));
    for (entity, collider, transform) in &colliders {
        if !(collider.is_changed() || transform.is_changed()) {
            continue;
        }
        let (position, matrix) = (transform.translation().xy(), Mat2::from_mat3a(transform.affine().matrix3));
        let result = match all.get(&entity).filter(|built| built.matrix == matrix && !collider.is_changed()) {
            Some(&BuiltCollider { id: Some(id), position: first, .. }) if teleports.contains(entity) => {
                runtime.teleport_collider(id, position - first)
            }
            Some(&BuiltCollider { id: Some(id), position: first, .. }) => runtime.move_collider(id, position - first),
            Some(BuiltCollider { id: None, position: first, .. }) if first.is_finite() => Ok(()),
            _ => {
                take_away(runtime, all.remove(&entity));
                let added = runtime.add_collider(&collider.placed(position, matrix));
                all.insert(entity, BuiltCollider { id: added.as_ref().ok().copied(), position, matrix });
                added.map(drop)
            }
        };
        errors.write_batch(result.err().map(|error| EffectError::logged(Some(entity), error)));
    }
}
