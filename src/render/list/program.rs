//! Describes each program that draws: its shaders, its vertex attributes and its blending.

use super::staging::Across;
use crate::{Blend, Image, ShaderInput, Shading, Sprite, Vertex, frame::Preload};

/// What a target's numbers mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Encoding {
    pub is_linear: bool,
    pub is_float: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Four vertices for each instance, as a strip of triangles.
    Sprites,
    /// Indexed triangles.
    Strips,
    /// The glow's rectangle: four vertices with no attributes.
    Picture,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Role {
    Color,
    /// A rule that moves a transparent scene must move its alpha, which is not the alpha that it is blended by. So one
    /// draw blends the colours and takes away the old alpha, and a second adds the new.
    MovingColor,
    MovingAlpha,
    /// No blending can stop a product from overflowing a float target, or a sum of alphas from passing 1. So one more draw
    /// brings those pixels back into range.
    Ceiling,
    /// These three draw the pictures of the glow.
    Glow,
    BlurAcross,
    BlurDown,
}

/// What a group's programs depend on.
#[derive(Clone, Copy)]
pub(super) struct Look {
    shape: Shape,
    blend: Blend,
    shader: Option<u64>,
    reads_scene: bool,
    is_even: bool,
}

impl Look {
    /// `has_even_camera` is [`Camera::is_even`](super::Camera::is_even).
    pub fn new(is_strip: bool, blend: Blend, image: &Image, shading: Option<&Shading>, has_even_camera: bool) -> Self {
        Self {
            shape: if is_strip { Shape::Strips } else { Shape::Sprites },
            blend,
            shader: shading.map(|shading| shading.shader.id()),
            reads_scene: shading.is_some_and(|shading| shading.shader.reads_scene()),
            is_even: has_even_camera && !is_strip && shading.is_none() && image.regions().len() == 1,
        }
    }
}

/// Programs that are equal can be the same object of a graphics API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    pub shape: Shape,
    /// The id of its pixel rule's shader.
    pub shader: Option<u64>,
    blend: Blend,
    role: Role,
    encoding: Encoding,
    /// Whether it draws *even* sprites, as `draw.wgsl` defines them.
    is_even: bool,
    is_for_canvas: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Factor {
    Zero,
    One,
    Source,
    OneMinusSource,
    OneMinusSourceAlpha,
    Target,
    Constant,
}

#[derive(Clone, Copy)]
pub enum Equation {
    /// The factors of the source and of the target.
    Sum(Factor, Factor),
    Least,
}

pub struct Blending {
    pub color: Equation,
    pub alpha: Equation,
}

/// The buffers that vertex attributes come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Sprites,
    SpriteInputs,
    Vertices,
    Across,
    VertexInputs,
}

#[derive(Clone, Copy)]
pub enum Format {
    Floats(u8),
    /// Four bytes, each from 0 to 1.
    Color,
    Whole,
}

pub struct Attribute {
    pub location: u32,
    pub format: Format,
    pub offset: usize,
}

pub struct Stream {
    pub source: Source,
    pub stride: usize,
    pub attributes: &'static [Attribute],
}

macro_rules! attributes {
    ($type:ty: $($location:literal $field:ident $format:expr),*) => {
        &[$(Attribute { location: $location, format: $format, offset: std::mem::offset_of!($type, $field) }),*]
    };
}

const fn four_floats(location: u32, number: usize) -> Attribute {
    Attribute { location, format: Format::Floats(4), offset: number * size_of::<[f32; 4]>() }
}

const INPUTS: &[Attribute] = &[four_floats(6, 0), four_floats(7, 1), four_floats(8, 2), four_floats(9, 3)];
const SPRITE_STREAMS: &[Stream] = &[
    Stream {
        source: Source::Sprites,
        stride: size_of::<Sprite>(),
        attributes: attributes!(Sprite: 0 position Format::Floats(2), 1 size Format::Floats(2), 2 rotation Format::Floats(1),
            3 color Format::Color, 4 intensity Format::Floats(1), 5 region Format::Whole),
    },
    Stream { source: Source::SpriteInputs, stride: size_of::<ShaderInput>(), attributes: INPUTS },
];
const STRIP_STREAMS: &[Stream] = &[
    Stream {
        source: Source::Vertices,
        stride: size_of::<Vertex>(),
        attributes: attributes!(Vertex: 0 position Format::Floats(2), 1 uv Format::Floats(2), 2 color Format::Color,
            3 intensity Format::Floats(1)),
    },
    Stream { source: Source::Across, stride: size_of::<Across>(), attributes: &[four_floats(4, 0)] },
    Stream { source: Source::VertexInputs, stride: size_of::<ShaderInput>(), attributes: INPUTS },
];

/// Canvases and the pictures of the glow hold sRGB numbers, as floats.
const OF_PICTURES: Encoding = Encoding { is_linear: false, is_float: true };

impl Program {
    /// The programs that draw a group on the host's target, in order.
    pub(super) fn for_target(look: Look, encoding: Encoding, is_transparent: bool) -> impl Iterator<Item = Self> {
        let Look { shape, blend, shader, reads_scene, is_even } = look;
        let moves_alpha = reads_scene && is_transparent && blend == Blend::Alpha;
        let roles = if moves_alpha { &[Role::MovingColor, Role::MovingAlpha][..] } else { &[Role::Color] };
        let needs_ceiling = encoding.is_float && (moves_alpha || matches!(blend, Blend::Multiply | Blend::Light));
        let ceiling = Self {
            shape,
            shader: None,
            blend: Blend::Multiply,
            role: Role::Ceiling,
            encoding,
            is_even: false,
            is_for_canvas: false,
        };
        roles
            .iter()
            .map(move |&role| Self { shape, shader, blend, role, encoding, is_even, is_for_canvas: false })
            .chain(needs_ceiling.then_some(ceiling))
    }

    /// The programs that draw a group into a canvas, in order.
    pub(super) fn for_canvas(look: Look) -> impl Iterator<Item = Self> {
        Self::for_target(look, OF_PICTURES, false).map(|program| Self { is_for_canvas: true, ..program })
    }

    /// The program that draws a group into the glow's picture.
    pub(super) fn for_glow(Look { shape, shader, is_even, .. }: Look) -> Self {
        Self {
            shape,
            shader,
            blend: Blend::Add,
            role: Role::Glow,
            encoding: OF_PICTURES,
            is_even,
            is_for_canvas: false,
        }
    }

    /// The two blurs, and the program that adds the glow to the target.
    pub(super) fn of_glow_passes(encoding: Encoding) -> [Self; 3] {
        [(Role::BlurAcross, OF_PICTURES), (Role::BlurDown, OF_PICTURES), (Role::Color, encoding)].map(
            |(role, encoding)| Self {
                shape: Shape::Picture,
                shader: None,
                blend: Blend::Add,
                role,
                encoding,
                is_even: false,
                is_for_canvas: false,
            },
        )
    }

    /// All the programs that an emitter can need for a target, under an even camera.
    pub fn for_preload(preload: &Preload, encoding: Encoding, is_transparent: bool) -> impl Iterator<Item = Self> {
        let look = Look::new(preload.is_strip, preload.blend, &preload.image, preload.shading.as_ref(), true);
        let glows = preload.may_glow.then(|| Self::of_glow_passes(encoding).into_iter().chain([Self::for_glow(look)]));
        let on_target = (!preload.is_in_canvas).then(|| Self::for_target(look, encoding, is_transparent));
        let in_canvas = preload.is_in_canvas.then(|| Self::for_canvas(look));
        on_target.into_iter().flatten().chain(in_canvas.into_iter().flatten()).chain(glows.into_iter().flatten())
    }

    /// Whether it draws to a canvas or a picture of the glow, and not to the host's target.
    #[cfg(feature = "wgpu30")]
    pub fn is_for_picture(&self) -> bool {
        self.is_for_canvas || matches!(self.role, Role::Glow | Role::BlurAcross | Role::BlurDown)
    }

    /// The names of its vertex and fragment shaders.
    pub fn entry_points(&self) -> [&'static str; 2] {
        let [vertex, fragment] = match (self.shape, self.shader, self.role) {
            _ if self.is_even => ["even_sprite", "even_sprite_fragment"],
            (Shape::Sprites, None, _) => ["sprite", "sprite_fragment"],
            (Shape::Sprites, Some(_), _) => ["shaded_sprite", "shaded_sprite_fragment"],
            (Shape::Strips, None, _) => ["strip", "strip_fragment"],
            (Shape::Strips, Some(_), _) => ["shaded_strip", "shaded_strip_fragment"],
            (Shape::Picture, _, Role::BlurAcross) => ["picture", "blur_across"],
            (Shape::Picture, _, Role::BlurDown) => ["picture", "blur_down"],
            (Shape::Picture, ..) => ["picture", "add_glow"],
        };
        [vertex, if self.role == Role::Ceiling { "ceiling_fragment" } else { fragment }]
    }

    /// The values of the shaders' `override`s. A boolean is 0 or 1.
    pub fn constants(&self) -> [(&'static str, u8); 5] {
        [
            ("LINEAR", self.encoding.is_linear.into()),
            ("FLOAT", self.encoding.is_float.into()),
            ("BLEND", self.blend as u8),
            ("GLOW", (self.role == Role::Glow).into()),
            ("MOVES_ALPHA", (self.role == Role::MovingAlpha).into()),
        ]
    }

    /// They advance with each instance of a sprite, and with each vertex of a strip.
    pub fn streams(&self) -> &'static [Stream] {
        let streams = match self.shape {
            Shape::Sprites => SPRITE_STREAMS,
            Shape::Strips => STRIP_STREAMS,
            Shape::Picture => return &[],
        };
        &streams[..streams.len() - usize::from(self.shader.is_none())]
    }

    /// Light leaves alpha alone, so that it stays additive when a transparent target is composited.
    pub fn blending(&self) -> Blending {
        use {Equation::*, Factor::*};
        let (kept, over) = (Sum(Zero, One), Sum(One, OneMinusSourceAlpha));
        let (color, alpha) = match (self.blend, self.role) {
            (_, Role::MovingColor) => (over, Sum(Zero, OneMinusSourceAlpha)),
            (_, Role::MovingAlpha) => (kept, Sum(One, One)),
            (_, Role::Ceiling) => (Least, Least),
            (_, Role::Glow) => (Sum(Constant, OneMinusSourceAlpha), kept),
            (Blend::Alpha, _) => (over, over),
            (Blend::Add, _) => (over, kept),
            (Blend::Multiply, _) => (Sum(Zero, Source), over),
            (Blend::Screen, _) => (Sum(One, OneMinusSource), kept),
            // The shader adds the 1, so that a pixel that has overflowed is not multiplied by 0.
            (Blend::Light, _) if self.encoding.is_float => (Sum(Zero, Source), kept),
            (Blend::Light, _) => (Sum(Target, One), kept),
        };
        Blending { color, alpha }
    }
}

#[cfg(all(test, feature = "wgpu30"))]
mod tests {
    use std::mem::offset_of;

    use super::{super::*, *};
    use crate::{image::MAX_REGIONS, render::sources};

    #[test]
    fn the_shaders_have_the_layouts_and_sizes_of_the_structs() {
        assert_eq!(
            [INPUTS[2].offset, INPUTS[3].offset],
            [offset_of!(ShaderInput, alpha), offset_of!(ShaderInput, frame)]
        );
        let blends = [Blend::Alpha, Blend::Add, Blend::Multiply, Blend::Screen, Blend::Light];
        assert_eq!(blends.map(|blend| blend as usize), [0, 1, 2, 3, 4]);
        let sizes = format!("const MAX_REGIONS = {MAX_REGIONS};\nconst UNIFORMS_WIDTH = {UNIFORMS_WIDTH}u;");
        assert!(sources::plain().contains(&sizes));

        let module = wgpu::naga::front::wgsl::parse_str(&sources::glow()).unwrap();
        let layout = |name: &str| {
            let found = module.types.iter().find(|each| each.1.name.as_deref() == Some(name)).unwrap().1;
            let wgpu::naga::TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is no struct") };
            members.iter().map(|member| member.offset).chain([*span]).map(|it| it as usize).collect::<Vec<_>>()
        };
        macro_rules! fields {
            ($name:ty: $($field:ident),*) => { [$(offset_of!($name, $field),)* size_of::<$name>()] };
        }
        assert_eq!(layout("Camera"), fields!(CameraBlock: clip_from_world, tint, scene_area, pixels, script_pixel));
        assert_eq!(layout("Glow"), fields!(GlowBlock: area, size, spacing, gain));
    }
}
