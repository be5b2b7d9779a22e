//! `moonspark bench`.

use std::{io::Write, time::Instant};

use anyhow::Result;
use moonspark::{Frame, catalog::Catalog};

use crate::{args::Bench, session};

pub fn run(args: &Bench) -> Result<()> {
    let (catalog, name) = Catalog::single(&args.script, args.shared.root.as_deref())?;
    let mut session = session::start(&catalog, &name, &args.shared)?;
    for _ in 1..args.instances {
        args.shared.options().play(&mut session.runtime, session.effect, None, true)?;
    }
    let mut frame = Frame::new();
    let (mut particles, mut step_ms, mut frame_ms, mut worst_ms) = (0.0, 0.0, 0.0, 0f64);
    let share = 1.0 / f64::from(args.steps);
    for step in 0..u64::from(args.warmup) + u64::from(args.steps) {
        let start = Instant::now();
        session.step()?;
        let stepped = start.elapsed().as_secs_f64() * 1e3;
        session.runtime.write_frame(&mut frame);
        session.runtime.wait_for_gpu();
        let both = start.elapsed().as_secs_f64() * 1e3;
        if step >= args.warmup.into() {
            particles += (session.runtime.stats().particles + session.runtime.spared_trail_points()) as f64;
            (step_ms, frame_ms, worst_ms) =
                (step_ms + stepped * share, frame_ms + (both - stepped) * share, worst_ms.max(both));
        }
    }
    let particles = particles / f64::from(args.steps);
    let line = match args.json {
        true => serde_json::json!({ "particles": particles, "step_ms": step_ms, "frame_ms": frame_ms, "worst_ms": worst_ms }).to_string(),
        false => format!(
            "{particles:.0} particles: {step_ms:.3} ms a step, {frame_ms:.3} ms a frame, {worst_ms:.3} ms at worst ({:.1} ns a particle)",
            (step_ms + frame_ms) * 1e6 / particles.max(1.0)
        ),
    };
    Ok(writeln!(std::io::stdout(), "{line}")?)
}
