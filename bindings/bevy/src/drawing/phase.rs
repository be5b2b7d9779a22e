//! Makes each slice an item of the transparent 2D phase.

use bevy::{
    core_pipeline::core_2d::Transparent2d,
    math::FloatOrd,
    prelude::*,
    render::{
        render_phase::{
            Draw, DrawError, DrawFunctions, PhaseItemExtraIndex, TrackedRenderPass, ViewSortedRenderPhases,
        },
        render_resource::CachedRenderPipelineId,
        view::ExtractedView,
    },
};

use super::{Drawing, slices::Slice};

pub fn register(render_app: &mut SubApp) {
    render_app.world().resource::<DrawFunctions<Transparent2d>>().write().add(DrawSlice);
    render_app.init_resource::<ItemKeys>();
}

/// An empty entity of the render world for each slice. A phase is a map from entities to items, so an item that was keyed
/// by its effect's entity would replace the item of that entity's sprite.
#[derive(Resource, Default)]
pub struct ItemKeys(Vec<Entity>);

impl ItemKeys {
    /// The slice that an item draws. `None` for the item of a sprite or of anything else.
    pub fn slice_of<'a>(&self, item: &Transparent2d, slices: &'a [Slice]) -> Option<&'a Slice> {
        slices.get(item.extracted_index).filter(|_| self.0.get(item.extracted_index) == Some(&item.entity.0))
    }
}

pub fn queue(
    mut commands: Commands,
    drawing: Res<Drawing>,
    mut keys: ResMut<ItemKeys>,
    functions: Res<DrawFunctions<Transparent2d>>,
    mut phases: ResMut<ViewSortedRenderPhases<Transparent2d>>,
    views: Query<&ExtractedView>,
) {
    let draw_function = functions.read().id::<DrawSlice>();
    while keys.0.len() < drawing.slices.len() {
        keys.0.push(commands.spawn_empty().id());
    }
    for (&entity, camera) in &drawing.cameras {
        let phase = views.get(entity).ok().and_then(|view| phases.get_mut(&view.retained_view_entity));
        let Some(phase) = phase else { continue };
        for (index, slice) in drawing.slices.iter().enumerate().filter(|(_, slice)| camera.sees(&slice.plane)) {
            phase.add_transient(Transparent2d {
                sort_key: FloatOrd(slice.sort_key()),
                entity: (keys.0[index], Entity::PLACEHOLDER.into()),
                pipeline: CachedRenderPipelineId::INVALID,
                draw_function,
                batch_range: 0..1,
                extracted_index: index,
                extra_index: PhaseItemExtraIndex::None,
                indexed: false,
            });
        }
    }
}

struct DrawSlice;

impl Draw<Transparent2d> for DrawSlice {
    fn draw<'w>(
        &mut self,
        world: &'w World,
        pass: &mut TrackedRenderPass<'w>,
        camera: Entity,
        item: &Transparent2d,
    ) -> Result<(), DrawError> {
        let drawing = world.resource::<Drawing>();
        let camera = drawing.cameras.get(&camera).ok_or(DrawError::ViewEntityNotFound)?;
        let (slice, pass) = (&drawing.slices[item.extracted_index], pass.wgpu_pass());
        camera.set_viewport_for(pass, slice);
        drawing.renderer.draw(pass, &camera.view, slice.layers.clone());
        camera.set_viewport(pass);
        Ok(())
    }
}
