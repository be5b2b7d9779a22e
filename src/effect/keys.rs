//! The one table of the keys that scripts may use. Reading, validation and suggestions all go by it.

use std::ops::{Index, IndexMut};

use super::shape::Figure;
use crate::ir::{Column, column};

pub const GREATEST_INTENSITY: f32 = 1e4;

/// A key whose value is numbers, and that may be a `function(e)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Rate,
    RateOverDistance,
    Burst,
    Population,
    Lifetime,
    Speed,
    Direction,
    Spread,
    InheritVelocity,
    Gravity,
    Drag,
    Size,
    Scale,
    Rotation,
    Spin,
    Alpha,
    Intensity,
    Frame,
    Layer,
    From,
    To,
    Spline,
    Density,
    /// This and the last take eight slots, and the others take two.
    Color,
    Radius,
    Bounce,
    Friction,
    ScaleX,
    ScaleY,
    Additive,
    /// As [`Figure::slots`] gives it.
    Shape,
}

/// What a key accepts, besides a function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Number,
    NumberOrCurve,
    /// A number or `fx.range`.
    Range,
    /// A number, `fx.range` or `fx.curve`.
    RangeOrCurve,
    Pair,
    Color,
    Spline,
    Shape,
}

/// Which numbers a key accepts. None accepts NaN.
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Emitter,
    Beam,
    Both,
    /// An emitter's `collide` table.
    Collide,
}

pub struct Spec {
    pub key: Key,
    pub name: &'static str,
    pub owner: Owner,
    pub form: Form,
    pub bound: Bound,
    pub default: f64,
}

macro_rules! specs {
    ($($key:ident $name:literal $owner:ident $form:ident $bound:expr, $default:expr;)*) => {{
        use Bound::*;
        &[$(Spec { key: Key::$key, name: $name, owner: Owner::$owner, form: Form::$form, bound: $bound, default: $default }),*]
    }};
}

/// In the order of [`Key`].
pub const NUMERIC: &[Spec] = specs! {
    Rate             "rate"               Emitter NumberOrCurve NotNegative,  0.0;
    RateOverDistance "rate_over_distance" Emitter Number        NotNegative,  0.0;
    Burst            "burst"              Emitter Number        NotNegative,  0.0;
    Population       "population"         Emitter Number        Count,        0.0;
    Lifetime         "lifetime"           Emitter Range         Span,         1.0;
    Speed            "speed"              Emitter Range         Finite,       0.0;
    Direction        "direction"          Emitter Range         Finite,       0.0;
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
    Spline           "spline"             Beam    Spline        Finite,       0.0;
    Density          "density"            Beam    Number        WholeFrom(1), 16.0;
    Color            "color"              Both    Color         Finite,       1.0;
    Radius           "radius"             Collide Range         NotNegative,  0.0;
    Bounce           "bounce"             Collide Range         NotNegative,  0.0;
    Friction         "friction"           Collide Range         NotNegative,  0.0;
    ScaleX           "scale_x"            Both    RangeOrCurve  Finite,       1.0;
    ScaleY           "scale_y"            Both    RangeOrCurve  Finite,       1.0;
    Additive         "additive"           Both    RangeOrCurve  Finite,       0.0;
    Shape            "shape"              Emitter Shape         Finite,       0.0;
};

/// The keys of emitters and beams that are not numeric.
const OTHERS: &[(Owner, &[&str])] = &[
    (
        Owner::Both,
        &[
            "name",
            "space",
            "texture",
            "filter",
            "pivot",
            "align",
            "monochrome",
            "blend",
            "draw",
            "order",
            "snap",
            "frame_blend",
            "pixel",
            "maps",
            "attrs",
            "spawn",
            "update",
        ],
    ),
    (
        Owner::Emitter,
        &[
            "delay",
            "duration",
            "loop",
            "max_particles",
            "overflow",
            "trail",
            "on_death",
            "collide",
            "on_collide",
            "neighbors",
            "essential",
        ],
    ),
    (Owner::Collide, &["with", "kill"]),
    (Owner::Beam, &["strands", "nodes", "point"]),
];

pub const OF_EFFECT: &[&str] =
    &["params", "start", "tick", "events", "duration", "fade_out", "prewarm", "children", "preview"];
pub const OF_PREVIEW: &[&str] = &["background", "bloom", "drive", "colliders", "shared", "backdrop"];
pub const OF_COLLIDER: &[&str] = &["line", "circle", "rect", "polygon", "tiles", "cell", "at", "group", "tag"];
pub const OF_FIELD: &[&str] = &["columns", "rows", "rect", "values"];
pub const OF_NEIGHBORS: &[&str] = &["radius", "max"];
pub const OF_PARAM: &[&str] = &["default", "min", "max", "choices", "kind"];
pub const OF_TRAIL: &[&str] = &["duration", "width", "alpha", "color", "texture", "pixel"];
pub const OF_MASK: &[&str] = &["color"];
pub const OF_SHEET: &[&str] = &["columns", "rows"];
pub const OF_BURST: &[&str] = &["time", "count"];

/// Every key of an emitter, of a beam, or of `collide`.
pub fn names(owner: Owner) -> Vec<&'static str> {
    let numeric = NUMERIC.iter().map(|spec| (spec.owner, spec.name));
    let others = OTHERS.iter().flat_map(|(owner, names)| names.iter().map(|name| (*owner, *name)));
    let is_its = |of: Owner| of == owner || of == Owner::Both && owner != Owner::Collide;
    numeric.chain(others).filter(|key| is_its(key.0)).map(|key| key.1).collect()
}

impl Key {
    /// The keys that give a newborn its look, with the columns that each sets.
    pub const OF_LOOK: [(Key, &[Column]); 10] = [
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

    /// Those of `collide`, likewise.
    pub const OF_COLLIDE: [(Key, &[Column]); 3] =
        [(Key::Radius, &[column::RADIUS]), (Key::Bounce, &[column::BOUNCE]), (Key::Friction, &[column::FRICTION])];

    pub fn spec(self) -> &'static Spec {
        &NUMERIC[self as usize]
    }

    #[inline]
    pub fn slots(self) -> std::ops::Range<usize> {
        self.first_slot()..self.first_slot() + if matches!(self, Key::Color | Key::Shape) { 8 } else { 2 }
    }

    #[inline]
    const fn first_slot(self) -> usize {
        2 * self as usize + if self as usize > Key::Color as usize { 6 } else { 0 }
    }

    /// Its slots, from the first, given the numbers that its function returned.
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
            (Form::Spline, _) => Err("must be a function that returns the name of a spline".into()),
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
        NUMERIC.iter().for_each(|spec| keys[spec.key].fill(spec.default));
        keys
    }
}

impl Keys {
    #[inline]
    pub fn one(&self, key: Key) -> f64 {
        self.0[key.first_slot()]
    }

    /// The intensity that is drawn.
    #[inline]
    pub fn intensity(&self) -> f32 {
        let intensity = self.one(Key::Intensity) as f32;
        if intensity < GREATEST_INTENSITY { intensity } else { GREATEST_INTENSITY }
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
