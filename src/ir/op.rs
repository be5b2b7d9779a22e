//! The operations, and what each means in doubles, as Luau computes it.

use crate::random;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    Not,
    Abs,
    Floor,
    Ceil,
    Round,
    Trunc,
    Sqrt,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Log,
    Log2,
    Log10,
    /// 2 to the power of a whole number from −126 to 127.
    PowerOfTwo,
    /// The nearest 32-bit float.
    Single,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// A product that may be taken as zero where a factor is known to be. Right for the runtime's sums, not Lua's.
    Scale,
    Div,
    /// Lua's `%`: the sign of the divisor.
    Mod,
    /// `math.fmod`: the sign of the dividend.
    Fmod,
    Pow,
    Atan2,
    Min,
    Max,
    Less,
    LessEqual,
    Equal,
    And,
    Or,
    /// The rest take each operand as 32 unsigned bits, as `bit32` does. A shift by 32 or more leaves 0.
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ternary {
    /// The second if the first holds, else the third.
    Select,
    Hash,
    Noise,
}

impl Unary {
    #[inline]
    pub fn apply(self, a: f64) -> f64 {
        match self {
            Self::Neg => -a,
            Self::Not => f64::from(a == 0.0),
            Self::Abs => a.abs(),
            Self::Floor => a.floor(),
            Self::Ceil => a.ceil(),
            Self::Round => a.round(),
            Self::Trunc => a.trunc(),
            Self::Sqrt => a.sqrt(),
            Self::Sin => a.sin(),
            Self::Cos => a.cos(),
            Self::Tan => a.tan(),
            Self::Asin => a.asin(),
            Self::Acos => a.acos(),
            Self::Sinh => a.sinh(),
            Self::Cosh => a.cosh(),
            Self::Tanh => a.tanh(),
            Self::Exp => a.exp(),
            Self::Log => a.ln(),
            Self::Log2 => a.log2(),
            Self::Log10 => a.log10(),
            Self::PowerOfTwo => a.exp2(),
            Self::Single => (a as f32).into(),
        }
    }
}

impl Binary {
    #[inline]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul | Self::Scale => a * b,
            Self::Div => a / b,
            Self::Mod => a - (a / b).floor() * b,
            Self::Fmod => a % b,
            Self::Pow => a.powf(b),
            Self::Atan2 => a.atan2(b),
            // Not `f64::min`: like Lua, these keep the first operand when either is NaN.
            Self::Min if b < a => b,
            Self::Max if b > a => b,
            Self::Min | Self::Max => a,
            Self::Less => f64::from(a < b),
            Self::LessEqual => f64::from(a <= b),
            Self::Equal => f64::from(a == b),
            Self::And => f64::from(a != 0.0 && b != 0.0),
            Self::Or => f64::from(a != 0.0 || b != 0.0),
            Self::BitAnd => (bits(a) & bits(b)).into(),
            Self::BitOr => (bits(a) | bits(b)).into(),
            Self::BitXor => (bits(a) ^ bits(b)).into(),
            Self::ShiftLeft => bits(a).unbounded_shl(bits(b)).into(),
            Self::ShiftRight => bits(a).unbounded_shr(bits(b)).into(),
        }
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::BitAnd | Self::BitOr | Self::BitXor | Self::ShiftLeft | Self::ShiftRight)
    }

    pub fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::Scale | Self::Equal | Self::And | Self::Or)
            || matches!(self, Self::BitAnd | Self::BitOr | Self::BitXor)
    }
}

/// The low 32 bits of a number's whole part, or 0 if that doesn't fit in 64.
fn bits(number: f64) -> u32 {
    if number.abs() < i64::MAX as f64 { number as i64 as u32 } else { 0 }
}

impl Ternary {
    #[inline]
    pub fn apply(self, a: f64, b: f64, c: f64) -> f64 {
        match self {
            Self::Select if a != 0.0 => b,
            Self::Select => c,
            Self::Hash => random::hash([a, b, c].map(|n| random::low_bits(n.floor()))).into(),
            Self::Noise => {
                let at: [f64; 3] = std::array::from_fn(|i| [a, b, c][i] + f64::from(random::NOISE_SHIFT[i]));
                random::noise(at.map(|n| random::low_bits(n.floor())), at.map(|n| (n - n.floor()) as f32)).into()
            }
        }
    }
}
