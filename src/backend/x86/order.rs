//! Orders a loop's instructions so that chains which don't depend on each other advance together. A processor looks
//! only some dozens of instructions ahead, so in a script's own order it mostly waits on one chain at a time.

use std::cmp::Reverse;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{
    body::{Body, Instruction, Kind, Value},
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

/// The column that an instruction touches, and whether it writes there.
fn access(kind: Kind) -> Option<(u32, bool)> {
    match kind {
        Kind::Load(slot) => Some((slot, false)),
        Kind::Store(slot) => Some((slot, true)),
        _ => None,
    }
}

/// What decides when one instruction can be placed. Times count instructions.
#[derive(Clone, Copy, Default)]
struct Needs {
    /// Its place in the loop as it was given.
    position: usize,
    /// How many of the instructions that it must follow are yet to be placed, and when the others are ready.
    unplaced: usize,
    ready: usize,
    /// The longest chain that it starts.
    chain: usize,
}

/// Reorders a loop. Nothing is brought forward that would leave more than `registers` values alive.
pub fn interleave(body: &Body, within: &mut [Value], registers: usize) {
    let instructions = &body.instructions;
    let mut needs = vec![Needs::default(); instructions.len()];
    // By value: its reads still to come, and the instructions that must follow it.
    let mut reads = vec![0; instructions.len()];
    let mut followers = vec![SmallVec::<[Value; 2]>::new(); instructions.len()];
    let mut later_accesses: HashMap<u32, SmallVec<[(Value, bool); 4]>> = HashMap::default();
    for (position, &value) in within.iter().enumerate().rev() {
        let Instruction { kind, args, .. } = &instructions[value];
        let unplaced = args.iter().filter(|&&arg| !instructions[arg].invariant).count();
        let chain = needs[value].chain + latency(*kind) * PER_CYCLE;
        needs[value] = Needs { position, unplaced, ready: 0, chain };
        for &arg in args {
            (needs[arg].chain, reads[arg]) = (needs[arg].chain.max(chain), reads[arg] + 1);
            followers[arg].push(value);
        }
        if let Some((column, writes)) = access(*kind) {
            let later = later_accesses.entry(column).or_default();
            for &(other, _) in later.iter().filter(|other| writes || other.1) {
                needs[other].unplaced += 1;
                followers[value].push(other);
            }
            later.push((value, writes));
        }
    }

    // The instructions that are chosen among come before `end`. Those of them that wait for no other are `candidates`.
    let given = within.to_vec();
    let is_fixed = |position: usize| instructions[given[position]].kind.is_fixed();
    let (mut candidates, mut end) = (Vec::new(), 0);
    let (mut now, mut alive) = (0, 0);
    for (placed, place) in within.iter_mut().enumerate() {
        while end < given.len().min(placed + WINDOW) && (end == placed || !is_fixed(end) && !is_fixed(end - 1)) {
            candidates.extend((needs[given[end]].unplaced == 0).then_some(given[end]));
            end += 1;
        }
        let alive_after = |value: Value| {
            let args = &instructions[value].args;
            let is_last = |at: usize| args[at..].iter().filter(|&&arg| arg == args[at]).count() == reads[args[at]];
            let ended = (0..args.len()).filter(|&at| !instructions[args[at]].invariant && is_last(at)).count();
            alive + usize::from(reads[value] > 0) - ended
        };
        // The candidates are in the order given, so the first is the first instruction that is left.
        let rank = |value: Value| (needs[value].ready.max(now), Reverse(needs[value].chain));
        let mut best = (rank(candidates[0]), 0);
        for (at, &value) in candidates.iter().enumerate().skip(1) {
            if rank(value) < best.0 && (alive < registers || alive_after(value) <= registers) {
                best = (rank(value), at);
            }
        }
        let value = candidates.remove(best.1);
        *place = value;

        (alive, now) = (alive_after(value), needs[value].ready.max(now) + 1);
        for &follower in &followers[value] {
            let Needs { position, unplaced, ready, .. } = &mut needs[follower];
            (*unplaced, *ready) =
                (*unplaced - 1, (now - 1 + latency(instructions[value].kind) * PER_CYCLE).max(*ready));
            if let (0, position) = (*unplaced, *position)
                && position < end
            {
                candidates.insert(candidates.partition_point(|&other| needs[other].position < position), follower);
            }
        }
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
