//! How far a GPU's result may be from the true one: the bound in WGSL's table of floating-point accuracy, carried
//! through the formula that `backend/shader` writes for the operation.

use std::f64::consts::{FRAC_PI_4, LN_2, LOG10_2};

use crate::ir::{Binary, Node, Ternary, Unary};

/// WGSL's absolute error of a sine or a cosine, within half a turn of zero.
const SINE_ERROR: f64 = 1.0 / 2048.0;
/// Up to this angle, the shader takes off whole turns with no error that matters.
const LARGEST_EXACT_ANGLE: f64 = 65_536.0;
/// WGSL's units in the last place for an arctangent.
const ARCTANGENT_ULPS: f64 = 4096.0;

/// So many units in the last place of a float.
fn ulps(count: f64, of: f64) -> f64 {
    let size = of.abs() as f32;
    count * f64::from(size.next_up() - size)
}

/// So many units in the last place, each at its largest share of a value. Such a share carries through a product.
fn relative(count: f64, of: f64) -> f64 {
    count * f64::from(f32::EPSILON) * of.abs()
}

fn log2_error(a: f64) -> f64 {
    if (0.5..=2.0).contains(&a) { (-21f64).exp2() } else { ulps(3.0, a.log2()) }
}

fn exp_ulps(exponent: f64) -> f64 {
    3.0 + 2.0 * exponent.abs()
}

/// The absolute error that a stored result may have.
pub fn allowed_error(node: &Node, [a, b, _]: [f64; 3], wanted: f64) -> f64 {
    use {Binary::*, Unary::*};
    match *node {
        Node::Binary(Add | Sub | Mul | Mod | Fmod, _) => ulps(1.0, wanted),
        // A reciprocal root, and then a quotient.
        Node::Unary(Sqrt, _) => relative(2.0 + 2.5, wanted),
        Node::Unary(Log2, _) => log2_error(a),
        Node::Unary(Log, _) => log2_error(a) * LN_2 + relative(1.5, wanted),
        Node::Unary(Log10, _) => log2_error(a) * LOG10_2 + relative(1.5, wanted),
        Node::Unary(Exp, _) => relative(exp_ulps(a), wanted),
        Node::Unary(Sinh | Cosh, _) => relative(exp_ulps(a) + 1.0, a.cosh()),
        Node::Unary(Tanh, _) => 1e-5,
        Node::Unary(Sin | Cos, _) if a.abs() > LARGEST_EXACT_ANGLE => SINE_ERROR + ulps(2.0, a),
        // WGSL's bound on a sine over a cosine is infinite near a pole, so a tangent is held more tightly than that.
        Node::Unary(Sin | Cos | Tan, _) => SINE_ERROR * wanted.abs().max(1.0),
        Node::Unary(Asin | Acos, _) => ulps(ARCTANGENT_ULPS, wanted).max(6.81e-5),
        // An infinite operand is taken as 1e37.
        Node::Binary(Atan2, _) if wanted == 0.0 && b.is_infinite() => a.abs() * 2e-37,
        // The arctangent is taken in the first octant, and then reflected.
        Node::Binary(Atan2, _) => ulps(ARCTANGENT_ULPS, wanted.abs().min(FRAC_PI_4)) + relative(4.0, wanted),
        Node::Binary(Pow, _) => {
            let exponent = b * a.abs().log2();
            let exponent_error = b.abs() * log2_error(a.abs()) + ulps(1.0, exponent);
            exponent_error * LN_2 * wanted.abs() + relative(exp_ulps(exponent), wanted)
        }
        // It has only sums and products, so it gets the bound that it has on the CPU.
        Node::Ternary(Ternary::Noise, _) => relative(400.0, 1.0),
        // Signs, rounding and comparisons are exact, and the manual promises that a stored quotient is the CPU's.
        _ => 0.0,
    }
}

/// Whether the shader may differ from Lua. WGSL defines no arithmetic on infinities, and these are the cases that the
/// shader's guards leave open. In every other case it must give Lua's infinity or NaN.
pub fn is_undefined(node: &Node, [a, b, _]: [f64; 3], wanted: f64) -> bool {
    match node {
        // The exponential overflows before it is halved.
        Node::Unary(Unary::Sinh | Unary::Cosh, _) => (f32::MAX / 2.0..=f32::MAX).contains(&(wanted.abs() as f32)),
        Node::Binary(Binary::Mod, _) => a.is_finite() && b.is_infinite(),
        Node::Binary(Binary::Pow, _) => {
            // C makes 1 of some powers that have a NaN or an infinity in them.
            let is_one_by_convention = wanted == 1.0 && !(a.is_finite() && b.is_finite());
            let is_root_of_infinity = a == f64::NEG_INFINITY && b.fract().abs() > 0.0;
            // The shader's zero has no sign, and its results from 3e38 up stand for infinity.
            let is_pole = a == 0.0 && wanted == f64::NEG_INFINITY;
            is_one_by_convention || is_root_of_infinity || is_pole || (3e38..=f32::MAX.into()).contains(&wanted.abs())
        }
        _ => false,
    }
}
