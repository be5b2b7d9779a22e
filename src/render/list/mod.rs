//! Turns a frame and a camera into a list of commands that any graphics API can execute.
//!
//! Once a frame, [`Groups`] puts together the batches that can share a draw, and [`Staging`] lays out the geometry to match.
//! Then for each camera and each [`Selection`], [`DrawList::plan`] leaves out what is not in view, and adds the copies of the
//! scene, and the passes of the canvases and the glow.

mod camera;
mod canvas;
mod glow;
mod groups;
mod images;
mod occupancy;
mod program;
mod scene;
mod staging;

use std::ops::{Bound, Range, RangeBounds};

#[cfg(feature = "wgpu30")]
pub use self::glow::GlowBlock;
use self::scene::SceneMirror;
pub use self::{
    camera::{Camera, CameraBlock, PixelRect, orthographic},
    canvas::CanvasPlan,
    glow::{GlowPlan, Picture},
    groups::{Group, Groups},
    images::{ImageBlocks, mipmaps},
    program::{Attribute, Blending, Encoding, Equation, Factor, Format, Program, Shape, Source, Stream},
    staging::{Staging, UNIFORMS_WIDTH, Uploads},
};
use crate::{
    Filter, InstanceId,
    frame::{CanvasRole, GLOW_REACH},
    level::Rect,
};

/// Fewer sprites or indices than this that are out of view cost less to draw than the second draw that would skip them.
const WIDEST_GAP: u32 = 8192;

/// What one call of the host's draws.
#[derive(Clone, Copy)]
pub enum Selection {
    /// Some layers of all the instances that are not drawn alone.
    Layers(Bound<i32>, Bound<i32>),
    Instance(InstanceId),
}

/// Where pixel rules get the scene from.
#[derive(Clone, Copy)]
pub enum SceneAccess {
    /// Nowhere. The text tells the host what to do about that.
    Missing(&'static str),
    /// The host keeps a copy up to date.
    #[cfg_attr(not(feature = "wgpu30"), expect(dead_code))]
    Given,
    /// The back end copies it from the target.
    Copied {
        area: PixelRect,
        /// Whether the camera is known to cover exactly `area`, so that a part of the area can be enough.
        is_viewport: bool,
    },
}

/// All that a draw list depends on, besides the frame.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub camera: Camera,
    /// In pixels, or zeros if it is not known; and the longest side that a texture may have.
    pub viewport_size: [u32; 2],
    pub longest_side: u32,
    pub encoding: Encoding,
    /// Whether the target's alpha matters.
    pub is_transparent: bool,
    pub scene: SceneAccess,
    pub selection: Selection,
    /// Ranges of layers that this camera never sees, not even by their glow.
    pub hidden_layers: &'a [Range<i32>],
}

pub enum Command {
    /// Clears a picture of the glow, and draws to it from now on.
    Begin(Picture),
    /// Copies a part of the target to the same place in the scene's texture.
    CopyScene(PixelRect),
    Draw(Draw),
    /// Draws the glow's rectangle, as four vertices, with a picture and the unblurred picture for textures.
    Cover(Program, Picture),
}

/// Some of a group's sprites or indices.
pub struct Draw {
    pub program: Program,
    pub group: usize,
    pub range: Range<u32>,
    pub filter: Filter,
    /// The value of [`Factor::Constant`].
    pub constant: f32,
}

#[derive(Default)]
pub struct DrawList {
    /// The canvases are drawn first, each with its own camera and a black scene.
    pub canvases: Vec<CanvasPlan>,
    pub for_canvases: Vec<Command>,
    /// Set if there are commands `for_glow`. They come next, and use the plan's camera and a black scene.
    pub glow: Option<GlowPlan>,
    pub for_glow: Vec<Command>,
    pub for_target: Vec<Command>,
}

impl Selection {
    pub fn layers(layers: impl RangeBounds<i32>) -> Self {
        Self::Layers(layers.start_bound().cloned(), layers.end_bound().cloned())
    }

    pub fn instance(self) -> Option<InstanceId> {
        match self {
            Self::Layers(..) => None,
            Self::Instance(instance) => Some(instance),
        }
    }
}

impl Request<'_> {
    fn sees_layer(&self, layer: i32) -> bool {
        !self.hidden_layers.iter().any(|hidden| hidden.contains(&layer))
    }
}

impl DrawList {
    pub fn plan(&mut self, groups: &Groups, request: &Request) {
        self.glow = None;
        self.for_glow.clear();
        self.for_target.clear();
        let seen = request.camera.area();
        let mut mirror = SceneMirror::default();
        let glowing =
            groups.glowing(request.selection.instance()).filter(|(_, group)| request.sees_layer(group.layer()));
        let glow_layer = glowing.clone().last().map(|(_, group)| group.layer());
        let mut selected =
            groups.selected(request.selection).filter(|(_, group)| request.sees_layer(group.layer())).peekable();
        while let Some((number, group)) = selected.next() {
            self.add_group(number, group, seen, request, &mut mirror);
            let layer = group.layer();
            if glow_layer == Some(layer) && selected.peek().is_none_or(|next| next.1.layer() != layer) {
                let margin = f64::from(GLOW_REACH * groups.script_pixel);
                self.add_glow(glowing.clone(), seen.grown(margin), groups.script_pixel, request);
                self.glow.iter().for_each(|glow| mirror.note_drawn(glow.area));
            }
        }
        self.add_canvases(groups, request);
    }

    /// Plans each canvas whose picture is drawn, on the target or in the glow. One that can't be shown is left out.
    fn add_canvases(&mut self, groups: &Groups, request: &Request) {
        self.canvases.clear();
        self.for_canvases.clear();
        for canvas in &groups.canvases {
            let CanvasRole::Picture(number) = canvas.batch.canvas else { continue };
            let draws_it = |command: &Command| matches!(command, Command::Draw(draw) if groups.all[draw.group].batch.canvas == canvas.batch.canvas);
            if !self.for_target.iter().chain(&self.for_glow).any(draws_it) {
                continue;
            }
            let members =
                groups.all.iter().enumerate().filter(|(_, group)| group.batch.canvas == CanvasRole::Member(number));
            let extent = members.clone().fold(Rect::EMPTY, |all, (_, group)| all.union(group.extent));
            let Some(plan) = CanvasPlan::new(number, canvas, extent, groups.script_pixel, request) else {
                [&mut self.for_target, &mut self.for_glow].into_iter().for_each(|list| list.retain(|it| !draws_it(it)));
                continue;
            };
            let first = self.for_canvases.len();
            for (number, group) in members {
                push_group(&mut self.for_canvases, (number, group), Program::for_canvas(group.look(true)), plan.area);
            }
            self.canvases.push(CanvasPlan { commands: first..self.for_canvases.len(), ..plan });
        }
    }

    pub fn draw_count(&self) -> usize {
        let commands = self.for_canvases.iter().chain(&self.for_glow).chain(&self.for_target);
        commands.filter(|command| matches!(command, Command::Draw(_) | Command::Cover(..))).count()
    }

    fn add_group(&mut self, number: usize, group: &Group, seen: Rect, request: &Request, mirror: &mut SceneMirror) {
        if !group.extent.overlaps(seen) || matches!(group.batch.canvas, CanvasRole::Member(_)) {
            return;
        }
        let batch = &group.batch;
        match (batch.shading.as_ref().zip(batch.scene_reach), request.scene) {
            (Some((shading, _)), SceneAccess::Missing(remedy)) => return shading.shader.warn_of_missing_scene(remedy),
            (Some((_, reach)), SceneAccess::Copied { area, is_viewport }) => {
                let camera = Some(&request.camera).filter(|_| is_viewport);
                let copied = mirror.update(group.extent.grown(reach.into()), area, camera);
                self.for_target.extend(copied.map(Command::CopyScene));
            }
            _ => {}
        }
        mirror.note_drawn(group.extent);
        let look = group.look(request.camera.is_even());
        push_group(
            &mut self.for_target,
            (number, group),
            Program::for_target(look, request.encoding, request.is_transparent),
            seen,
        );
    }

    /// `seen` is the area from which light can spread into view.
    fn add_glow<'a>(
        &mut self,
        groups: impl Iterator<Item = (usize, &'a Group)> + Clone,
        seen: Rect,
        script_pixel: f32,
        request: &Request,
    ) {
        let parts_of =
            |group: &'a Group| group.parts.iter().filter(|part| part.glow > 0.0 && part.extent.overlaps(seen));
        let parts = groups.clone().flat_map(|(_, group)| parts_of(group));
        let (extent, gain) =
            parts.fold((Rect::EMPTY, 0.0), |all, part| (all.0.union(part.extent), part.glow.max(all.1)));
        self.glow = GlowPlan::new(extent, seen, gain, script_pixel, request.camera.has_rows_from_top);
        if self.glow.is_none() {
            return;
        }
        self.for_glow.push(Command::Begin(Picture::Unblurred));
        for (number, group) in groups {
            let program = Program::for_glow(group.look(true));
            // A gap may be drawn only if it is all out of view, and not if it merely doesn't glow.
            let gap = if group.parts.iter().all(|part| part.glow == group.batch.glow) { WIDEST_GAP } else { 0 };
            for part in parts_of(group) {
                let (range, constant) = (part.range.clone(), part.glow / gain);
                push_draw(
                    &mut self.for_glow,
                    Draw { program, group: number, range, filter: Filter::Linear, constant },
                    gap,
                );
            }
        }
        let [across, down, add] = Program::of_glow_passes(request.encoding);
        self.for_glow.extend([
            Command::Begin(Picture::Across),
            Command::Cover(across, Picture::Unblurred),
            Command::Begin(Picture::Blurred),
            Command::Cover(down, Picture::Across),
        ]);
        self.for_target.push(Command::Cover(add, Picture::Blurred));
    }
}

/// Draws the parts of a group that are `seen`, with each program in turn.
fn push_group(
    commands: &mut Vec<Command>,
    (number, group): (usize, &Group),
    programs: impl Iterator<Item = Program>,
    seen: Rect,
) {
    for program in programs {
        let draw = Draw { program, group: number, range: 0..0, filter: group.batch.filter, constant: 1.0 };
        let parts = group.parts.iter().filter(|part| part.extent.overlaps(seen));
        parts.for_each(|part| push_draw(commands, Draw { range: part.range.clone(), ..draw }, WIDEST_GAP));
    }
}

/// Lengthens the last draw instead, if that is alike and ends no more than `gap` before this draw.
fn push_draw(commands: &mut Vec<Command>, draw: Draw, gap: u32) {
    match commands.last_mut() {
        Some(Command::Draw(last))
            if (last.group, last.program, last.constant) == (draw.group, draw.program, draw.constant)
                && draw.range.start - last.range.end <= gap =>
        {
            last.range.end = draw.range.end
        }
        _ => commands.push(Command::Draw(draw)),
    }
}
