//! `moonspark dump`.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use moonspark::{
    Particle, ParticleKind,
    catalog::{Catalog, RATE},
    tools::to_json,
};
use serde_json::json;

use crate::{args::Dump, json, session};

pub fn run(args: &Dump) -> Result<()> {
    let (catalog, name) = Catalog::single(&args.script, args.shared.root.as_deref())?;
    let mut session = session::start(&catalog, &name, &args.shared)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let (every, mut done) = (args.every.unwrap_or(args.steps), 0);
    // With `--fps`: the seconds fed so far, and what is left of the current frame.
    let (mut fed, mut left) = (0.0, 0.0);
    while done < args.steps && session.runtime.instance(session.instance).is_some() {
        let next = (done / every + 1).saturating_mul(every).min(args.steps);
        match args.fps {
            None => session.runtime.step(),
            Some(fps) => {
                // A frame is cut short at a step that is to be printed, and where the runtime would drop time.
                left = if left > 1e-12 { left } else { 1.0 / fps };
                let dt = left.min(next as f64 / RATE - fed).min(0.25);
                session.runtime.update(dt);
                (fed, left) = (fed + dt, left - dt);
            }
        }
        done = if args.fps.is_some() { session.runtime.stats().steps } else { done + 1 };
        for (step, name, args) in session.take_signals()? {
            let signal = json!({ "step": step, "kind": "signal", "name": name, "args": to_json(&args) });
            writeln!(out, "{}", json::to_string(&signal))?;
        }
        if done == next
            && done % every == 0
            && let Some(instance) = session.runtime.instance(session.instance)
        {
            let mut written = Ok(());
            instance.for_each_particle(|particle| {
                if written.is_ok() {
                    written = row(&mut out, done, particle);
                }
            });
            written?;
        }
    }
    Ok(out.flush()?)
}

/// Writes `"name":value` after `separator`. A float is written as briefly as reads back the same, or as null.
fn field(out: &mut impl Write, separator: &str, name: &str, value: &impl serde::Serialize) -> io::Result<()> {
    write!(out, "{separator}\"{name}\":")?;
    json::write(out, value)
}

fn row(out: &mut impl Write, step: u64, particle: &Particle) -> io::Result<()> {
    let kind = match particle.kind() {
        ParticleKind::Node => "node",
        ParticleKind::Point => "point",
        _ => "particle",
    };
    field(out, "{", "step", &step)?;
    field(out, ",", "emitter", &particle.emitter())?;
    field(out, ",", "kind", &kind)?;
    field(out, ",", "id", &particle.id())?;
    for (name, value) in particle.attributes() {
        if name == "strand" { field(out, ",", name, &(value as u32)) } else { field(out, ",", name, &value) }?;
    }
    write!(out, ",\"attrs\":{{")?;
    for (index, (name, value)) in particle.attrs().enumerate() {
        let separator = if index == 0 { "" } else { "," };
        match value.as_number() {
            Some(number) => field(out, separator, name, &(number as f32))?,
            None => field(out, separator, name, &to_json(&value))?,
        }
    }
    let numbers = particle.drawn_size().into_iter().chain(particle.drawn_color());
    for (name, value) in ["width", "height", "r", "g", "b", "alpha"].into_iter().zip(numbers) {
        field(out, if name == "width" { "},\"drawn\":{" } else { "," }, name, &value)?;
    }
    field(out, ",", "frame", &particle.drawn_frame())?;
    writeln!(out, "}}}}")
}
