//! The functions of `math` and `bit32`, as Luau defines them, and the numeric primitives of `fx`.

use std::f64::consts::PI;

use crate::compile::builder::{Builder, Flow};
use crate::compile::values::Val;
use crate::ir::{Binary, Graph, Id, Ternary, Unary};

const UNARY: [(&str, Unary); 15] = [
    ("math.abs", Unary::Abs),
    ("math.floor", Unary::Floor),
    ("math.ceil", Unary::Ceil),
    ("math.round", Unary::Round),
    ("math.sqrt", Unary::Sqrt),
    ("math.sin", Unary::Sin),
    ("math.cos", Unary::Cos),
    ("math.tan", Unary::Tan),
    ("math.asin", Unary::Asin),
    ("math.acos", Unary::Acos),
    ("math.sinh", Unary::Sinh),
    ("math.cosh", Unary::Cosh),
    ("math.tanh", Unary::Tanh),
    ("math.exp", Unary::Exp),
    ("math.log10", Unary::Log10),
];

/// Calls a native function whose arguments are all numbers.
pub fn call(ir: &mut Builder, name: &str, args: &[Val]) -> Flow<Vec<Val>> {
    // Surplus arguments are ignored, whatever they are.
    let arity = match name {
        "math.min" | "math.max" => args.len().max(1),
        "math.map" => 5,
        "math.clamp" | "math.lerp" | "hash" | "noise" => 3,
        "math.atan2" | "math.pow" | "math.fmod" | "math.ldexp" => 2,
        "math.log" if !matches!(args.get(1), None | Some(Val::Nil)) => 2,
        _ => 1,
    };
    let n = ir.as_numbers(args, arity)?;
    if name == "math.clamp" {
        let ordered = ir.graph().binary(Binary::LessEqual, n[1], n[2]);
        let reversed = ir.graph().not(ordered);
        ir.fail_if(reversed, "the low bound of math.clamp is above its high bound");
    }
    let graph = ir.graph();
    match (number(graph, name, &n), name) {
        (Some(id), _) => Ok(vec![Val::Num(id)]),
        (None, "math.modf") => Ok(modf(graph, n[0]).map(Val::Num).into()),
        (None, "math.frexp") => Ok(frexp(graph, n[0]).map(Val::Num).into()),
        (None, "math.isnan") => {
            let ordinary = graph.binary(Binary::Equal, n[0], n[0]);
            Ok(vec![Val::Bool(graph.not(ordinary))])
        }
        (None, "math.isinf" | "math.isfinite") => {
            let (size, test) =
                (graph.unary(Unary::Abs, n[0]), if name == "math.isinf" { Binary::Equal } else { Binary::Less });
            Ok(vec![Val::Bool(graph.with(test, size, f64::INFINITY))])
        }
        _ => ir.refuse(format!("it calls {name}")),
    }
}

/// `bit32.band`, `bor` or `bxor`, on any number of operands.
pub fn bitwise(ir: &mut Builder, op: Binary, identity: u32, args: &[Val]) -> Flow<Vec<Val>> {
    let (numbers, graph) = (ir.as_numbers(args, args.len())?, ir.graph());
    // One operand alone must still be cut to 32 bits.
    let identity = (numbers.len() < 2).then(|| graph.constant(identity.into()));
    let bits = numbers.into_iter().chain(identity).reduce(|bits, next| graph.binary(op, bits, next));
    Ok(bits.map(Val::Num).into_iter().collect())
}

/// The result of a function that returns one number. `None` for any other function.
fn number(graph: &mut Graph, name: &str, n: &[Id]) -> Option<Id> {
    if let Some(&(_, op)) = UNARY.iter().find(|known| known.0 == name) {
        return Some(graph.reduced_unary(op, n[0]));
    }
    Some(match (name, n) {
        ("math.min", _) => n[1..].iter().fold(n[0], |least, &next| graph.binary(Binary::Min, least, next)),
        ("math.max", _) => n[1..].iter().fold(n[0], |most, &next| graph.binary(Binary::Max, most, next)),
        ("math.atan2", &[y, x]) => graph.binary(Binary::Atan2, y, x),
        ("math.pow", &[a, b]) => graph.binary(Binary::Pow, a, b),
        ("math.fmod", &[a, b]) => graph.binary(Binary::Fmod, a, b),
        ("math.deg", &[a]) => graph.with(Binary::Div, a, PI / 180.0),
        ("math.rad", &[a]) => graph.with(Binary::Mul, a, PI / 180.0),
        ("hash", &[a, b, c]) => graph.reduced_lattice(Ternary::Hash, [a, b, c]),
        ("noise", &[x, y, z]) => graph.reduced_lattice(Ternary::Noise, [x, y, z]),
        ("math.log", &[a]) => graph.unary(Unary::Log, a),
        ("math.log", &[a, base]) => match graph.as_constant(base) {
            Some(2.0) => graph.unary(Unary::Log2, a),
            Some(10.0) => graph.unary(Unary::Log10, a),
            _ => {
                let (above, below) = (graph.unary(Unary::Log, a), graph.unary(Unary::Log, base));
                graph.div(above, below)
            }
        },
        ("math.sign", &[a]) => {
            let (positive, negative) =
                (graph.binary(Binary::Less, Id::ZERO, a), graph.binary(Binary::Less, a, Id::ZERO));
            graph.sub(positive, negative)
        }
        ("math.clamp", &[a, low, high]) => {
            let raised = graph.binary(Binary::Max, a, low);
            graph.binary(Binary::Min, raised, high)
        }
        ("math.lerp", &[a, b, t]) => {
            let (span, at_end) = (graph.sub(b, a), graph.binary(Binary::Equal, t, Id::ONE));
            let part = graph.mul(span, t);
            let between = graph.add(a, part);
            graph.select(at_end, b, between)
        }
        ("math.map", &[a, in_low, in_high, out_low, out_high]) => {
            let (along, from, to) = (graph.sub(a, in_low), graph.sub(in_high, in_low), graph.sub(out_high, out_low));
            let stretched = graph.mul(along, to);
            let part = graph.div(stretched, from);
            graph.add(out_low, part)
        }
        ("math.ldexp", &[a, exponent]) => {
            let exponent = graph.unary(Unary::Trunc, exponent);
            let power = power_of_two(graph, exponent);
            graph.mul(a, power)
        }
        _ => return None,
    })
}

fn power_of_two(graph: &mut Graph, exponent: Id) -> Id {
    let two = graph.constant(2.0);
    graph.binary(Binary::Pow, two, exponent)
}

fn modf(graph: &mut Graph, a: Id) -> [Id; 2] {
    let whole = graph.unary(Unary::Trunc, a);
    let (exact, rest) = (graph.binary(Binary::Equal, a, whole), graph.sub(a, whole));
    [whole, graph.select(exact, Id::ZERO, rest)]
}

fn frexp(graph: &mut Graph, a: Id) -> [Id; 2] {
    let size = graph.unary(Unary::Abs, a);
    let log = graph.unary(Unary::Log2, size);
    let below = graph.unary(Unary::Floor, log);
    // The logarithm of a number just short of a power of two may round up to it.
    let power = power_of_two(graph, below);
    let reached = graph.binary(Binary::LessEqual, power, size);
    let (exponent, magnitude) = (graph.add(below, reached), graph.unary(Unary::Abs, log));
    let ordinary = graph.with(Binary::Less, magnitude, f64::INFINITY);
    let exponent = graph.select(ordinary, exponent, Id::ZERO);
    let power = power_of_two(graph, exponent);
    [graph.div(a, power), exponent]
}
