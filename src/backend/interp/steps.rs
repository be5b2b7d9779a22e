//! Plans which values pass from one operation to the next in the accumulator, which go through memory, and when the next batch
//! is asked for.

use super::batch::{Form, HAS_SPECIAL_CASES, Uniformity};
use crate::{
    backend::{
        program::{Operation, Program, Slot},
        tape::{Op, Primitive},
    },
    prefetch::CAN_PREFETCH,
};

/// A column's part of the next batch is asked for by this many steps.
pub const PREFETCHES_PER_COLUMN: usize = 4;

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
    /// For a word of the row: whether any reader takes no notice of its [`Uniformity`], and so needs every group of the slot.
    pub is_read_whole: bool,
    /// A column of the tape, and which share of that column's next batch to ask for.
    pub prefetch: Option<(u16, u8)>,
}

pub struct Steps {
    pub steps: Vec<Step>,
    /// For each constant, whether some reader needs every group of the constant's slot.
    pub constants_read_whole: Vec<bool>,
    /// By slot: the step that has put a word of the row there, as of the last step to be planned.
    row_steps: Vec<Option<usize>>,
}

impl Steps {
    pub fn new(program: &Program) -> Self {
        let mut plan = Self {
            steps: Vec::with_capacity(program.operations.len()),
            constants_read_whole: vec![!HAS_SPECIAL_CASES; program.constants.len()],
            row_steps: vec![None; program.constants.len() + program.registers],
        };
        plan.add_operations(program);
        program.exports.iter().for_each(|&slot| plan.read_whole(slot));
        if CAN_PREFETCH {
            plan.spread_prefetches(program.holds_floats.len());
        }
        Self { row_steps: Vec::new(), ..plan }
    }

    fn uniformity(&self, slot: Slot) -> Uniformity {
        match self.row_steps[slot as usize] {
            _ if (slot as usize) < self.constants_read_whole.len() => Uniformity::Constant,
            Some(_) => Uniformity::Segment,
            None => Uniformity::Varying,
        }
    }

    fn read_whole(&mut self, slot: Slot) {
        self.constants_read_whole.get_mut(slot as usize).into_iter().for_each(|is_read| *is_read = true);
        self.row_steps[slot as usize].into_iter().for_each(|step| self.steps[step].is_read_whole = true);
    }

    fn add_operations(&mut self, program: &Program) {
        let mut is_target = vec![false; program.operations.len() + 1];
        for Operation { op, target, .. } in &program.operations {
            if matches!(op, Op::Skip { .. } | Op::Enter { .. } | Op::Repeat { .. }) {
                is_target[*target as usize] = true;
            }
        }
        // The slot whose value is in the accumulator, and whether the last step has made that value for one use.
        let (mut held, mut is_for_one_use) = (None, false);
        for (&Operation { op, out, mut args, target, is_read_once }, is_target) in
            program.operations.iter().zip(is_target)
        {
            held = held.filter(|_| !is_target);
            let primitive = if let Op::Primitive(primitive) = op { Some(primitive) } else { None };
            // Of two operands that can change places, the accumulator gets the operand that it has, or else the operand that varies.
            let prefers = |args: [Slot; 4], other: usize| {
                held != Some(args[0])
                    && (held == Some(args[other]) || self.uniformity(args[0]) > self.uniformity(args[other]))
            };
            let is_reversible = HAS_SPECIAL_CASES && op.arity() > 1 && op != Op::Assign;
            let last = if primitive.is_some() { op.arity() - 1 } else { 1 };
            if primitive.is_some_and(Primitive::commutes) && prefers(args, 1) {
                args.swap(0, 1);
            }
            let is_reversed = is_reversible && prefers(args, last);
            args.swap(0, if is_reversed { last } else { 0 });
            let form = Form { is_reversed, uniformity: [1, 2, 3].map(|at| self.uniformity(args[at])) };
            let has_operand = op.arity() > 0 || matches!(op, Op::Answer(_));
            let is_held = has_operand && held == Some(args[0]);
            if let Some(last) = self.steps.last_mut().filter(|_| is_held && is_for_one_use) {
                last.saves = false;
            }
            let (fetches, saves) = (has_operand && !is_held, op.has_result() || op == Op::Assign);
            if fetches {
                self.read_whole(args[0]);
            }
            if matches!(op, Op::Report { .. } | Op::Ask(_)) {
                program.arguments[target as usize].iter().for_each(|&slot| self.read_whole(slot));
            }
            if saves {
                self.row_steps[out as usize] = matches!(op, Op::Row(_)).then_some(self.steps.len());
            }
            let (is_read_whole, prefetch) = (!HAS_SPECIAL_CASES, None);
            self.steps.push(Step { op, primitive, args, form, out, target, fetches, saves, is_read_whole, prefetch });
            is_for_one_use = is_read_once && op != Op::Variable;
            held = match op {
                Op::Store(_) => Some(args[0]),
                _ => saves.then_some(out),
            };
        }
    }

    /// A core stalls if it asks for more than about ten cache lines at once. So the requests are spread over the steps that
    /// are neither skipped nor repeated, and the waits for memory overlap with arithmetic.
    fn spread_prefetches(&mut self, columns: usize) {
        let mut jumps_until = 0;
        let is_run_once = |&(number, ref step): &(u32, &mut Step)| {
            let is_outside = number >= jumps_until;
            if matches!(step.op, Op::Skip { .. } | Op::Enter { .. }) {
                jumps_until = jumps_until.max(step.target);
            }
            is_outside
        };
        let mut run_once: Vec<_> = (0..).zip(&mut self.steps).filter(is_run_once).collect();
        let (steps, requests) = (run_once.len(), run_once.len().min(columns * PREFETCHES_PER_COLUMN));
        for request in 0..requests {
            let (column, share) = (request / PREFETCHES_PER_COLUMN, request % PREFETCHES_PER_COLUMN);
            run_once[request * steps / requests].1.prefetch = Some((column as u16, share as u8));
        }
    }
}
