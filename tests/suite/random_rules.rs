//! Holds seeded random rules to the VM. `make random-rules` runs a million of them.

use std::cell::Cell;

use moonspark::{Diagnostic, EmitterStats, Placement, Tier};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::TestRunner};

use crate::{
    properties::cases,
    support::{Row, Scene, config, gpu::Gpu, log::logged},
};

/// In a pattern, `@0` to `@2` are numbers, and `@3` and `@4` are statements.
fn filled(patterns: &[&'static str], parts: impl Strategy<Value = Vec<String>> + 'static) -> BoxedStrategy<String> {
    let fill = |text: String, (index, part): (usize, &String)| text.replace(&format!("@{index}"), part);
    let both = (select(patterns.to_vec()), parts);
    both.prop_map(move |(pattern, parts)| parts.iter().enumerate().fold(pattern.to_owned(), fill)).boxed()
}

const LEAVES: &[&str] = &[
    "0",
    "1",
    "2",
    "7",
    "-3",
    "1_0",
    "a",
    "b",
    "p.id",
    "p.id",
    "p.one",
    "p.two",
    "t.x",
    "t[1]",
    "shared",
    "e.params.n",
    "e.state.n",
    "math.random(4)",
    "#t",
    "#growing",
    "#own",
];

/// Each gives a small whole number, so that 32 and 64 bits agree exactly and no branch can tip. A few are nil or fail
/// for some particles.
const EXPRESSIONS: &[&str] = &[
    "((@0 + @1) % 64)",
    "((@0 - @1) % 64)",
    "((@0 * @1) % 64)",
    "((@0 * @1 + @2) % 64)",
    "(@0 // 4)",
    "(- @0)",
    "math.abs(@0)",
    "math.min(@0, @1)",
    "math.max(@0, @1, @2)",
    "math.sign(@0)",
    "math.fmod(@0, 5)",
    "(math.atan2(- @0 + 0, -1) > 0 and 1 or 2)",
    "(@0 < @1 and @2 or @0)",
    "(@0 == @1 and 1 or p.flag and @2 or 2)",
    "(if @0 >= @1 then @2 else 5)",
    "(list[@0] or @1)",
    "(t[@0] or @1)",
    "(own[@0] or @1)",
    "list[@0 % 4 + 1]",
    "rows[@0 % 2 + 1].v",
    "(long[@0] or @1)",
    "long[@0 % 64 + 1]",
    "(growing[@0] and growing[@0 % #growing + 1].v or 3)",
    "(sparse[@0] or @1)",
    "(ranks[p.mode] or @0)",
    "(p.mode == 'rise' and @0 or @1)",
    "pick(@0, @1)",
    "(maybe(@0) or @1)",
    "(@0 ~= 9 and @1 or list[@2])",
    "select('#', several(@0))",
    "#{ several(@0) }",
    "(select(2, several(@0)) or 4)",
    "((b + set(@0)) % 64)",
    "math.floor(fx.hash(@0) * 8)",
    "math.floor(math.noise(@0 % 8 + 0.5, 0.25) * 4 + 0.37)",
    "(@0 > @1 and math.floor(math.sqrt(@2 * @2) + 0.5) or 0)",
    "bit32.band(bit32.bxor(@0, @1), 63)",
    "bit32.extract(bit32.lrotate(@0, @1), 26, 6)",
    "(bit32.rshift(bit32.lshift(@0, 27), @1) % 64)",
    "bit.band(bit.arshift(bit.bnot(@0), @1), 31)",
    "(vector.dot(vector.create(@0, 1, @1), vector.one) % 64)",
    "((vector.create(@0, @1) * 2 - wind).y % 64)",
    "(box(@0) == box(@1) and 1 or box(@2) < five and 2 or five <= box(a) and 3 or 4)",
    "#box(@0)",
    "(table.find(list, @0) or 0)",
    "(select(2, next(list, @0 % 4 + 1)) or 9)",
];

const SIMPLE_STATEMENTS: &[&str] = &[
    "a = @0",
    "b = @0",
    "a, b = b, @0",
    "b += set(@0) b %= 64",
    "p.one = @0 + 0",
    "p.two = @0 + 0",
    "p.one, p.two = p.two, p.one",
    "p.flag = @0 < @1 or not p.flag",
    "p.mode = @0 < @1 and 'fall' or p.mode",
    "p.mode = modes[@0 % 3 + 1]",
    "t.x = @0",
    "t[1] = @0",
    "t[@0 % 2 + 1] = @1",
    "t = @0 > @1 and t or { 3, x = 4 }",
    "local a = @0 b = a",
    "if #own < 5 then table.insert(own, @0) end",
    "a = table.remove(own) or 6",
    "do local x, y = table.unpack(own) a, b = x or 1, y or 2 end",
    "if @0 == 3 then p:kill() end",
    "if @0 == @1 then return end",
    "p:emit('child', @0 % 2, { one = @1 })",
    "set(@0)",
    "p.x = @0 + 0",
];

/// Each of these keeps an emitter on the CPU.
const OUTWARD_STATEMENTS: &[&str] = &[
    "if @0 > 5 then e:signal('s', { @1 }) end",
    "if @0 == 2 then print(p.mode, 'n' .. @1 + 0, p.flag) end",
    "forgotten = @0 a = forgotten",
    "scratch.x, scratch[1] = @0, @1 b = math.max(scratch.x, scratch[1])",
    "e.state.count += 1",
    "sum += @0",
    "lowest = math.min(lowest, @0)",
    "do local v = @0 if not highest or v > highest then highest = v end end",
];

const NESTED_STATEMENTS: &[&str] = &[
    "if @0 < @1 then @3 end",
    "if @0 <= @1 then @3 else @4 end",
    "if p.flag then @3 elseif @0 > 1 then @4 end",
    "for i = 1, 3 do @3 if @0 > i then break end @4 end",
    "for i = 1, e.params.n do @3 end",
    "for i = @0 % 4, @1 % 3, -1 do a = i @3 end",
    "for i = 1, @0 % 5 do if @1 == i then continue end @3 end",
    "do local n = @0 % 4 while n > 0 do n -= 1 @3 if @1 == 7 then break end end end",
    "do local n = 0 repeat n += 1 local v = @0 @3 until n > 2 or v > @1 end",
    "for _, v in ipairs(list) do if @0 < v then continue end a = v @3 end",
    "for k, v in pairs(ranks) do if k == p.mode then b = v @3 end end",
    "for i, row in growing do if i > @0 % 5 then break end a = row.v @3 end",
    "for i, v in next, long do if v == @0 then b = i % 64 @3 break end end",
    "do local function f() @3 end f() @4 f() end",
    "do @3 end @4",
];

fn number() -> BoxedStrategy<String> {
    select(LEAVES).prop_map(str::to_owned).prop_recursive(3, 12, 3, |inner| filled(EXPRESSIONS, vec(inner, 3))).boxed()
}

fn rule(simple_statements: &[&'static str]) -> impl Strategy<Value = String> {
    let nested = |inner: BoxedStrategy<String>| {
        let parts = (vec(number(), 3), vec(inner, 2)).prop_map(|(numbers, statements)| [numbers, statements].concat());
        filled(NESTED_STATEMENTS, parts)
    };
    let statement = filled(simple_statements, vec(number(), 2)).prop_recursive(3, 8, 2, nested);
    vec(statement, 1..6).prop_map(|statements| statements.join("\n"))
}

/// All that a script can be seen to do.
#[derive(Debug, PartialEq)]
struct Outcome {
    played: Result<Played, Diagnostic>,
    printed: Vec<String>,
}

#[derive(Debug, PartialEq)]
struct Played {
    rows: Vec<Row>,
    events: Vec<String>,
}

/// Sets `stats` to those of the rule's emitter.
fn play(script: &str, tier: Option<Tier>, gpu: Option<&Gpu>, stats: &mut Option<EmitterStats>) -> Outcome {
    let mut config = config();
    config.tier = tier;
    config.threads = 1;
    config.limits.prints_per_second = u32::MAX;
    let mut run = logged(|| {
        let mut scene = Scene::with(config, &[("main.lua", script.as_bytes())])?;
        scene.runtime.set_simulator(gpu.map(Gpu::simulator));
        scene.try_run(4)?;
        *stats = scene.runtime.effect(scene.effect).unwrap().emitters().pop();
        Ok(Played { rows: scene.rows(), events: crate::support::likeness::comparable(&scene.events) })
    });
    // The VM stops at the particle that fails, where compiled code has got to the end of its batch.
    run.lines.retain(|line| !line.starts_with("warning") && run.result.is_ok());
    Outcome { played: run.result, printed: run.lines }
}

/// Gives the share of the rules that ran to the end as `is_compiled` wants.
fn hold_to_the_vm(
    config: ProptestConfig,
    statements: &[&'static str],
    gpu: Option<&Gpu>,
    is_compiled: fn(EmitterStats) -> bool,
) -> f64 {
    let count = config.cases;
    let compiled_count = Cell::new(0);
    let outcome = TestRunner::new(config).run(&rule(statements), |rule| {
        let script = include_str!("random_rules.lua").replace("RULE()", &rule);
        let mut stats = None;
        let reference = play(&script, Some(Tier::Lua), None, &mut None);
        let compiled = play(&script, None, gpu, &mut stats);
        prop_assert!(reference == compiled, "{}\n{:?}\n{:?}", rule, reference, compiled);
        compiled_count.update(|so_far| so_far + u32::from(stats.is_some_and(is_compiled)));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    println!("{} of {count} rules were wholly compiled", compiled_count.get());
    f64::from(compiled_count.get()) / f64::from(count)
}

#[test]
fn a_compiled_rule_does_exactly_what_the_vm_does() {
    let statements = &[SIMPLE_STATEMENTS, OUTWARD_STATEMENTS].concat();
    assert!(hold_to_the_vm(cases(400), statements, None, |stats| stats.rules[0].vm_calls == 0) > 0.8);
}

#[test]
fn so_does_one_on_the_gpu() {
    let is_on_gpu = |stats: EmitterStats| stats.placement == Placement::Gpu;
    assert!(hold_to_the_vm(cases(24), SIMPLE_STATEMENTS, Some(&Gpu::computing()), is_on_gpu) > 0.6);
}
