//! Draws effects in the render world, among the sprites of the transparent 2D phase.
//!
//! ```text
//! extract          writes the runtime's frame
//! prepare          uploads it, gives each camera a view, and cuts the frame into slices
//! phase::queue     adds an item for each slice to each camera's phase, which Bevy sorts by z
//! split_pass       draws the slices that can't be drawn inside Bevy's pass, and all that is in front of them
//! ```

mod camera;
mod oklab;
mod phase;
mod slices;
mod split_pass;

use std::collections::HashMap;

use bevy::{
    prelude::*,
    render::{
        MainWorld, Render, RenderApp, RenderStartup, RenderSystems,
        renderer::{RenderDevice, RenderQueue},
        view::prepare_windows,
    },
};
use moonspark::{Frame, wgpu30::Renderer};

use self::{
    camera::{CameraSettings, CameraView},
    slices::Slice,
};
use crate::{Effects, planes::Planes};

pub fn plugin(app: &mut App) {
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    // `prepare` submits to the queue, which must not happen while a window's surface is being configured.
    let systems = (prepare.after(prepare_windows), phase::queue).chain().in_set(RenderSystems::Queue);
    render_app
        .init_resource::<Extracted>()
        .add_systems(RenderStartup, start)
        .add_systems(ExtractSchedule, extract)
        .add_systems(Render, systems);
    phase::register(render_app);
    split_pass::register(render_app);
}

#[derive(Resource, Default)]
struct Extracted {
    frame: Frame,
    planes: Planes,
}

#[derive(Resource)]
struct Drawing {
    renderer: Renderer,
    /// By the cameras' entities in the render world.
    cameras: HashMap<Entity, CameraView>,
    /// In drawing order.
    slices: Vec<Slice>,
}

/// Bevy runs this again after a lost device.
fn start(mut commands: Commands, device: Res<RenderDevice>, queue: Res<RenderQueue>) {
    let renderer = Renderer::new(device.wgpu_device(), &queue);
    commands.insert_resource(Drawing { renderer, cameras: default(), slices: default() });
}

/// The frame is written here, while the render thread is idle, because writing it overwrites the sprites of the emitters
/// that are on the GPU.
fn extract(mut main_world: ResMut<MainWorld>, mut extracted: ResMut<Extracted>, drawing: Option<Res<Drawing>>) {
    let mut effects = main_world.resource_mut::<Effects>();
    effects.run_deferred_update();
    effects.runtime().write_frame(&mut extracted.frame);
    effects.draw_calls = drawing.map_or(0, |drawing| drawing.renderer.draw_calls());
    extracted.planes.clone_from(&effects.planes);
}

fn prepare(
    mut drawing: ResMut<Drawing>,
    extracted: Res<Extracted>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    clear_color: Res<ClearColor>,
    settings: Query<(Entity, CameraSettings), With<Camera2d>>,
) {
    let (Drawing { renderer, cameras, slices }, device) = (&mut *drawing, device.wgpu_device());
    cameras.retain(|&entity, camera| settings.get(entity).is_ok_and(|(_, settings)| camera.suits(&settings)));
    for (entity, settings) in &settings {
        let camera = cameras.entry(entity).or_insert_with(|| CameraView::new(renderer, device, &settings));
        camera.update(&queue, &settings, &extracted.planes, clear_color.0);
    }
    let mut encoder = device.create_command_encoder(&default());
    renderer.prepare(device, &queue, &mut encoder, &extracted.frame);
    queue.submit([encoder.finish()]);
    slices::cut(renderer, &extracted.planes, slices);
}
