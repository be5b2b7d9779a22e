//! Draws each effect as one item of the transparent 2D phase, which sorts it among sprites.

use std::collections::HashMap;

use bevy::{
    camera::{CompositingSpace, visibility::RenderLayers},
    core_pipeline::core_2d::{CORE_2D_DEPTH_FORMAT, Transparent2d},
    math::FloatOrd,
    prelude::*,
    render::{
        Extract, MainWorld, Render, RenderApp, RenderStartup, RenderSystems,
        render_phase::{
            Draw, DrawError, DrawFunctions, PhaseItem, PhaseItemExtraIndex, TrackedRenderPass, ViewSortedRenderPhases,
        },
        render_resource::{CachedRenderPipelineId, CompareFunction},
        renderer::{RenderDevice, RenderQueue},
        view::{ExtractedView, ResolvedCompositingSpace},
    },
};
use moonspark::{
    Frame, InstanceId,
    wgpu30::{Renderer, Target, View},
};

use crate::{Effects, ParticleEffect};

pub fn plugin(app: &mut App) {
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    render_app.world().resource::<DrawFunctions<Transparent2d>>().write().add(DrawEffect);
    render_app
        .init_resource::<Extracted>()
        .add_systems(RenderStartup, start)
        .add_systems(ExtractSchedule, (take_frame, extract))
        .add_systems(Render, (queue.in_set(RenderSystems::Queue), prepare.in_set(RenderSystems::PrepareResources)));
}

#[derive(Resource, Default)]
struct Extracted {
    frame: Frame,
    /// By their entities in the main world.
    effects: HashMap<Entity, ExtractedEffect>,
}

struct ExtractedEffect {
    instance: InstanceId,
    z: f32,
    layers: RenderLayers,
}

#[derive(Resource)]
struct Drawing {
    renderer: Renderer,
    cameras: HashMap<Entity, CameraView>,
}

struct CameraView {
    target: Target,
    view: View,
    clip_from_world: Mat4,
    viewport: Vec4,
}

/// Bevy runs this again after a lost device.
fn start(mut commands: Commands, device: Res<RenderDevice>, queue: Res<RenderQueue>) {
    commands.insert_resource(Drawing { renderer: Renderer::new(device.wgpu_device(), &queue), cameras: default() });
}

fn take_frame(mut main_world: ResMut<MainWorld>, mut extracted: ResMut<Extracted>) {
    std::mem::swap(&mut main_world.resource_mut::<Effects>().frame, &mut extracted.frame);
}

type Player<'a> = (Entity, &'a ParticleEffect, &'a GlobalTransform, Option<&'a RenderLayers>);

fn extract(mut extracted: ResMut<Extracted>, players: Extract<Query<Player>>) {
    extracted.effects.clear();
    for (entity, player, transform, layers) in &players {
        if let Some(instance) = player.instance {
            let effect =
                ExtractedEffect { instance, z: transform.translation().z, layers: layers.cloned().unwrap_or_default() };
            extracted.effects.insert(entity, effect);
        }
    }
}

fn queue(
    extracted: Res<Extracted>,
    functions: Res<DrawFunctions<Transparent2d>>,
    mut phases: ResMut<ViewSortedRenderPhases<Transparent2d>>,
    cameras: Query<(&ExtractedView, Option<&RenderLayers>)>,
) {
    let draw_function = functions.read().id::<DrawEffect>();
    let is_drawn = |effect: &ExtractedEffect| extracted.frame.batches_of(effect.instance).next().is_some();
    let mut drawn: Vec<_> = extracted.effects.iter().filter(|(_, effect)| is_drawn(effect)).collect();
    // Those with the same z then keep their order from frame to frame.
    drawn.sort_unstable_by_key(|&(entity, _)| entity);
    for (camera, layers) in &cameras {
        let Some(phase) = phases.get_mut(&camera.retained_view_entity) else { continue };
        for &(&entity, effect) in
            drawn.iter().filter(|(_, effect)| effect.layers.intersects(layers.unwrap_or_default()))
        {
            phase.add_transient(Transparent2d {
                sort_key: FloatOrd(effect.z),
                entity: (Entity::PLACEHOLDER, entity.into()),
                pipeline: CachedRenderPipelineId::INVALID,
                draw_function,
                batch_range: 0..1,
                extracted_index: usize::MAX,
                extra_index: PhaseItemExtraIndex::None,
                indexed: false,
            });
        }
    }
}

type Camera<'a> = (Entity, &'a ExtractedView, &'a Msaa, Option<&'a ResolvedCompositingSpace>);

fn prepare(
    mut drawing: ResMut<Drawing>,
    extracted: Res<Extracted>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    cameras: Query<Camera, With<Camera2d>>,
) {
    let (Drawing { renderer, cameras: views }, device) = (&mut *drawing, device.wgpu_device());
    let mut old_views = std::mem::take(views);
    for (entity, camera, msaa, space) in &cameras {
        let target = Target::new(camera.target_format)
            .samples(msaa.samples())
            .depth(CORE_2D_DEPTH_FORMAT, CompareFunction::GreaterEqual)
            .linear(ResolvedCompositingSpace::space(space) != Some(CompositingSpace::Srgb));
        let old = old_views.remove(&entity).filter(|old| old.target == target);
        let mut view = old.map_or_else(|| renderer.view(device, target), |old| old.view);
        let view_from_world = camera.world_from_view.to_matrix().inverse();
        let clip_from_world = camera.clip_from_world.unwrap_or(camera.clip_from_view * view_from_world);
        // Each effect gets its depth from the viewport.
        let flattened = Mat4::from_scale(Vec3::new(1.0, 1.0, 0.0)) * clip_from_world;
        view.set_camera(&queue, flattened.to_cols_array_2d());
        view.set_viewport_size(&queue, camera.viewport.zw().into());
        views.insert(entity, CameraView { target, view, clip_from_world, viewport: camera.viewport.as_vec4() });
    }
    let mut encoder = device.create_command_encoder(&default());
    renderer.prepare(device, &queue, &mut encoder, &extracted.frame);
    queue.submit([encoder.finish()]);
}

struct DrawEffect;

impl Draw<Transparent2d> for DrawEffect {
    fn draw<'w>(
        &mut self,
        world: &'w World,
        pass: &mut TrackedRenderPass<'w>,
        camera: Entity,
        item: &Transparent2d,
    ) -> Result<(), DrawError> {
        let drawing = world.resource::<Drawing>();
        let camera = drawing.cameras.get(&camera).ok_or(DrawError::ViewEntityNotFound)?;
        let effect = &world.resource::<Extracted>().effects[&item.main_entity().id()];
        // With this depth, the opaque meshes in front of it hide it, and no others.
        let depth = camera.clip_from_world.project_point3(Vec3::Z * effect.z).z;
        if (0.0..=1.0).contains(&depth) {
            let [x, y, width, height] = camera.viewport.to_array();
            pass.set_viewport(x, y, width, height, depth, depth);
            drawing.renderer.draw_instance(pass.wgpu_pass(), &camera.view, effect.instance);
            pass.set_viewport(x, y, width, height, 0.0, 1.0);
        }
        Ok(())
    }
}
