//! What a script describes, once it has been read and checked.

use std::{borrow::Cow, sync::Arc};

use super::{
    keys::{Key, Keys},
    param_key::ParamKey,
    schedule::Schedule,
    shape::Region,
};
use crate::{
    Blend, Collider, Filter, Image,
    compile::{Place, Rule, Schema},
    curve::Curve,
    image::Sheet,
    ir::surface::Reading,
    level::SharedValue,
    neighbors::Neighbors,
};

/// Numbers a function of the effect's script.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FunctionId(pub usize);

#[derive(Default)]
pub struct Effect {
    pub schema: Arc<Schema>,
    /// Beams too, in the order of `schema.emitters`.
    pub emitters: Vec<Emitter>,
    /// In the order of `schema.scopes`.
    pub definitions: Vec<Definition>,
    pub preview: Preview,
    pub scenery: Scenery,
    pub drive: Option<FunctionId>,
    /// Whether any of the definitions has a `frame_rate`.
    pub has_frame_rate: bool,
    /// Where the script made it.
    pub place: Place,
}

/// The keys of one `fx.effect`: the script's own, or a child's.
#[derive(Default)]
pub struct Definition {
    /// The params' numbers for a new instance.
    pub defaults: Vec<f64>,
    pub start: Option<FunctionId>,
    pub tick: Option<FunctionId>,
    pub events: Vec<(String, FunctionId)>,
    /// Infinite if it has none.
    pub duration: f64,
    pub fade_out: Option<f64>,
    pub prewarm: f64,
    /// How many times a second its picture changes.
    pub frame_rate: Option<f64>,
    /// Whether any emitter's `delay` is a range or a param.
    pub has_varying_delays: bool,
}

/// What a `preview` has in place of a game's world.
#[derive(Default)]
pub struct Scenery {
    pub colliders: Vec<Collider>,
    pub shared: Vec<(String, SharedValue)>,
    pub backdrop: Option<Arc<Image>>,
}

/// How a script asks tools to show it: its `preview` table.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Preview {
    /// sRGB red, green, blue and alpha, if it names a colour.
    pub background: Option<[f64; 4]>,
    /// The strength of bloom; 0 for none.
    pub bloom: f32,
}

pub struct Emitter {
    /// What its name adds to its draws.
    pub name_key: u64,
    /// Where its table starts, and the key that makes it draw strips, if any does.
    pub place: Place,
    pub strip_place: Place,
    /// The keys that are numbers. Those with a function hold a placeholder.
    pub keys: Keys,
    pub functions: Vec<(Key, FunctionId)>,
    pub param_keys: Vec<ParamKey>,
    /// For the editor. It is empty in a build with none.
    #[cfg_attr(not(feature = "editor"), expect(dead_code, reason = "only the editor reads it"))]
    pub written: Vec<WrittenKey>,
    pub rules: [Option<FunctionId>; Rule::ALL.len()],
    pub schedule: Schedule,
    pub max_particles: usize,
    pub recycles: bool,
    pub local: bool,
    /// Its `shape`, if that is fixed and no figure.
    pub region: Option<Region>,
    /// The folder that its paths are from.
    pub folder: String,
    /// Multiplies `drag` over a life.
    pub drag: Option<Curve>,
    pub outward: bool,
    /// False if `spread` is only the default for having no `direction`.
    pub has_spread: bool,
    pub look: Look,
    pub image: Arc<Image>,
    pub sheet: Sheet,
    /// The width that is its `size`, if that comes from its texture.
    pub natural_size: Option<f32>,
    pub blend: Blend,
    pub filter: Filter,
    pub ribbon: bool,
    pub trail: Option<Trail>,
    pub beam: Option<Beam>,
    pub shadow: Option<Shadow>,
    /// Set if it is a canvas, which has no particles; and the number of the canvas that it is drawn into.
    pub canvas: Option<Canvas>,
    pub drawn_into: Option<usize>,
    pub collision: Option<Collision>,
    pub neighbors: Option<Neighbors>,
    /// Whether the runtime's quality leaves it alone.
    pub is_essential: bool,
    /// The pixel rule of each [`Part`].
    pub pixels: [Option<FunctionId>; 2],
    /// The entries of `maps`.
    pub map_names: Vec<String>,
    pub maps: Arc<[Arc<Image>]>,
    /// Whether it [shades](Self::shades) any part.
    pub is_shaded: bool,
    /// False if it is a canvas or is in one, or has `shadow` or `behind`. It may then be drawn in several places of the order.
    pub is_plainly_placed: bool,
    /// Whether it is plainly placed, and draws only sprites, which are in birth order, don't lie flat and have no shader.
    pub has_plain_sprites: bool,
}

/// A key that the script has given.
#[cfg_attr(not(feature = "editor"), expect(dead_code, reason = "only the editor reads it"))]
pub struct WrittenKey {
    /// After that of its table and a dot, if it is within another key.
    pub name: String,
    pub place: Place,
    /// In a few words.
    pub value: String,
}

/// What an emitter draws, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Trails,
    Particles,
}

impl Part {
    pub const ALL: [Self; 2] = [Self::Trails, Self::Particles];

    /// The name of its pixel rule.
    pub fn rule_name(self) -> &'static str {
        ["trail.pixel", "pixel"][self as usize]
    }
}

/// Which of an emitter's sprites is in front.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Newest,
    Oldest,
    Lowest,
    /// The sprite for which a number of its particle is highest.
    By(Reading),
}

/// The dark sprite that lies on the ground under each particle.
pub struct Shadow {
    pub alpha: f32,
    pub scale: f32,
    /// `None` for one below the emitter's lowest.
    pub layer: Option<i32>,
    pub image: Arc<Image>,
}

/// A picture of the view that some emitters are drawn into, and that is then drawn through a pixel rule.
#[derive(Clone, Copy)]
pub struct Canvas {
    /// The width of one of its pixels in the world. `None` if they are the target's.
    pub cell: Option<f64>,
}

impl Canvas {
    /// The most in an effect and its children. Each is a pass over the whole view.
    pub const MOST: usize = 8;
    pub const LARGEST_CELL: f64 = 1e6;
}

/// The keys of `collide` that are not numbers.
#[derive(Default)]
pub struct Collision {
    /// `None` for all.
    pub groups: Option<Vec<String>>,
    pub kills: bool,
    /// Whether the radius is half the drawn width.
    pub follows_size: bool,
}

/// How an emitter's particles look, beyond their attributes.
pub struct Look {
    pub size: Curve,
    pub scale: Curve,
    /// Those of `scale_x` and `scale_y`.
    pub stretch: [Curve; 2],
    pub alpha: Curve,
    pub additive: Curve,
    pub intensity: Option<Curve>,
    pub gradient: [Curve; 4],
    pub frame: Curve,
    /// Each frame's width, and each frame's height, for a `size` of 1.
    pub frames: [Vec<f32>; 2],
    pub pivot: [f32; 2],
    /// These two are for an `align` of `"velocity"` and of `"ground"`.
    pub aligned: bool,
    pub lies_flat: bool,
    /// The layer of the particles that are further up the screen than their instance.
    pub behind: Option<i32>,
    pub blends_frames: bool,
    pub order: Order,
    /// The pixels between the points of a grid.
    pub snap: Option<f64>,
}

#[derive(Clone)]
pub struct Trail {
    pub duration: f64,
    pub width: Curve,
    pub alpha: Curve,
    pub color: Option<[Curve; 4]>,
    pub image: Arc<Image>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beam {
    pub strands: usize,
    pub nodes: usize,
    /// `from` and `to`, where they are functions of the strand.
    pub ends: [Option<FunctionId>; 2],
}

/// Held in [`Key::Spline`] as its place in [`Spline::CHOICES`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spline {
    CatmullRom,
    Line,
    Bezier,
}

impl Spline {
    pub const NAMES: [&str; 3] = ["catmull_rom", "line", "bezier"];
    pub const CHOICES: [(&str, Spline); 3] =
        [(Self::NAMES[0], Self::CatmullRom), (Self::NAMES[1], Self::Line), (Self::NAMES[2], Self::Bezier)];
}

impl Emitter {
    #[inline]
    pub fn rule(&self, rule: Rule) -> Option<FunctionId> {
        self.rules[rule as usize]
    }

    /// Whether nothing but gravity and a steady drag moves its particles, and nothing needs their places in each step.
    #[inline]
    pub fn is_analytic(&self) -> bool {
        self.rule(Rule::Update).is_none()
            && self.rule(Rule::OnDeath).is_none()
            && self.trail.is_none()
            && self.beam.is_none()
            && self.collision.is_none()
            && self.drag.is_none()
    }

    /// Whether a part is drawn with a shader of its own.
    pub fn shades(&self, part: Part) -> bool {
        let adds = self.blend == Blend::Alpha && (self.varies(Key::Additive) || self.keys[Key::Additive] != [0.0; 2]);
        let has_need = match part {
            Part::Trails => self.trail.is_some() && adds,
            Part::Particles => adds || self.look.blends_frames || self.canvas.is_some(),
        };
        has_need || self.pixels[part as usize].is_some()
    }

    /// Whether all its particles must have moved before `update` runs on any.
    #[inline]
    pub fn moves_first(&self) -> bool {
        self.neighbors.is_some() && self.rule(Rule::Update).is_some()
    }

    pub fn has_drag(&self) -> bool {
        self.varies(Key::Drag) || self.keys.one(Key::Drag) != 0.0
    }

    #[inline]
    pub fn inherits_in_the_world(&self) -> bool {
        !self.local && (self.varies(Key::InheritVelocity) || self.keys.one(Key::InheritVelocity) != 0.0)
    }

    /// Whether a key that is one number is above 0, or is a function or a param.
    pub fn may_be_above_zero(&self, key: Key) -> bool {
        self.keys.one(key) > 0.0 || self.varies(key)
    }

    pub fn varies(&self, key: Key) -> bool {
        self.functions.iter().any(|function| function.0 == key) || self.param_keys.iter().any(|it| it.key == key)
    }

    /// Whether its `lifetime` lets an age grow too large for a float to count frames smoothly.
    pub fn lives_long(&self) -> bool {
        self.keys[Key::Lifetime].iter().any(|&lifetime| lifetime >= crate::ir::LARGE)
    }

    #[inline]
    pub fn has_varying_keys(&self) -> bool {
        !self.functions.is_empty() || !self.param_keys.is_empty()
    }
}

impl Trail {
    /// With an instance's own curves for those that are params.
    #[inline]
    pub fn for_instance(&self, params: &[f64]) -> Cow<'_, Self> {
        let own = |curve: &Curve| curve.for_instance(params).into_owned();
        if [&self.width, &self.alpha].into_iter().chain(self.color.iter().flatten()).all(|curve| curve.param.is_none())
        {
            return Cow::Borrowed(self);
        }
        let color = self.color.as_ref().map(|channels| channels.each_ref().map(own));
        Cow::Owned(Self { width: own(&self.width), alpha: own(&self.alpha), color, ..self.clone() })
    }
}
