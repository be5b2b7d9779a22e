//! Each operation of the IR as an expression that is the same in both languages. Booleans are the floats 0 and 1.

use crate::ir::{Binary, Id, Node, Unary};

pub fn unary(op: Unary, a: &str) -> String {
    use Unary::*;
    let function = match op {
        Neg => return format!("-{a}"),
        Not => return format!("ms_flag({a} == 0.0)"),
        Single => return a.to_owned(),
        Log10 => return format!("ms_log2({a}) * {:?}", std::f32::consts::LOG10_2),
        Log => return format!("ms_log2({a}) * {:?}", std::f32::consts::LN_2),
        Tan => return format!("ms_divide(ms_sin({a}), ms_cos({a}))"),
        Abs => "abs",
        Floor => "floor",
        Ceil => "ceil",
        Trunc => "trunc",
        Sinh => "sinh",
        Cosh => "cosh",
        Exp => "exp",
        PowerOfTwo => "exp2",
        Round => "ms_round",
        Sqrt => "ms_sqrt",
        Sin => "ms_sin",
        Cos => "ms_cos",
        Asin => "ms_asin",
        Acos => "ms_acos",
        Tanh => "ms_tanh",
        Log2 => "ms_log2",
    };
    format!("{function}({a})")
}

/// A node's value in a form that is exact where the true result is a whole number, if a GPU's own form is not.
pub fn exact(node: &Node, value: impl Fn(Id) -> String) -> Option<String> {
    Some(match *node {
        Node::Binary(Binary::Div, [a, b]) => format!("ms_exact_divide({}, {})", value(a), value(b)),
        Node::Binary(Binary::Pow, [a, b]) => format!("ms_exact_pow({}, {})", value(a), value(b)),
        Node::Unary(Unary::Sqrt, [a]) => format!("ms_exact_sqrt({})", value(a)),
        Node::Unary(op @ (Unary::Log2 | Unary::Log10), [a]) => {
            let base = if op == Unary::Log2 { "2.0" } else { "10.0" };
            format!("ms_exact_log({}, {base}, {})", unary(op, &value(a)), value(a))
        }
        _ => return None,
    })
}

/// `ordered` is what must also hold for the two to compare as numbers: nothing, or `&&` and a condition.
pub fn binary(op: Binary, [a, b]: [&str; 2], ordered: &str) -> String {
    use Binary::*;
    match op {
        Add => format!("{a} + {b}"),
        Sub => format!("{a} - {b}"),
        Mul | Scale => format!("{a} * {b}"),
        Div => format!("ms_divide({a}, {b})"),
        Mod => format!("ms_mod({a}, {b})"),
        Fmod => format!("ms_fmod({a}, {b})"),
        Pow => format!("ms_pow({a}, {b})"),
        Atan2 => format!("ms_atan2({a}, {b})"),
        Min => format!("ms_select(({b} < {a}){ordered}, {b}, {a})"),
        Max => format!("ms_select(({b} > {a}){ordered}, {b}, {a})"),
        Less => format!("ms_flag(({a} < {b}){ordered})"),
        LessEqual => format!("ms_flag(({a} <= {b}){ordered})"),
        Equal => format!("ms_flag(({a} == {b}){ordered})"),
        And => format!("ms_flag({a} * {b} != 0.0)"),
        Or => format!("ms_flag({a} + {b} != 0.0)"),
        // These take and give 32 bits.
        BitAnd => format!("{a} & {b}"),
        BitOr => format!("{a} | {b}"),
        BitXor => format!("{a} ^ {b}"),
        ShiftLeft => format!("ms_shift_left({a}, {b})"),
        ShiftRight => format!("ms_shift_right({a}, {b})"),
    }
}
