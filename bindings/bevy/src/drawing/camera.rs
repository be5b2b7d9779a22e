//! Keeps a view of the renderer's in step with one of Bevy's cameras.

use std::ops::Range;

use bevy::{
    camera::{CompositingSpace, visibility::RenderLayers},
    core_pipeline::core_2d::CORE_2D_DEPTH_FORMAT,
    ecs::query::QueryData,
    prelude::*,
    render::{
        camera::ExtractedCamera,
        view::{ExtractedView, ResolvedCompositingSpace},
    },
};
use moonspark::wgpu30::{Renderer, Target, View, wgpu};

use super::{oklab::OklabConverter, slices::Slice};
use crate::planes::{Plane, Planes};

/// How much nearer or further than its plane a slice is in the depth buffer, so that rounding can't put it on the wrong side
/// of an opaque mesh at the same z.
const DEPTH_BIAS: f32 = f32::EPSILON;

/// What Bevy has extracted of a camera.
#[derive(QueryData)]
pub struct CameraSettings {
    camera: &'static ExtractedCamera,
    view: &'static ExtractedView,
    msaa: &'static Msaa,
    space: Option<&'static ResolvedCompositingSpace>,
    render_layers: Option<&'static RenderLayers>,
}

impl CameraSettingsItem<'_, '_> {
    fn has_space(&self, space: CompositingSpace) -> bool {
        ResolvedCompositingSpace::space(self.space) == Some(space)
    }

    fn target(&self) -> Target {
        Target::new(self.view.target_format)
            .samples(self.msaa.samples())
            .depth(CORE_2D_DEPTH_FORMAT, wgpu::CompareFunction::GreaterEqual)
            .linear(!self.has_space(CompositingSpace::Srgb))
    }

    /// Whether the camera's picture may be transparent in places.
    fn is_transparent(&self, default_clear_color: Color) -> bool {
        match self.camera.clear_color {
            ClearColorConfig::Default => !default_clear_color.is_fully_opaque(),
            ClearColorConfig::Custom(color) => !color.is_fully_opaque(),
            ClearColorConfig::None => true,
        }
    }
}

pub struct CameraView {
    pub view: View,
    /// Set if the camera's picture is in Oklab.
    pub oklab: Option<OklabConverter>,
    /// The corner and the size of its viewport, in pixels.
    pub viewport: UVec4,
    /// The part of the depth buffer's range that its viewport uses.
    depths: Range<f32>,
    target: Target,
    clip_from_world: Mat4,
    render_layers: RenderLayers,
}

impl CameraView {
    pub fn new(renderer: &Renderer, device: &wgpu::Device, settings: &CameraSettingsItem) -> Self {
        let converter = || OklabConverter::new(device, settings.view.target_format, settings.msaa.samples());
        Self {
            view: renderer.view(device, settings.target()),
            oklab: settings.has_space(CompositingSpace::Oklab).then(converter),
            viewport: UVec4::ZERO,
            depths: 0.0..1.0,
            target: settings.target(),
            clip_from_world: Mat4::IDENTITY,
            render_layers: default(),
        }
    }

    /// Whether it was made for the camera's present kind of target.
    pub fn suits(&self, settings: &CameraSettingsItem) -> bool {
        self.target == settings.target() && self.oklab.is_some() == settings.has_space(CompositingSpace::Oklab)
    }

    pub fn update(&mut self, queue: &wgpu::Queue, settings: &CameraSettingsItem, planes: &Planes, clear_color: Color) {
        let ExtractedView { clip_from_world, clip_from_view, world_from_view, viewport, .. } = *settings.view;
        self.clip_from_world = clip_from_world.unwrap_or(clip_from_view * world_from_view.to_matrix().inverse());
        self.viewport = viewport;
        self.depths = settings.camera.viewport.as_ref().map_or(0.0..1.0, |viewport| viewport.depth.clone());
        self.render_layers = settings.render_layers.cloned().unwrap_or_default();

        // Each slice gets its depth from the viewport.
        let flattened = Mat4::from_scale(Vec3::new(1.0, 1.0, 0.0)) * self.clip_from_world;
        self.view.set_camera(queue, flattened.to_cols_array_2d());
        self.view.set_viewport(queue, viewport.xy().into(), viewport.zw().into());
        self.view.set_transparent(settings.is_transparent(clear_color));
        let hidden: Vec<_> = planes.iter().filter(|(plane, _)| !self.sees(plane)).map(|(_, layers)| layers).collect();
        self.view.set_hidden_layers(hidden);
    }

    /// From 0 at the camera's far plane to 1 at its near plane.
    fn depth_of(&self, plane: &Plane) -> f32 {
        self.clip_from_world.project_point3(Vec3::Z * plane.z.0).z
    }

    pub fn sees(&self, plane: &Plane) -> bool {
        self.render_layers.intersects(&plane.render_layers) && (0.0..=1.0).contains(&self.depth_of(plane))
    }

    /// Gives a pass the camera's viewport, as Bevy's own draws expect it.
    pub fn set_viewport(&self, pass: &mut wgpu::RenderPass) {
        let [x, y, width, height] = self.viewport.as_vec4().to_array();
        pass.set_viewport(x, y, width, height, self.depths.start, self.depths.end);
    }

    /// Gives a pass the camera's viewport with a single depth, at which only the opaque meshes in front of a slice hide it.
    pub fn set_viewport_for(&self, pass: &mut wgpu::RenderPass, slice: &Slice) {
        let [x, y, width, height] = self.viewport.as_vec4().to_array();
        let depth = self.depths.start + (self.depths.end - self.depths.start) * self.depth_of(&slice.plane);
        let depth = (depth + if slice.is_behind { -DEPTH_BIAS } else { DEPTH_BIAS }).clamp(0.0, 1.0);
        pass.set_viewport(x, y, width, height, depth, depth);
    }
}
