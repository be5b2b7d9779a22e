//! Drawing with the library's own renderer for OpenGL.

use std::{
    ffi::{CStr, c_char, c_void},
    mem::{MaybeUninit, offset_of},
    sync::Arc,
};

use glow::HasContext;

use super::{
    instances::moonspark_instance,
    pointers::{self, output},
    runtime::{Host, moonspark_runtime},
    status::{Outcome, guard, invalid, moonspark_status},
};
use crate::{
    InstanceId, Runtime,
    opengl::{Renderer, View, orthographic},
};

/// Gives the address of a function of OpenGL, as SDL_GL_GetProcAddress, glfwGetProcAddress and eglGetProcAddress do.
pub type moonspark_gl_loader = Option<unsafe extern "C" fn(name: *const c_char) -> *mut c_void>;

/// What moonspark_gl_draw draws, and how. A field left at zero takes its default.
#[repr(C)]
pub struct moonspark_draw_options {
    /// sizeof(moonspark_draw_options).
    pub size: usize,
    /// Whether to draw only the layers from `lowest_layer` to `highest_layer`. Otherwise all are drawn.
    pub has_layers: bool,
    pub lowest_layer: i32,
    pub highest_layer: i32,
    /// An instance that is drawn alone, to draw in place of the others.
    pub instance: moonspark_instance,
    /// Whether to multiply every colour by `tint`, which is sRGB red, green, blue and alpha.
    pub has_tint: bool,
    pub tint: [f32; 4],
    /// Says that the target holds linear light, as a float target may. An sRGB target is known to.
    pub is_linear: bool,
    /// Whether to draw `blend` of the way from the step before the last (0) to the last (1), for a host that calls
    /// moonspark_step.
    pub has_blend: bool,
    pub blend: f32,
}

/// A runtime's renderer, and its context.
pub(super) struct Drawing {
    gl: Arc<glow::Context>,
    renderer: Renderer,
}

impl Host {
    fn drawing(&mut self) -> Outcome<(&mut Drawing, &mut Runtime)> {
        let drawing = self.drawing.as_mut().ok_or_else(|| invalid("moonspark_gl_create has not been called"))?;
        Ok((drawing, &mut self.runtime))
    }
}

/// # Safety
/// `loader` gives the functions of OpenGL.
unsafe fn load(loader: unsafe extern "C" fn(*const c_char) -> *mut c_void) -> Outcome<glow::Context> {
    type GetString = Option<unsafe extern "system" fn(u32) -> *const c_char>;
    // SAFETY: the caller's promise. `glGetString` has that type, and gives null if there is no context.
    unsafe {
        let get_string = std::mem::transmute::<*mut c_void, GetString>(loader(c"glGetString".as_ptr()));
        if get_string.is_none_or(|get_string| get_string(glow::VERSION).is_null()) {
            return Err(invalid("no OpenGL context is current on this thread"));
        }
        Ok(glow::Context::from_loader_function_cstr(|name: &CStr| loader(name.as_ptr()).cast_const()))
    }
}

/// Gives a runtime a renderer for the current context, which must be OpenGL 3.3 or OpenGL ES 3.0, or later. That context
/// must be current in each call of a moonspark_gl_ function. If the context is lost or replaced, call this again: the old
/// renderer is forgotten, and nothing is called in its context.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_gl_create(
    runtime: moonspark_runtime,
    loader: moonspark_gl_loader,
) -> moonspark_status {
    guard(|| {
        let loader = loader.ok_or_else(|| invalid("loader is NULL"))?;
        runtime.with(|host| {
            host.drawing = None;
            // SAFETY: the host gives a loader of OpenGL.
            let gl = Arc::new(unsafe { load(loader) }?);
            // SAFETY: `load` has found the context to be current.
            let renderer = unsafe { Renderer::new(gl.clone()) }?;
            host.drawing = Some(Drawing { gl, renderer });
            Ok(())
        })
    })
}

/// Draws the effects into the bound framebuffer and viewport, and leaves all of OpenGL's state as it was. The output is
/// premultiplied. Your scissor, stencil and depth tests apply, and depth is not written.
///
/// `clip_from_world` is a matrix of 16 floats, by columns. With NULL, a unit is a pixel of the viewport, from its top left.
/// `options` may be NULL. What no camera shows is left out, and counts as out of view unless you call moonspark_set_view.
///
/// The first draw after an update uploads the picture, and later draws use it again. So an instance that you move after
/// that draw is shown in its new place after the next update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_gl_draw(
    runtime: moonspark_runtime,
    clip_from_world: *const f32,
    options: *const moonspark_draw_options,
) -> moonspark_status {
    guard(|| {
        let first_size = offset_of!(moonspark_draw_options, blend) + size_of::<f32>();
        // SAFETY: the host gives null or options, and null or 16 floats.
        let (options, matrix) = unsafe {
            (pointers::options(options, first_size, "options")?, clip_from_world.cast::<[[f32; 4]; 4]>().as_ref())
        };
        let numbers =
            matrix.iter().flat_map(|matrix| matrix.as_flattened()).chain(&options.tint).chain([&options.blend]);
        if !numbers.into_iter().all(|number| number.is_finite()) {
            return Err(invalid("the matrix, the tint and the blend must be finite"));
        }
        runtime.with(|host| {
            let (drawing, runtime) = host.drawing()?;
            // SAFETY: the host keeps the context current.
            unsafe {
                let mut view = View::new(matrix.copied().unwrap_or_else(|| of_viewport(&drawing.gl)));
                view.is_linear = options.is_linear;
                if options.has_tint {
                    view.tint = options.tint;
                }
                drawing.renderer.prepare_from(runtime, &view, options.has_blend.then_some(options.blend));
                match options.instance.id {
                    0 if options.has_layers => {
                        drawing.renderer.draw(&view, options.lowest_layer..=options.highest_layer)
                    }
                    0 => drawing.renderer.draw(&view, ..),
                    id => drawing.renderer.draw_instance(&view, InstanceId::from_bits(id)),
                }
            }
            Ok(())
        })
    })
}

/// # Safety
/// The context is current.
unsafe fn of_viewport(gl: &glow::Context) -> [[f32; 4]; 4] {
    let mut viewport = [0; 4];
    // SAFETY: the caller's promise.
    unsafe { gl.get_parameter_i32_slice(glow::VIEWPORT, &mut viewport) };
    orthographic([0.0; 2], [viewport[2], viewport[3]].map(|side| side.max(1) as f32))
}

/// Gives how many draw calls the present picture has taken so far.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_gl_get_draw_calls(
    runtime: moonspark_runtime,
    count: Option<&mut MaybeUninit<usize>>,
) -> moonspark_status {
    guard(|| {
        let count = output(count, 0, "count")?;
        runtime.with(|host| {
            *count = host.drawing()?.0.renderer.draw_calls();
            Ok(())
        })
    })
}

/// Frees the renderer's textures, buffers and programs. Call it before moonspark_destroy, which calls no OpenGL, unless the
/// context is about to go too. Harmless if there is no renderer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_gl_destroy(runtime: moonspark_runtime) -> moonspark_status {
    guard(|| {
        runtime.with(|host| {
            // SAFETY: the host keeps the context current.
            host.drawing.take().into_iter().for_each(|drawing| unsafe { drawing.renderer.destroy() });
            Ok(())
        })
    })
}
