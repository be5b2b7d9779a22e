//! Splits Bevy's transparent 2D pass at the slices that need to read the camera's picture.
//!
//! A picture can't be copied while a pass draws to it. A slice needs a copy if it has a rule that reads the scene, or if the
//! picture is in Oklab and must be converted. So the first such slice, and every item after it, is *withheld* from Bevy's
//! pass, by emptying its batch. Afterwards the batches are restored, and those items are drawn here in several passes.
//! With no such slice, Bevy's pass draws everything.

use std::ops::Range;

use bevy::{
    core_pipeline::{
        Core2d, Core2dSystems,
        core_2d::{Transparent2d, main_opaque_pass_2d, main_transparent_pass_2d},
    },
    prelude::*,
    render::{
        render_phase::{TrackedRenderPass, ViewSortedRenderPhases},
        renderer::{RenderContext, ViewQuery},
        view::{ExtractedView, ViewDepthStencilTexture, ViewTarget},
    },
};
use moonspark::wgpu30::{Passes, wgpu};

use super::{Drawing, camera::CameraView, oklab::Space, phase::ItemKeys, slices::Slice};

pub fn register(render_app: &mut SubApp) {
    let before = withhold.after(main_opaque_pass_2d).before(main_transparent_pass_2d);
    let after = (restore, draw_withheld).chain().after(main_transparent_pass_2d);
    render_app.init_resource::<Withheld>().add_systems(Core2d, (before, after).in_set(Core2dSystems::MainPass));
}

/// The last items of the current camera's phase, which Bevy's pass must skip.
#[derive(Resource, Default)]
struct Withheld {
    batches: Vec<Range<u32>>,
}

/// The slice that an item draws, if that slice can't be drawn inside another's pass.
fn splitting_slice<'a>(
    item: &Transparent2d,
    drawing: &'a Drawing,
    keys: &ItemKeys,
    camera: &CameraView,
) -> Option<&'a Slice> {
    keys.slice_of(item, &drawing.slices).filter(|slice| slice.reads_scene || camera.oklab.is_some())
}

fn withhold(
    view: ViewQuery<&ExtractedView>,
    drawing: Res<Drawing>,
    keys: Res<ItemKeys>,
    mut phases: ResMut<ViewSortedRenderPhases<Transparent2d>>,
    mut withheld: ResMut<Withheld>,
) {
    withheld.batches.clear();
    let camera = drawing.cameras.get(&view.entity());
    let Some((camera, phase)) = camera.zip(phases.get_mut(&view.into_inner().retained_view_entity)) else { return };
    let items = phase.items.values_mut().skip_while(|item| splitting_slice(item, &drawing, &keys, camera).is_none());
    withheld.batches.extend(items.map(|item| std::mem::take(&mut item.batch_range)));
}

fn restore(
    view: ViewQuery<&ExtractedView>,
    mut phases: ResMut<ViewSortedRenderPhases<Transparent2d>>,
    withheld: Res<Withheld>,
) {
    let Some(phase) = phases.get_mut(&view.into_inner().retained_view_entity) else { return };
    for (item, batch) in phase.items.values_mut().rev().zip(withheld.batches.iter().rev()) {
        item.batch_range = batch.clone();
    }
}

fn draw_withheld(
    world: &World,
    view: ViewQuery<(&ExtractedView, &ViewTarget, &ViewDepthStencilTexture)>,
    drawing: Res<Drawing>,
    keys: Res<ItemKeys>,
    phases: Res<ViewSortedRenderPhases<Transparent2d>>,
    withheld: Res<Withheld>,
    mut context: RenderContext,
) {
    let (entity, (view, target, depth)) = (view.entity(), view.into_inner());
    let Some((camera, phase)) = drawing.cameras.get(&entity).zip(phases.get(&view.retained_view_entity)) else {
        return;
    };
    let (device, attachments) = (context.render_device().clone(), Attachments { target, depth });
    let slice_at = |index: usize| splitting_slice(&phase.items[index], &drawing, &keys, camera);
    let (mut start, count) = (phase.items.len() - withheld.batches.len(), phase.items.len());
    while start < count {
        // A run is either all slices that split the pass, or all other items.
        let splits = slice_at(start).is_some();
        let end = (start..count).find(|&index| slice_at(index).is_some() != splits).unwrap_or(count);
        let encoder = context.command_encoder();
        if splits {
            draw_slices((start..end).filter_map(slice_at), &drawing, camera, attachments, encoder);
        } else {
            let mut pass = attachments.begin(encoder);
            camera.set_viewport(&mut pass);
            let mut pass = TrackedRenderPass::new(&device, pass);
            if let Err(error) = phase.render_range(&mut pass, world, entity, start..end) {
                error!("an item of the transparent 2D phase could not be drawn: {error}");
            }
        }
        start = end;
    }
}

fn draw_slices<'a>(
    slices: impl Iterator<Item = &'a Slice>,
    drawing: &Drawing,
    camera: &CameraView,
    attachments: Attachments,
    encoder: &mut wgpu::CommandEncoder,
) {
    let convert_to = |space: Space, encoder: &mut wgpu::CommandEncoder| {
        if let Some(converter) = &camera.oklab {
            converter.convert(encoder, attachments.target, camera.viewport, space);
        }
    };
    convert_to(Space::Linear, encoder);
    for slice in slices {
        let begin = &mut |encoder: &mut wgpu::CommandEncoder| {
            let mut pass = attachments.begin(encoder);
            camera.set_viewport_for(&mut pass, slice);
            pass
        };
        let passes = Passes { encoder, target: attachments.target.main_texture(), begin };
        drawing.renderer.render(&camera.view, slice.layers.clone(), passes);
    }
    convert_to(Space::Oklab, encoder);
}

/// What a camera's transparent pass draws to.
#[derive(Clone, Copy)]
struct Attachments<'a> {
    target: &'a ViewTarget,
    depth: &'a ViewDepthStencilTexture,
}

impl Attachments<'_> {
    /// Begins a pass that goes on from the last.
    fn begin(self, encoder: &mut wgpu::CommandEncoder) -> wgpu::RenderPass<'static> {
        let descriptor = wgpu::RenderPassDescriptor {
            label: Some("moonspark: transparent 2D pass"),
            color_attachments: &[Some(self.target.get_color_attachment())],
            depth_stencil_attachment: Some(self.depth.get_attachment(wgpu::StoreOp::Store)),
            ..default()
        };
        encoder.begin_render_pass(&descriptor).forget_lifetime()
    }
}
