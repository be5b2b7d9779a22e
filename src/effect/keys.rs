//! The one table of the keys of emitters and beams. Reading, validation, suggestions and the editor all go by it.
//!
//! A *numeric* key is a [`Key`]. Its value is held in [`Keys`], and may change in each step, because a script can give
//! it a `function(e)` or an `fx.param`. Any other key is a [`Setting`], which is read once, as the script loads.
//!
//! To add a key, add its row, use it in `script/read/`, and describe it in the manual and in `moonspark.d.lua`. The
//! tests of the docs hold both of those files to the table.

use std::ops::{Index, IndexMut};

use self::Bound::*;
use super::{description::Order, shape::Figure};
use crate::{
    Blend, Filter,
    image::BUILTIN_NAMES,
    ir::{Column, column},
};

pub const GREATEST_INTENSITY: f32 = 1e4;
/// The default of a number that a script must give.
const REQUIRED: f64 = f64::NAN;

/// What a key accepts. A numeric key also accepts a function or a param.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Number,
    NumberOrCurve,
    /// A number or `fx.range`.
    Range,
    /// A number, `fx.range` or `fx.curve`.
    RangeOrCurve,
    Pair,
    /// A colour, `fx.range` or `fx.gradient`.
    Color,
    ColorOrGradient,
    Shape,
    /// One of the key's [`Spec::words`]. A `texture` may also be a path or a list.
    Choice,
    Flag,
    /// A form that only this key has, such as a function or a table of the script's own names.
    Other,
}

/// Which numbers a key accepts. No key accepts NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Finite,
    NotNegative,
    /// Above 0, or `math.huge`.
    Span,
    /// 0 or more, or `math.huge`.
    Count,
    Whole,
    WholeFrom(u32),
}

/// The table that a key is written in.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is named for its key or its function")]
pub enum Owner {
    Emitter,
    Beam,
    /// Both an emitter and a beam.
    Both,
    /// A canvas also has [some keys](OF_CANVAS_TOO) of an emitter.
    Canvas,
    Shadow,
    Collide,
    Trail,
    Neighbors,
}

/// The meanings of `align`.
#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    None,
    Velocity,
    Ground,
}

/// A row of the table.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "editor"), expect(dead_code, reason = "only the editor reads some fields"))]
pub struct Spec {
    pub name: &'static str,
    pub owner: Owner,
    pub form: Form,
    pub bound: Bound,
    /// A number; each part of a pair or a colour; 0 for `false`; or an index into `words`.
    pub default: f64,
    /// The strings that have a meaning of their own for this key, in the order that messages list them.
    pub words: &'static [&'static str],
    /// The owner of the keys within this key, if its value is a table of keys.
    pub inner: Option<Owner>,
    /// Lua for the value that the editor adds the key with, if the default can't be written or would do nothing.
    pub example: Option<&'static str>,
    /// The numbers that the editor offers, if they are fewer than `bound` allows.
    pub offered: Option<Bound>,
}

/// A key that is not numeric.
pub struct Setting<T: 'static = ()> {
    pub spec: Spec,
    /// For a choice, what each of its words stands for.
    pub meanings: &'static [T],
}

/// Declares [`Key`], a constant for each [`Setting`], and [`TABLE`].
///
/// A row starts with an identifier, the name in scripts, the [`Owner`] and the [`Form`]. A numeric row goes on with its
/// [`Bound`] and default, and a choice with its words. Any row may end with other fields of [`Spec`].
macro_rules! table {
    (
        numeric { $($key:ident $name:literal $owner:ident $form:ident $bound:expr, $default:expr
            $(, $field:ident: $value:expr)*;)* }
        settings { $($setting:ident $its_name:literal $its_owner:ident $its_form:ident
            $(<$type:ty> [$($word:literal $meaning:expr),*])? $(, $its_field:ident: $its_value:expr)*;)* }
    ) => {
        /// A key whose value is numbers, and that may be a `function(e)`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Key { $($key),* }

        pub const NUMERIC: &[Key] = &[$(Key::$key),*];

        $(pub const $setting: Setting<$($type)?> = Setting {
            spec: Spec { $(words: &[$($word),*],)? $($its_field: $its_value,)*
                ..Spec::new($its_name, Owner::$its_owner, Form::$its_form, Finite, 0.0) },
            meanings: &[$($($meaning),*)?],
        };)*

        /// Every row. The numeric keys come first, in the order of [`Key`].
        const TABLE: &[Spec] = &[
            $(Spec { $($field: $value,)* ..Spec::new($name, Owner::$owner, Form::$form, $bound, $default) },)*
            $($setting.spec),*
        ];
    };
}

table! {
    // A key's position here numbers its random draw, so moving a row changes every effect. `Shape` must stay last.
    numeric {
        Rate             "rate"               Emitter NumberOrCurve NotNegative,  0.0;
        RateOverDistance "rate_over_distance" Emitter Number        NotNegative,  0.0;
        Burst            "burst"              Emitter Range         NotNegative,  0.0, offered: Some(WholeFrom(0));
        Population       "population"         Emitter Number        Count,        0.0, offered: Some(WholeFrom(0));
        Lifetime         "lifetime"           Emitter Range         Span,         1.0;
        Speed            "speed"              Emitter Range         Finite,       0.0;
        Direction        "direction"          Emitter Range         Finite,       0.0, words: &["outward"];
        Spread           "spread"             Emitter Number        Finite,       0.0;
        InheritVelocity  "inherit_velocity"   Emitter Number        Finite,       0.0;
        Gravity          "gravity"            Emitter Pair          Finite,       0.0;
        Drag             "drag"               Emitter NumberOrCurve Finite,       0.0;
        Size             "size"               Both    RangeOrCurve  NotNegative,  8.0;
        Scale            "scale"              Both    RangeOrCurve  Finite,       1.0;
        Rotation         "rotation"           Both    Range         Finite,       0.0;
        Spin             "spin"               Both    Range         Finite,       0.0;
        Alpha            "alpha"              Both    RangeOrCurve  Finite,       1.0;
        Intensity        "intensity"          Both    NumberOrCurve NotNegative,  1.0;
        Frame            "frame"              Both    RangeOrCurve  Finite,       0.0;
        Layer            "layer"              Both    Number        Whole,        0.0;
        From             "from"               Beam    Pair          Finite,       0.0;
        To               "to"                 Beam    Pair          Finite,       0.0;
        Spline           "spline"             Beam    Choice        Finite,       0.0, words: &super::Spline::NAMES;
        Density          "density"            Beam    Number        WholeFrom(1), 16.0;
        Color            "color"              Both    Color         Finite,       1.0;
        Radius           "radius"             Collide Range         NotNegative,  0.0, words: &["size"];
        Bounce           "bounce"             Collide Range         NotNegative,  0.0;
        Friction         "friction"           Collide Range         NotNegative,  0.0;
        ScaleX           "scale_x"            Both    RangeOrCurve  Finite,       1.0;
        ScaleY           "scale_y"            Both    RangeOrCurve  Finite,       1.0;
        Additive         "additive"           Both    RangeOrCurve  Finite,       0.0;
        Glow             "glow"               Both    Number        NotNegative,  0.0;
        Z                "z"                  Both    Range         Finite,       0.0;
        Tilt             "tilt"               Both    Number        Finite,       1.0;
        Shape            "shape"              Emitter Shape         Finite,       0.0, example: Some("fx.circle(20)");
    }
    settings {
        NAME            "name"          Both      Other;
        SPACE           "space"         Emitter   Choice<bool> ["world" false, "local" true];
        BEAM_SPACE      "space"         Beam      Choice<bool> ["world" false, "local" true], default: 1.0;
        TEXTURE         "texture"       Both      Choice, words: &BUILTIN_NAMES;
        FILTER          "filter"        Both      Choice<Filter> ["linear" Filter::Linear, "nearest" Filter::Nearest];
        PIVOT           "pivot"         Both      Pair, default: 0.5;
        ALIGN           "align"         Both      Choice<Align> ["velocity" Align::Velocity, "none" Align::None,
                                                  "ground" Align::Ground], default: 1.0;
        MONOCHROME      "monochrome"    Both      Flag;
        BLEND           "blend"         Both      Choice<Blend> ["alpha" Blend::Alpha, "add" Blend::Add,
                                                  "multiply" Blend::Multiply, "screen" Blend::Screen, "light" Blend::Light];
        DRAW            "draw"          Both      Choice<bool> ["sprites" false, "ribbon" true];
        ORDER           "order"         Both      Choice<Order> ["newest_in_front" Order::Newest,
                                                  "oldest_in_front" Order::Oldest, "lowest_in_front" Order::Lowest];
        SNAP            "snap"          Both      Number, bound: NotNegative;
        SHADOW          "shadow"        Both      Other, inner: Some(Owner::Shadow), example: Some("{ alpha = 0.4 }");
        BEHIND          "behind"        Both      Number, bound: Whole, example: Some("-1");
        FRAME_BLEND     "frame_blend"   Both      Flag;
        PIXEL           "pixel"         Both      Other;
        MAPS            "maps"          Both      Other;
        ATTRS           "attrs"         Both      Other;
        SPAWN           "spawn"         Both      Other;
        UPDATE          "update"        Both      Other;
        DELAY           "delay"         Emitter   Range, bound: NotNegative;
        DURATION        "duration"      Emitter   Number, bound: Count, default: f64::INFINITY,
                                                  example: Some("1"), offered: Some(Span);
        LOOP            "loop"          Emitter   Flag;
        MAX_PARTICLES   "max_particles" Emitter   Number, bound: Count, default: 10_000.0, offered: Some(WholeFrom(0));
        OVERFLOW        "overflow"      Emitter   Choice<bool> ["recycle" true, "drop" false];
        TRAIL           "trail"         Emitter   Other, inner: Some(Owner::Trail), example: Some("{ duration = 0.3 }");
        ON_DEATH        "on_death"      Emitter   Other;
        COLLIDE         "collide"       Emitter   Other, inner: Some(Owner::Collide), example: Some("{ bounce = 0.5 }");
        ON_COLLIDE      "on_collide"    Emitter   Other;
        NEIGHBORS       "neighbors"     Emitter   Other, inner: Some(Owner::Neighbors), example: Some("{ radius = 20 }");
        ESSENTIAL       "essential"     Emitter   Flag;
        WITH            "with"          Collide   Other, example: Some("'default'");
        KILL            "kill"          Collide   Flag;
        STRANDS         "strands"       Beam      Number, bound: WholeFrom(0), default: 1.0;
        NODES           "nodes"         Beam      Number, bound: WholeFrom(0), default: 5.0;
        POINT           "point"         Beam      Other;
        TRAIL_DURATION  "duration"      Trail     Number, bound: Span, default: REQUIRED, example: Some("0.3");
        TRAIL_WIDTH     "width"         Trail     NumberOrCurve, default: 1.0;
        TRAIL_ALPHA     "alpha"         Trail     NumberOrCurve, default: 1.0;
        TRAIL_COLOR     "color"         Trail     ColorOrGradient, default: 1.0;
        TRAIL_TEXTURE   "texture"       Trail     Choice, words: &BUILTIN_NAMES;
        TRAIL_PIXEL     "pixel"         Trail     Other;
        SHADOW_ALPHA    "alpha"         Shadow    Number, bound: NotNegative, default: 0.5;
        SHADOW_SCALE    "scale"         Shadow    Number, bound: NotNegative, default: 1.5;
        SHADOW_LAYER    "layer"         Shadow    Number, bound: Whole, example: Some("-1");
        SHADOW_TEXTURE  "texture"       Shadow    Choice, words: &BUILTIN_NAMES;
        CELL            "cell"          Canvas    Number, bound: Span, example: Some("4");
        NEIGHBOR_RADIUS "radius"        Neighbors Number, bound: Span, default: REQUIRED, example: Some("20");
        NEIGHBOR_MAX    "max"           Neighbors Number, bound: WholeFrom(1), default: 32.0;
    }
}

// The keys of a script's other tables. The editor doesn't offer these, so only their readers need more than the names.
pub const OF_EFFECT: &[&str] =
    &["params", "start", "tick", "events", "duration", "fade_out", "prewarm", "frame_rate", "children", "preview"];
pub const OF_BEHAVIOR: &[&str] =
    &["name", "params", "attrs", "spawn", "update", "on_collide", "on_death", "point", "pixel"];
const OF_CANVAS_TOO: &[&str] = &["name", "layer", "blend", "glow", "pixel", "maps"];
pub const OF_PREVIEW: &[&str] = &["background", "bloom", "drive", "colliders", "shared", "backdrop"];
pub const OF_COLLIDER: &[&str] =
    &["line", "circle", "rect", "polygon", "tiles", "cell", "at", "one_way", "group", "tag"];
pub const OF_FIELD: &[&str] = &["columns", "rows", "rect", "values"];
pub const OF_PARAM: &[&str] = &["default", "min", "max", "choices", "kind"];
pub const OF_MASK: &[&str] = &["color"];
pub const OF_SHEET: &[&str] = &["columns", "rows", "tag"];
pub const OF_BURST: &[&str] = &["time", "count"];

impl Spec {
    const fn new(name: &'static str, owner: Owner, form: Form, bound: Bound, default: f64) -> Self {
        Self { name, owner, form, bound, default, words: &[], inner: None, example: None, offered: None }
    }
}

impl Owner {
    /// The rows of the keys that may be written in this table.
    pub(crate) fn specs(self) -> impl Iterator<Item = &'static Spec> {
        let shares = move |spec: &Spec| match self {
            Self::Canvas => OF_CANVAS_TOO.contains(&spec.name),
            _ => matches!(self, Self::Emitter | Self::Beam),
        };
        TABLE.iter().filter(move |spec| spec.owner == self || spec.owner == Self::Both && shares(spec))
    }

    /// The names of the keys that may be written in this table.
    pub fn names(self) -> Vec<&'static str> {
        self.specs().map(|spec| spec.name).collect()
    }

    /// The owner of the keys within an emitter's key, if the value of that key is a table of keys.
    pub fn within(key: &str) -> Option<Self> {
        Self::Emitter.specs().find(|spec| spec.name == key)?.inner
    }
}

impl Key {
    /// The keys that give a newborn its look, with the columns that each sets.
    pub const OF_LOOK: [(Key, &[Column]); 11] = [
        (Key::Z, &[column::Z]),
        (Key::Size, &[column::SIZE]),
        (Key::Scale, &[column::SCALE_X, column::SCALE_Y]),
        (Key::Rotation, &[column::ROTATION]),
        (Key::Spin, &[column::SPIN]),
        (Key::Alpha, &[column::ALPHA]),
        (Key::Frame, &[column::FRAME]),
        (Key::Color, &[column::R, column::G, column::B, column::ALPHA]),
        (Key::ScaleX, &[column::SCALE_X]),
        (Key::ScaleY, &[column::SCALE_Y]),
        (Key::Additive, &[column::ADDITIVE]),
    ];

    /// The numeric keys of `collide`, with the column that each sets.
    pub const OF_COLLIDE: [(Key, &[Column]); 3] =
        [(Key::Radius, &[column::RADIUS]), (Key::Bounce, &[column::BOUNCE]), (Key::Friction, &[column::FRICTION])];

    pub fn spec(self) -> &'static Spec {
        &TABLE[self as usize]
    }

    /// The key's numbers within [`Keys`]. A colour has eight, as has a [shape](Figure::slots); other keys have two.
    #[inline]
    pub fn slots(self) -> std::ops::Range<usize> {
        self.first_slot()..self.first_slot() + if matches!(self, Key::Color | Key::Shape) { 8 } else { 2 }
    }

    #[inline]
    const fn first_slot(self) -> usize {
        2 * self as usize + if self as usize > Key::Color as usize { 6 } else { 0 }
    }

    /// Checks the numbers that the key's function returned, and lays them out as the key's slots.
    pub fn slots_from(self, numbers: &[f64]) -> Result<[f64; 8], String> {
        let Spec { form, bound, .. } = *self.spec();
        let check = |number: f64| bound.check(number);
        let repeated = |slots: &[f64]| Ok(std::array::from_fn(|slot| slots[slot % slots.len()]));
        match (form, numbers) {
            (Form::Number, &[one, ..]) if matches!(self, Key::Layer | Key::Density) => Ok([check(one.floor())?; 8]),
            (Form::Shape, _) => Figure::slots(numbers),
            (Form::Number | Form::NumberOrCurve, &[one, ..]) | (Form::Range | Form::RangeOrCurve, &[one]) => {
                Ok([check(one)?; 8])
            }
            (Form::Range | Form::RangeOrCurve, &[a, b, ..]) if a != b && !(b - a).is_finite() && !(a + b).is_nan() => {
                Err("must be a range with finite ends".into())
            }
            (Form::Range | Form::RangeOrCurve | Form::Pair, &[a, b, ..]) => repeated(&[check(a)?, check(b)?]),
            (Form::Color, &[r, g, b, ref rest @ ..]) => {
                repeated(&[check(r)?, check(g)?, check(b)?, check(rest.first().copied().unwrap_or(1.0))?])
            }
            (Form::Pair, _) => Err("must be a function that returns two numbers, x and y".into()),
            (Form::Color, _) => Err("must be a function that returns three numbers: r, g and b".into()),
            (Form::Choice, _) => Err("must be a function that returns the name of a spline".into()),
            _ => Err("must be a function that returns a number, but it returned nothing".into()),
        }
    }
}

impl Bound {
    /// What is wrong with `number`, as the end of a sentence that starts with the key's name.
    #[inline]
    pub fn check(self, number: f64) -> Result<f64, String> {
        let finite = (number as f32).is_finite();
        let wanted = match self {
            Self::Span if (number as f32) > 0.0 => return Ok(number),
            Self::Span => "above 0".into(),
            Self::Count if number >= 0.0 => return Ok(number),
            _ if !finite && self != Self::Count => "a finite number".into(),
            Self::NotNegative | Self::Count if number.is_nan() || number < 0.0 => "0 or more".into(),
            Self::Whole if number.fract() != 0.0 => "a whole number".into(),
            Self::WholeFrom(least) if number.fract() != 0.0 || number < least.into() => {
                format!("a whole number from {least}")
            }
            _ => return Ok(number),
        };
        let shown = if number.abs() < 1e15 { number.to_string() } else { format!("{number:e}") };
        Err(format!("must be {wanted}, not {shown}"))
    }
}

/// The numbers of every [`Key`]: the two ends of a range, the two parts of a pair, or two colours.
#[derive(Clone, Debug, PartialEq)]
pub struct Keys(pub [f64; Key::Shape.first_slot() + 8]);

impl Default for Keys {
    fn default() -> Self {
        let mut keys = Self([0.0; _]);
        NUMERIC.iter().for_each(|&key| keys[key].fill(key.spec().default));
        keys
    }
}

impl Keys {
    #[inline]
    pub fn one(&self, key: Key) -> f64 {
        self.0[key.first_slot()]
    }

    /// The `intensity` or the `glow` that is drawn.
    #[inline]
    pub fn brightness(&self, key: Key) -> f32 {
        let brightness = self.one(key) as f32;
        if brightness < GREATEST_INTENSITY { brightness } else { GREATEST_INTENSITY }
    }

    /// Sets a key from the numbers that its function returned.
    pub fn set(&mut self, key: Key, numbers: &[f64]) -> Result<(), String> {
        key.slots_from(numbers).map(|slots| self.put(key, &slots))
    }

    /// Sets a key to what [`Key::slots_from`] gave.
    #[inline]
    pub fn put(&mut self, key: Key, slots: &[f64; 8]) {
        match key {
            Key::Color | Key::Shape => self[key].copy_from_slice(slots),
            _ => self.0[key.first_slot()..][..2].copy_from_slice(&slots[..2]),
        }
    }
}

impl Index<Key> for Keys {
    type Output = [f64];

    #[inline]
    fn index(&self, key: Key) -> &[f64] {
        &self.0[key.slots()]
    }
}

impl IndexMut<Key> for Keys {
    #[inline]
    fn index_mut(&mut self, key: Key) -> &mut [f64] {
        &mut self.0[key.slots()]
    }
}
