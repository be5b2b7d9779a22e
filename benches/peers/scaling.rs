//! Things that a game does whose cost must follow what is used, and not the size of what is there.

use moonspark::{Collider, Config, Frame, Play, Runtime, Value};

use crate::{Medians, median, milliseconds};

fn playing(script: &str, effects: usize) -> Runtime {
    let mut config = Config::default();
    (config.seed, config.threads) = (Some(0), 1);
    config.limits.step_time *= 100;
    let mut runtime = Runtime::new(config);
    for number in 0..effects {
        let effect = runtime.load_str(&format!("{number}.lua"), script).unwrap();
        runtime.play(effect, Play::at([0.0; 2])).unwrap();
    }
    runtime
}

/// The median milliseconds of a step and its frame. `before` is not timed, and `with` is.
fn time(mut runtime: Runtime, mut before: impl FnMut(&mut Runtime, i32), mut with: impl FnMut(&mut Runtime)) -> f64 {
    let mut frame = Frame::new();
    let mut step = |number: i32| {
        before(&mut runtime, number);
        milliseconds(|| {
            with(&mut runtime);
            runtime.step();
            runtime.write_frame(&mut frame);
        })
    };
    let times = (0..120).map(&mut step).skip(60).collect();
    assert!(runtime.take_events().is_empty());
    median(times)
}

fn sharing(foes: i32) -> f64 {
    let runtime =
        playing("return fx.emitter { rate = 50, update = function(p, dt, e) p.vx += e.shared.wind * dt end }", 20);
    let share = |runtime: &mut Runtime, number: i32| {
        runtime.share("wind", number).unwrap();
        runtime.share("foes", (0..foes).map(|x| Value::map([("x", x), ("y", number)])).collect::<Vec<_>>()).unwrap();
    };
    time(runtime, share, |_| ())
}

/// 1,000 particles read a `cell` of a table, which is an expression in `k`.
fn changing(table: &str, cell: &str, changes: bool) -> f64 {
    let script = format!(
        "{table} return fx.effect {{ tick = function() local k = math.random(1e6) if {changes} then {cell} += 1 end end,
           fx.emitter {{ burst = 1000, lifetime = 99, update = function(p) local k = p.id p.size = {cell} end }} }}"
    );
    time(playing(&script, 1), |_, _| (), |_| ())
}

/// 3,000 particles, spread over a screen, search among round posts that stand in a ring outside it.
fn searching(query: &str) -> f64 {
    let rule = format!("function(p, dt, e) p.size = {query} or 1 end");
    let mut runtime = playing(
        &format!("return fx.emitter {{ burst = 3000, lifetime = 99, shape = fx.box(1280, 720), update = {rule} }}"),
        1,
    );
    for number in 0..400 {
        runtime.add_collider(&Collider::circle(glam::Vec2::from_angle(number as f32 / 63.7) * 3000.0, 20.0)).unwrap();
    }
    time(runtime, |_, _| (), |_| ())
}

fn shifting(shifts: bool) -> f64 {
    let script = "return fx.emitter { burst = 1000, lifetime = 99, shape = fx.box(4000, 4000), gravity = { 0, 400 }, collide = true }";
    let mut runtime = playing(script, 1);
    let tile =
        |row: usize, column: usize| if row % 12 == 11 && (column / 9 + row).is_multiple_of(3) { '#' } else { '.' };
    let rows = (0..1024).map(|row| (0..1024).map(|column| tile(row, column)).collect::<String>());
    runtime.add_collider(&Collider::tiles(rows, 16.0, [-8192.0; 2])).unwrap();
    let shift = |runtime: &mut Runtime| {
        if shifts {
            runtime.shift_origin([10.5, 3.0]).unwrap();
        }
    };
    time(runtime, |_, _| (), shift)
}

pub fn scaling() {
    println!("\n| work | against | its time | this | times the cost |\n|---|---|---|---|---|");
    let row = |work: &str, against: &str, this: &mut dyn FnMut() -> f64, other: &mut dyn FnMut() -> f64| {
        let Medians { theirs, ours, ratio } = Medians::of(this, other);
        println!("| {work} | {against} | {ours:.3} ms | {theirs:.3} ms | {ratio:.2} |");
    };
    row("20 effects beside a shared list of 1,000", "a list of 1", &mut || sharing(1000), &mut || sharing(1));
    let rows = "local cells = {} for y = 1, 128 do cells[y] = table.create(128, 0) end";
    for (work, table, cell) in [
        ("changing one cell of 128 × 128", rows, "cells[k % 128 + 1][k % 100 + 1]"),
        ("changing one item of 16,384", "local cells = table.create(16384, 0)", "cells[k % 16384 + 1]"),
    ] {
        row(work, "changing none", &mut || changing(table, cell, true), &mut || changing(table, cell, false));
    }
    for (work, against, [far, near]) in [
        (
            "`e:nearest` with an empty reach of 500",
            "50",
            [500, 50].map(|reach| format!("e:nearest(p.x, p.y, {reach})")),
        ),
        ("an empty ray of 2,000", "200", [2000, 200].map(|length| format!("e:raycast(p.x, p.y, p.x + {length}, p.y)"))),
    ] {
        row(work, against, &mut || searching(&far), &mut || searching(&near));
    }
    row("shifting the origin of 1024 × 1024 tiles", "no shift", &mut || shifting(true), &mut || shifting(false));
}
