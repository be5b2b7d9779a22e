//! Executes a draw list.

use std::sync::atomic::Ordering::Relaxed;

use super::{
    Renderer, Target, View,
    canvas::CanvasPicture,
    device::texture_view,
    glow::GlowPictures,
    view::{Scene, ViewState},
};
use crate::{
    Geometry,
    frame::CanvasRole,
    render::list::{Command, Draw, PixelRect, SceneAccess, Selection, Shape, Source},
};

/// How [`Renderer::render`] draws to the host's target.
pub struct Passes<'a> {
    /// What to record the passes and the copies in.
    pub encoder: &'a mut wgpu::CommandEncoder,
    /// The texture that the passes draw to, or with multisampling, resolve to. It needs the `COPY_SRC` usage.
    pub target: &'a wgpu::Texture,
    /// Begins a pass that loads and stores the target. `forget_lifetime` gives the pass this type.
    pub begin: &'a mut dyn FnMut(&mut wgpu::CommandEncoder) -> wgpu::RenderPass<'static>,
}

/// What the commands of one pass are bound to.
#[derive(Clone, Copy)]
struct Bindings<'a> {
    target: Target,
    camera: &'a wgpu::BindGroup,
    /// The camera with the scene, for the groups that read it.
    scene: &'a wgpu::BindGroup,
    glow: Option<&'a GlowPictures>,
    canvases: &'a [CanvasPicture],
}

impl Renderer {
    pub(super) fn execute_in_pass(&self, pass: &mut wgpu::RenderPass<'_>, view: &View, selection: Selection) {
        let missing = SceneAccess::Missing("draw with Renderer::render, or give the view a scene with set_scene");
        let scene = if view.given_scene.is_some() { SceneAccess::Given } else { missing };
        let state = &mut *view.state.lock();
        let glow = self.plan(view, state, selection, scene).map(|place| &state.glows[place]);
        let scene = view.given_scene.as_ref().unwrap_or(&view.camera_group);
        self.record(
            pass,
            &state.list.for_target,
            Bindings { target: view.target, camera: &view.camera_group, scene, glow, canvases: &state.canvases },
        );
    }

    pub(super) fn execute_in_passes(
        &self,
        Passes { encoder, target, begin }: Passes,
        view: &View,
        selection: Selection,
    ) {
        let size = [target.width(), target.height()];
        let access = match target.usage().contains(wgpu::TextureUsages::COPY_SRC) {
            true => view.access_to(size),
            false => SceneAccess::Missing("give the target the COPY_SRC usage"),
        };
        let state = &mut *view.state.lock();
        let glow = self.plan(view, state, selection, access).map(|place| &state.glows[place]);
        let is_draw = |command: &Command| !matches!(command, Command::CopyScene(_));
        for commands in state.list.for_target.chunk_by(|a, b| is_draw(a) && is_draw(b)) {
            if let [Command::CopyScene(PixelRect { corner: [x, y], size: [width, height] })] = *commands {
                state.scene.take_if(|scene| scene.texture.size() != target.size());
                let scene = state.scene.get_or_insert_with(|| self.new_scene(view, size));
                let [from, to] = [target, &scene.texture].map(|it| wgpu::TexelCopyTextureInfo {
                    origin: wgpu::Origin3d { x, y, z: 0 },
                    ..it.as_image_copy()
                });
                encoder.copy_texture_to_texture(from, to, wgpu::Extent3d { width, height, depth_or_array_layers: 1 });
            } else {
                let scene = state.scene.as_ref().map_or(&view.camera_group, |scene| &scene.group);
                let bindings = Bindings {
                    target: view.target,
                    camera: &view.camera_group,
                    scene,
                    glow,
                    canvases: &state.canvases,
                };
                self.record(&mut begin(encoder), commands, bindings);
            }
        }
    }

    fn new_scene(&self, view: &View, size: [u32; 2]) -> Scene {
        let copy = texture_view(&self.device, size, view.target.format, wgpu::TextureUsages::COPY_DST);
        Scene { group: view.group_with(&self.device, &copy), texture: copy.texture().clone() }
    }

    /// Makes the view's draw list, draws its canvases and blurs its glow. Gives the place of the glow among the view's, if there is one.
    fn plan(&self, view: &View, state: &mut ViewState, selection: Selection, scene: SceneAccess) -> Option<usize> {
        state.list.plan(&self.groups, &view.request(selection, scene));
        self.draw_calls.fetch_add(state.list.draw_count(), Relaxed);
        if std::mem::replace(&mut state.script_pixel, self.groups.script_pixel) != self.groups.script_pixel {
            view.write_camera(&self.queue, state.script_pixel);
        }
        self.draw_canvases(view.target, state);
        state.glows.retain(|glow| !glow.is_forgotten(self.frames));
        let plan = state.list.glow.as_ref()?;
        let place = GlowPictures::choose(&mut state.glows, selection.instance(), self);
        let glow = &mut state.glows[place];
        glow.take_plan(plan, self);

        // The host's encoder is busy with its pass, and may be submitted at any time after this.
        let mut encoder =
            self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("moonspark glow") });
        let bindings = Bindings {
            target: view.target,
            camera: &glow.camera_group,
            scene: &glow.camera_group,
            glow: Some(glow),
            canvases: &state.canvases,
        };
        for commands in state.list.for_glow.chunk_by(|_, next| !matches!(next, Command::Begin(_))) {
            let [Command::Begin(picture), draws @ ..] = commands else { unreachable!("a picture is begun first") };
            self.record(&mut glow.begin(&mut encoder, *picture, plan.size), draws, bindings);
        }
        self.queue.submit([encoder.finish()]);
        Some(place)
    }

    fn draw_canvases(&self, target: Target, ViewState { list, canvases, .. }: &mut ViewState) {
        canvases.retain(|picture| !picture.is_forgotten(self.frames));
        if list.canvases.is_empty() {
            return;
        }
        list.canvases.iter().for_each(|plan| CanvasPicture::take_plan(canvases, plan, self));
        let mut encoder =
            self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("moonspark canvases") });
        for (plan, picture) in
            list.canvases.iter().filter_map(|plan| Some((plan, canvases.iter().find(|it| it.number == plan.number)?)))
        {
            let camera = &picture.camera_group;
            let bindings = Bindings { target, camera, scene: camera, glow: None, canvases: &[] };
            self.record(
                &mut picture.begin(&mut encoder, plan.size),
                &list.for_canvases[plan.commands.clone()],
                bindings,
            );
        }
        self.queue.submit([encoder.finish()]);
    }

    fn record(&self, pass: &mut wgpu::RenderPass<'_>, commands: &[Command], bindings: Bindings) {
        for command in commands {
            match command {
                Command::Draw(draw) => _ = self.record_draw(pass, draw, bindings),
                Command::Cover(program, picture) => {
                    pass.set_pipeline(&self.shaders.pipeline(*program, bindings.target));
                    pass.set_bind_group(0, bindings.camera, &[]);
                    pass.set_bind_group(1, bindings.glow.map(|glow| glow.group_of(*picture)), &[]);
                    pass.draw(0..4, 0..1);
                }
                Command::Begin(_) | Command::CopyScene(_) => unreachable!("it comes between passes"),
            }
        }
    }

    /// `None` if the geometry is not on the device.
    fn record_draw(&self, pass: &mut wgpu::RenderPass<'_>, draw: &Draw, bindings: Bindings) -> Option<()> {
        let (group, program) = (&self.groups.all[draw.group], draw.program);
        let batch = &group.batch;
        let held = self.held_buffers.iter().find(|held| group.is_held && group.shader_id() == Some(held.0));
        let buffers = held.map_or(&self.buffers, |held| &held.1);
        let (mut range, canvas) = match batch.canvas {
            CanvasRole::Picture(number) => (0..1, Some(bindings.canvases.iter().find(|it| it.number == number)?)),
            _ => (draw.range.clone(), None),
        };
        for (slot, stream) in (0..).zip(program.streams()) {
            // An offset in the buffer, because not every back end can start from an instance other than 0.
            let (buffer, first) = match (&batch.geometry, stream.source) {
                (_, source) if let Some(canvas) = canvas => (canvas.buffer(source), 0),
                (Geometry::Resident(sprites), source) => {
                    (self.resident[sprites.buffer].as_ref()?.buffer(source)?, range.start)
                }
                (Geometry::Sprites(_), source) => {
                    let first = if source == Source::Sprites { range.start } else { group.input_of(range.start) };
                    let (buffer, count) = buffers.stream(stream);
                    range.end = range.end.min(range.start + count.checked_sub(first).filter(|&left| left > 0)?);
                    (buffer, first)
                }
                (Geometry::Strips(_), _) => (buffers.stream(stream).0, 0),
            };
            pass.set_vertex_buffer(slot, buffer.slice(u64::from(first) * stream.stride as u64..));
        }
        pass.set_pipeline(&self.shaders.pipeline(program, bindings.target));
        pass.set_bind_group(0, if batch.scene_reach.is_some() { bindings.scene } else { bindings.camera }, &[]);
        let image = canvas.map_or_else(|| self.textures.group(&batch.image, draw.filter), |it| it.group(draw.filter));
        pass.set_bind_group(1, image, &[]);
        if let Some(shading) = batch.shading.as_ref().filter(|_| program.shader.is_some()) {
            pass.set_bind_group(2, self.textures.maps(&batch.image, shading, draw.filter), &[]);
            pass.set_bind_group(3, &buffers.uniforms_group, &[]);
        }
        if program.is_for_picture() {
            let constant = draw.constant.into();
            pass.set_blend_constant(wgpu::Color { r: constant, g: constant, b: constant, a: constant });
        }
        if program.shape == Shape::Strips {
            let (indices, count) = buffers.indices();
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(range.start.min(count)..range.end.min(count), 0, 0..1);
        } else {
            pass.draw(0..4, 0..range.len() as u32);
        }
        Some(())
    }
}
