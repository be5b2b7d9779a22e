//! Plans which values pass from one operation to the next in the accumulator, and which go through memory.

use super::batch::Form;
use crate::backend::{
    program::{Operation, Program, Slot},
    tape::{Op, Primitive},
};

/// An operation, with what comes before and after it.
pub struct Step {
    pub op: Op,
    /// The operation again, if it is a primitive. Most steps then need only one jump through a table.
    pub primitive: Option<Primitive>,
    /// The first of these is taken from the accumulator, and the result is left there.
    pub args: [Slot; 4],
    pub form: Form,
    pub out: Slot,
    /// As for an [`Operation`].
    pub target: u32,
    /// Whether the first operand must be fetched into the accumulator, and whether the result must be saved in its slot.
    pub fetches: bool,
    pub saves: bool,
}

pub fn plan(program: &Program) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::with_capacity(program.operations.len());
    let mut is_target = vec![false; program.operations.len() + 1];
    for Operation { op, target, .. } in &program.operations {
        if matches!(op, Op::Skip { .. } | Op::Enter { .. } | Op::Repeat { .. }) {
            is_target[*target as usize] = true;
        }
    }
    // The slot whose value is in the accumulator, and whether the last step has made that value for one use.
    let (mut held, mut is_for_one_use) = (None, false);
    for (&Operation { op, out, mut args, target, is_read_once }, is_target) in program.operations.iter().zip(is_target)
    {
        held = held.filter(|_| !is_target);
        let primitive = if let Op::Primitive(primitive) = op { Some(primitive) } else { None };
        let is_constant = |slot: Slot| (slot as usize) < program.constants.len();
        // Of two operands that can change places, the accumulator gets the operand that it has, or else the operand that varies.
        let prefers = |args: [Slot; 4], other: usize| {
            held != Some(args[0]) && (held == Some(args[other]) || is_constant(args[0]))
        };
        let is_reversible = Form::ARE_USED && op.arity() > 1 && op != Op::Assign;
        let last = if primitive.is_some() { op.arity() - 1 } else { 1 };
        if primitive.is_some_and(Primitive::commutes) && prefers(args, 1) {
            args.swap(0, 1);
        }
        let is_reversed = is_reversible && prefers(args, last);
        args.swap(0, if is_reversed { last } else { 0 });
        let form = Form { is_reversed, constants: [1, 2, 3].map(|at| is_constant(args[at])) };
        let has_operand = op.arity() > 0 || matches!(op, Op::Answer(_));
        let is_held = has_operand && held == Some(args[0]);
        if let Some(last) = steps.last_mut().filter(|_| is_held && is_for_one_use) {
            last.saves = false;
        }
        let saves = op.has_result() || op == Op::Assign;
        steps.push(Step { op, primitive, args, form, out, target, fetches: has_operand && !is_held, saves });
        is_for_one_use = is_read_once && op != Op::Variable;
        held = match op {
            Op::Store(_) => Some(args[0]),
            _ => saves.then_some(out),
        };
    }
    steps
}
