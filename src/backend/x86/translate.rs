//! Writes a tape's instructions as the processor's.

use super::{
    body::{Body, Kind, Source, Table, Value},
    codes::*,
    masks::Masks,
    sprites,
};
use crate::{
    backend::tape::{Mode, Op, Primitive, Rounding, Tape},
    store::Lanes,
};

pub fn translate(tape: &Tape, set: Set) -> Body {
    let mut body = Body::after(tape.constants.len());
    let mut values: Vec<Value> = Vec::with_capacity(tape.instructions.len());
    let (mut sprite, mut masks, mut skip) = ([0; 8], Masks::default(), 0);
    for instruction in &tape.instructions {
        let args: [Value; 4] = std::array::from_fn(|at| values.get(instruction.arg(at)).copied().unwrap_or_default());
        let (mut op, mut args) = (instruction.op, &args[..instruction.op.arity()]);
        let tested;
        if let Some((test, wanted)) = op.test_mut().filter(|_| set == Set::Avx2) {
            let mask = masks.of_test(test, instruction, args, tape, &mut body);
            (tested, *wanted) = ([mask.bits], *wanted != mask.is_inverted);
            args = &tested;
        }
        match op {
            Op::Skip { .. } => skip = body.instructions.len(),
            Op::Resume => masks.forget_since(skip),
            // Only the tape's own values are kept through a loop, and only its variables outlast it.
            Op::Enter { .. } | Op::Repeat { .. } => masks = Masks::default(),
            _ => {}
        }
        values.push(match op {
            Op::Constant(index) => body.source(Source::Constant(index as usize)),
            Op::Row(offset) => body.source(Source::Row(offset)),
            Op::Load(slot) => body.add(Kind::Load(slot), args),
            Op::Primitive(op) => primitive(&mut body, op, args),
            Op::Select(test) if set == Set::Avx2 => masks.select(test, instruction, args, tape, &mut body),
            Op::Select(test) => body.add(Kind::Select(test), args),
            Op::Lookup { table, offset, is_shared: true } => body.add(Kind::Fetch { table, offset }, args),
            Op::Lookup { table, offset, .. } => {
                let offset = body.constant(Lanes::splat(offset));
                let index = body.plain(INT_ADD, &[args[0], offset]);
                let last = body.add(Kind::LastOf(table), &[]);
                let index = body.plain(INT_MIN, &[index, last]);
                body.add(Kind::Gather(Table::Lookups(table)), &[index])
            }
            Op::RowStart => {
                let [last, width] = [Source::LastRow, Source::RowWidth].map(|source| body.source(source));
                let row = body.plain(INT_MIN, &[args[0], last]);
                body.plain(INT_MUL, &[row, width])
            }
            Op::RowGather(offset) => body.add(Kind::Gather(Table::Rows(offset)), args),
            Op::Store(slot) => body.add(Kind::Store(slot), args),
            Op::Export(field) if tape.mode == Mode::Sprites => {
                sprite[field as usize] = args[0];
                args[0]
            }
            Op::Export(number) => body.add(Kind::Export(number), args),
            Op::Mask { mask, test, wanted } => body.add(Kind::Mask { mask, test, wanted }, args),
            Op::Skip { test, wanted } => body.add(Kind::Skip { test, wanted }, args),
            Op::Resume => body.add(Kind::Resume, args),
            Op::Variable => body.add(Kind::Variable, args),
            Op::Enter { test, wanted } => body.add(Kind::Enter { test, wanted }, args),
            Op::Assign => body.add(Kind::Assign, args),
            Op::Repeat { of, test, wanted } => body.add(Kind::Repeat { of, test, wanted }, args),
            Op::Operand(number) => body.add(Kind::Operand(number), args),
            Op::Ask(question) => body.add(Kind::Ask(question), args),
            Op::Answer(number) => body.add(Kind::Answer(number), args),
            Op::Keep => body.add(Kind::Keep, args),
            Op::Argument(number) => body.add(Kind::Argument(number), args),
            Op::Report { action, test, wanted } => body.add(Kind::Report { action, test, wanted }, args),
        });
    }
    if tape.mode == Mode::Sprites {
        sprites::pack(&mut body, set, sprite);
    }
    body
}

fn primitive(body: &mut Body, op: Primitive, args: &[Value]) -> Value {
    /// The bit that keeps an inexact rounding from being signalled.
    const QUIET: u8 = 8;
    let mode = |rounding| match rounding {
        Rounding::Nearest => QUIET,
        Rounding::Down => QUIET | 1,
        Rounding::Up => QUIET | 2,
        Rounding::TowardsZero => QUIET | 3,
    };
    match op {
        Primitive::Add => body.plain(ADD, args),
        Primitive::Sub => body.plain(SUB, args),
        Primitive::Mul => body.plain(MUL, args),
        Primitive::Div => body.plain(DIV, args),
        Primitive::Min => body.plain(MIN, &[args[1], args[0]]),
        Primitive::Max => body.plain(MAX, &[args[1], args[0]]),
        Primitive::Sqrt => body.plain(SQRT, args),
        Primitive::Round(rounding) => body.immediate(ROUND, args, mode(rounding)),
        Primitive::MulAdd => body.add(Kind::Fused(MUL_ADD), args),
        Primitive::MulSubFrom => body.add(Kind::Fused(MUL_SUB_FROM), args),
        Primitive::And => body.plain(AND, args),
        Primitive::Or => body.plain(OR, args),
        Primitive::Xor => body.plain(XOR, args),
        Primitive::ShiftLeft(by) => body.immediate(SHIFT_LEFT, args, by),
        Primitive::ShiftRight(by) => body.immediate(SHIFT_RIGHT, args, by),
        Primitive::ShiftRightSigned(by) => body.immediate(SHIFT_RIGHT_SIGNED, args, by),
        Primitive::ShiftLeftBy => body.plain(SHIFT_LEFT_BY, args),
        Primitive::ShiftRightBy => body.plain(SHIFT_RIGHT_BY, args),
        Primitive::IntAdd => body.plain(INT_ADD, args),
        Primitive::IntSub => body.plain(INT_SUB, args),
        Primitive::IntMul => body.plain(INT_MUL, args),
        Primitive::ToFloat => body.plain(INT_TO_FLOAT, args),
        Primitive::ToInt => body.plain(FLOAT_TO_INT, args),
        Primitive::WidenLow => body.plain(FLOAT_TO_DOUBLE, args),
        Primitive::WidenHigh => {
            let upper = body.immediate(UPPER_HALF, args, 1);
            body.plain(FLOAT_TO_DOUBLE, &[upper])
        }
        Primitive::Narrow => {
            let halves = [args[0], args[1]].map(|half| body.plain(DOUBLE_TO_FLOAT, &[half]));
            body.immediate(JOIN_HALVES, &halves, 1)
        }
        Primitive::WideAdd => body.plain(DOUBLE_ADD, args),
        Primitive::WideSub => body.plain(DOUBLE_SUB, args),
        Primitive::WideMul => body.plain(DOUBLE_MUL, args),
        Primitive::WideDiv => body.plain(DOUBLE_DIV, args),
        Primitive::WideMin => body.plain(DOUBLE_MIN, &[args[1], args[0]]),
        Primitive::WideMax => body.plain(DOUBLE_MAX, &[args[1], args[0]]),
        Primitive::WideRound(rounding) => body.immediate(DOUBLE_ROUND, args, mode(rounding)),
        Primitive::WideMulAdd => body.add(Kind::Fused(DOUBLE_MUL_ADD), args),
        Primitive::WideShiftLeft(by) => body.immediate(DOUBLE_SHIFT_LEFT, args, by),
    }
}
