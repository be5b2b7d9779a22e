//! Orders a loop's instructions so that chains which don't depend on each other advance together. A processor looks
//! only some dozens of instructions ahead, so in a script's own order it mostly waits on one chain at a time.

use super::{
    body::{Body, Instruction, Kind, Value},
    codes::*,
};

/// How many of the instructions still to be placed are chosen among. It bounds the time that this takes.
const WINDOW: usize = 96;
/// Vector instructions that a processor starts in a cycle.
const PER_CYCLE: usize = 3;

/// Roughly the cycles until an instruction's result can be used.
fn latency(kind: Kind) -> usize {
    match kind {
        Kind::Gather(..) => 26,
        Kind::Plain(DIV | DOUBLE_DIV | SQRT, _) => 20,
        Kind::Plain(INT_MUL | ROUND, _) => 6,
        Kind::Fetch { .. } => 14,
        Kind::Plain(FLOAT_TO_DOUBLE | DOUBLE_TO_FLOAT, _) => 7,
        Kind::Blend | Kind::Plain(COMPARE | MIN | MAX, _) => 2,
        Kind::Plain(AND | AND_NOT | OR | XOR | SHIFT_LEFT | SHIFT_RIGHT | INT_ADD | INT_SUB | INT_MIN, _) => 1,
        _ => 4,
    }
}

/// What decides when one instruction can be placed. Times count instructions.
#[derive(Clone, Copy, Default)]
struct Needs {
    /// Its place in the loop as it was given.
    position: u32,
    /// How many of the instructions that it must follow are yet to be placed, and when the others are ready.
    unplaced: u32,
    ready: u32,
    /// The longest chain that it starts.
    chain: u32,
    /// The reads of its result that are still to come, and the link to the first instruction that must follow it.
    reads: u32,
    first_user: Option<u32>,
}

/// Reorders a loop. Nothing is brought forward that would leave more than `registers` values alive.
pub fn interleave(body: &Body, within: &[Value], registers: usize) -> Vec<Value> {
    let mut computed = Vec::with_capacity(within.len());
    computed.extend(within.iter().filter(|&&value| !matches!(body.instructions[value].kind, Kind::Load(_))));
    with_loads(body, within, &by_readiness(body, &computed, registers))
}

/// Puts each of the loads that were `given` as late as it can be, where it takes a register for the least time. The processor
/// starts a load early by itself.
fn with_loads(body: &Body, given: &[Value], computed: &[Value]) -> Vec<Value> {
    let instructions = &body.instructions;
    let mut order = Vec::with_capacity(given.len());
    // The loads that are yet to be placed, among those before the next fixed instruction.
    let mut waiting: Vec<Value> = Vec::new();
    let mut stretches = given.split(|&value| instructions[value].kind.is_fixed());
    for stretch in computed.split_inclusive(|&value| instructions[value].kind.is_fixed()) {
        let is_load = |&&value: &&Value| matches!(instructions[value].kind, Kind::Load(_));
        waiting.extend(stretches.next().unwrap_or_default().iter().filter(is_load));
        for &value in stretch {
            let Instruction { kind, ref args, second, .. } = instructions[value];
            let is_due = |&mut load: &mut Value| match (kind, instructions[load].kind) {
                (Kind::Store(stored), Kind::Load(loaded))
                    if stored == loaded && instructions[load].second == second =>
                {
                    true
                }
                _ => kind.is_fixed() || args.contains(&load),
            };
            if kind.is_fixed() || matches!(kind, Kind::Store(_)) || args.iter().any(|arg| is_load(&arg)) {
                order.extend(waiting.extract_if(.., is_due));
            }
            order.push(value);
        }
    }
    order
}

/// Orders all but the loads. Of the instructions that are ready, the next is the instruction that starts the longest chain.
fn by_readiness(body: &Body, given: &[Value], registers: usize) -> Vec<Value> {
    let instructions = &body.instructions;
    let is_computed =
        |value: Value| !instructions[value].invariant && !matches!(instructions[value].kind, Kind::Load(_));
    let mut needs = vec![Needs::default(); instructions.len()];
    // Each instruction's users are a linked list in here: a user, and the link to the next.
    let mut users: Vec<(u32, Option<u32>)> = Vec::with_capacity(2 * given.len());
    let mut next_sprites = None;
    for (position, &value) in given.iter().enumerate().rev() {
        let Instruction { kind, args, .. } = &instructions[value];
        let chain = needs[value].chain + (latency(*kind) * PER_CYCLE) as u32;
        needs[value] = Needs { position: position as u32, chain, ..needs[value] };
        let mut add_user = |needs: &mut [Needs], of: Value, user: Value| {
            users.push((user as u32, needs[of].first_user.replace(users.len() as u32)));
            needs[user].unplaced += 1;
        };
        for &arg in args.iter().filter(|&&arg| is_computed(arg)) {
            (needs[arg].chain, needs[arg].reads) = (needs[arg].chain.max(chain), needs[arg].reads + 1);
            add_user(&mut needs, arg, value);
        }
        // Sprites are written in order.
        if let Kind::Sprites(_) = kind
            && let Some(next) = next_sprites.replace(value)
        {
            add_user(&mut needs, value, next);
        }
    }

    // The instructions that are chosen among come before `end`. Those of them that wait for no other are `candidates`.
    let is_fixed = |position: usize| instructions[given[position]].kind.is_fixed();
    let (mut order, mut candidates, mut end) = (Vec::with_capacity(given.len()), Vec::new(), 0);
    let (mut now, mut alive) = (0, 0);
    for placed in 0..given.len() {
        while end < given.len().min(placed + WINDOW) && (end == placed || !is_fixed(end) && !is_fixed(end - 1)) {
            candidates.extend((needs[given[end]].unplaced == 0).then_some(given[end]));
            end += 1;
        }
        let alive_after = |value: Value| {
            let args = &instructions[value].args;
            let is_last = |&at: &usize| {
                args[at..].iter().filter(|&&arg| arg == args[at]).count() == needs[args[at]].reads as usize
            };
            alive + usize::from(needs[value].reads > 0) - (0..args.len()).filter(is_last).count()
        };
        // The candidates are in the order given, so the first is the first instruction that is left.
        let rank = |value: Value| u64::from(needs[value].ready.max(now)) << 32 | u64::from(!needs[value].chain);
        let mut best = (rank(candidates[0]), 0);
        for (at, &value) in candidates.iter().enumerate().skip(1) {
            if rank(value) < best.0 && (alive < registers || alive_after(value) <= registers) {
                best = (rank(value), at);
            }
        }
        let value = candidates.remove(best.1);
        order.push(value);

        (alive, now) = (alive_after(value), needs[value].ready.max(now) + 1);
        let done = now - 1 + (latency(instructions[value].kind) * PER_CYCLE) as u32;
        let mut link = needs[value].first_user;
        while let Some((user, next)) = link.map(|link| users[link as usize]) {
            let Needs { position, unplaced, ready, .. } = &mut needs[user as usize];
            (*unplaced, *ready, link) = (*unplaced - 1, done.max(*ready), next);
            if let (0, position) = (*unplaced, *position)
                && (position as usize) < end
            {
                candidates.insert(candidates.partition_point(|&other| needs[other].position < position), user as usize);
            }
        }
        instructions[value].args.iter().filter(|&&arg| is_computed(arg)).for_each(|&arg| needs[arg].reads -= 1);
    }
    order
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
        let mut within = interleave(&body, &body.schedule()[1], registers);
        within.retain(|&value| matches!(body.instructions[value].kind, Kind::Plain(..)));
        within.into_iter().map(|value| columns[value]).collect()
    }

    #[test]
    fn chains_take_turns_from_the_longest_as_far_as_registers_allow() {
        assert_eq!(order(&[2, 3], 8), [1, 0, 1, 0, 1]);
        assert_eq!(order(&[2, 2], 1), [0, 0, 1, 1]);
    }

    #[test]
    fn a_load_comes_as_late_as_it_can_but_before_its_column_is_written() {
        let mut body = Body::default();
        let [first, second] = [0, 1].map(|column| body.add(Kind::Load(column), &[]));
        let root = body.plain(SQRT, &[first]);
        let constant = body.constant(Default::default());
        let overwrite = body.add(Kind::Store(1), &[constant]);
        let sum = body.plain(ADD, &[root, second]);
        let store = body.add(Kind::Store(0), &[sum]);
        assert_eq!(interleave(&body, &body.schedule()[1], 8), [first, root, second, overwrite, sum, store]);
    }
}
