//! Orders a loop's instructions so that chains which don't depend on each other advance together. A processor looks
//! only some dozens of instructions ahead, so in a script's own order it mostly waits on one chain at a time.

use std::cmp::Reverse;

use super::{
    body::{Body, Kind, Value},
    codes::*,
};

/// How many of the instructions still to be placed are chosen among. It bounds the time that this takes.
const WINDOW: usize = 96;
/// Vector instructions that a processor starts in a cycle.
const PER_CYCLE: usize = 2;

/// Roughly the cycles until an instruction's result can be used.
fn latency(kind: Kind) -> usize {
    match kind {
        Kind::Gather(..) => 26,
        Kind::Plain(DIV | DOUBLE_DIV | SQRT, _) => 20,
        Kind::Plain(INT_MUL | ROUND, _) => 9,
        Kind::Fetch { .. } => 14,
        Kind::Load(_) | Kind::Plain(FLOAT_TO_DOUBLE | DOUBLE_TO_FLOAT, _) => 7,
        Kind::Plain(AND | OR | XOR | SHIFT_LEFT | SHIFT_RIGHT | INT_ADD | INT_SUB | INT_MIN, _) => 1,
        _ => 4,
    }
}

/// The column that an instruction touches, as a bit that others may share, and whether it writes there.
fn access(kind: Kind) -> (u64, bool) {
    match kind {
        Kind::Load(slot) => (1 << (slot % 64), false),
        Kind::Store(slot) => (1 << (slot % 64), true),
        _ => (0, false),
    }
}

/// Reorders a loop. Nothing is brought forward that would leave more than `registers` values alive.
pub fn interleave(body: &Body, within: &mut [Value], registers: usize) {
    let instructions = &body.instructions;
    // By value: the longest chain that it starts, its reads still to come, and when it is ready. Times count
    // instructions.
    let (mut chain, mut reads) = (vec![0; instructions.len()], vec![0; instructions.len()]);
    let mut ready: Vec<_> = instructions.iter().map(|each| each.invariant.then_some(0)).collect();
    for &value in within.iter().rev() {
        chain[value] += latency(instructions[value].kind) * PER_CYCLE;
        for &arg in &instructions[value].args {
            (chain[arg], reads[arg]) = (chain[arg].max(chain[value]), reads[arg] + 1);
        }
    }
    let (mut now, mut alive) = (0, 0);
    for place in 0..within.len() {
        let alive_after = |value: Value| {
            let args = &instructions[value].args;
            let is_last = |at: usize| args[at..].iter().filter(|&&arg| arg == args[at]).count() == reads[args[at]];
            let ended = (0..args.len()).filter(|&at| !instructions[args[at]].invariant && is_last(at)).count();
            alive + usize::from(reads[value] > 0) - ended
        };
        let start = |value: Value| instructions[value].args.iter().try_fold(now, |at, &arg| Some(at.max(ready[arg]?)));
        // What the instructions that it would pass read, and write.
        let mut passed = [0; 2];
        let movable = within[place..].iter().take(WINDOW).take_while(|&&value| !instructions[value].kind.is_fixed());
        let choices = movable.enumerate().filter_map(|(distance, &value)| {
            let (memory, writes) = access(instructions[value].kind);
            let clashes = memory & if writes { passed[0] | passed[1] } else { passed[1] } != 0;
            passed[usize::from(writes)] |= memory;
            let choice = (start(value)?, Reverse(chain[value]), distance);
            (distance == 0 || !clashes && alive_after(value) <= registers).then_some(choice)
        });
        let distance = choices.min().map_or(0, |choice| choice.2);
        within[place..=place + distance].rotate_right(1);

        let value = within[place];
        (alive, now) = (alive_after(value), start(value).expect("its operands are placed") + 1);
        ready[value] = Some(now - 1 + latency(instructions[value].kind) * PER_CYCLE);
        instructions[value].args.iter().for_each(|&arg| reads[arg] -= 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each column becomes a chain of square roots of the given length. Gives the column of each root, in order.
    fn order(lengths: &[usize], registers: usize) -> Vec<u32> {
        let mut body = Body::default();
        let mut columns = Vec::new();
        for (column, &length) in (0..).zip(lengths) {
            let loaded = body.add(Kind::Load(column), &[]);
            let root = (0..length).fold(loaded, |value, _| body.plain(SQRT, &[value]));
            body.add(Kind::Store(column), &[root]);
            columns.resize(body.instructions.len(), column);
        }
        let [_, mut within] = body.schedule();
        interleave(&body, &mut within, registers);
        within.retain(|&value| matches!(body.instructions[value].kind, Kind::Plain(..)));
        within.into_iter().map(|value| columns[value]).collect()
    }

    #[test]
    fn chains_take_turns_from_the_longest_as_far_as_registers_allow() {
        assert_eq!(order(&[2, 3], 8), [1, 0, 1, 0, 1]);
        assert_eq!(order(&[2, 2], 1), [0, 0, 1, 1]);
    }

    #[test]
    fn a_write_waits_for_what_came_before_it_in_the_same_memory() {
        let mut body = Body::default();
        let loaded = body.add(Kind::Load(0), &[]);
        let quick = body.constant(Default::default());
        let slow = body.plain(SQRT, &[loaded]);
        let writes = [slow, quick].map(|value| body.add(Kind::Store(1), &[value]));
        let [_, mut within] = body.schedule();
        interleave(&body, &mut within, 8);
        assert_eq!(within[2..], writes);
    }
}
