//! Leaves out the instructions that lead to no effect, and says what each loop takes from outside.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::instruction::{Instruction, Op, Value};

/// Fewest instructions that are worth a jump, which is often mispredicted.
pub const WORTH_SKIPPING: usize = 32;

/// A loop that is being copied.
struct OpenLoop {
    start: Value,
    from_outside: BTreeSet<Value>,
}

pub fn prune(all: &[Instruction]) -> Vec<Instruction> {
    let needed = needed(all);
    let mut kept = Vec::with_capacity(all.len());
    let mut loops = Vec::new();
    let mut renumbered = vec![0; all.len()];
    for (value, instruction) in all.iter().enumerate().filter(|each| needed[each.0]) {
        let args: [Value; 4] = std::array::from_fn(|at| renumbered[instruction.arg(at)]);
        renumbered[value] = kept.len();
        push(Instruction::new(instruction.op, &args[..instruction.op.arity()]), &mut kept, &mut loops);
        match instruction.op {
            Op::Enter { .. } => loops.push(OpenLoop { start: kept.len(), from_outside: BTreeSet::new() }),
            Op::Repeat { .. } => {
                for value in loops.pop().expect("a loop is open").from_outside {
                    push(Instruction::new(Op::Keep, &[value]), &mut kept, &mut loops);
                }
            }
            _ => {}
        }
    }
    kept
}

fn push(instruction: Instruction, kept: &mut Vec<Instruction>, loops: &mut [OpenLoop]) {
    if let Some(OpenLoop { start, from_outside }) = loops.last_mut() {
        from_outside.extend(instruction.args().filter(|arg| arg < start));
    }
    kept.push(instruction);
}

/// Which instructions have an effect, or lead to one. A skip that would save too little has none.
fn needed(all: &[Instruction]) -> Vec<bool> {
    let assignments = all.iter().enumerate().filter(|each| each.1.op == Op::Assign);
    let assignments: HashMap<Value, Value> = assignments.map(|(value, each)| (each.arg(0), value)).collect();
    let mut open = Vec::new();
    let mut need = |root: Value, needed: &mut [bool]| {
        open.push(root);
        while let Some(value) = open.pop() {
            if !std::mem::replace(&mut needed[value], true) {
                open.extend(all[value].args().filter(|&arg| !needed[arg]));
                if all[value].op == Op::Variable {
                    open.extend(assignments.get(&value));
                }
            }
        }
    };
    let mut needed = vec![false; all.len()];
    for (value, instruction) in all.iter().enumerate() {
        if !instruction.op.has_result() && !matches!(instruction.op, Op::Assign | Op::Skip { .. } | Op::Resume) {
            need(value, &mut needed);
        }
    }
    let cost = |value: Value| if matches!(all[value].op, Op::Ask(_)) { WORTH_SKIPPING } else { 1 };
    let mut resume = 0;
    for (value, instruction) in all.iter().enumerate().rev() {
        match instruction.op {
            Op::Resume => resume = value,
            Op::Skip { .. } if (value..resume).filter(|&at| needed[at]).map(cost).sum::<usize>() >= WORTH_SKIPPING => {
                [value, resume].into_iter().for_each(|end| need(end, &mut needed));
            }
            _ => {}
        }
    }
    needed
}
