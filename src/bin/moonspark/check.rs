//! `moonspark check`.

mod losses;

use std::io::{self, Write};

use anyhow::{Result, bail};
use moonspark::{
    Diagnostic, EmitterStats, Error, Placement, RuleStats,
    catalog::{Catalog, RATE, muted},
    tools::{Sightings, Unseen, tier_name},
};
use serde_json::json;

use self::losses::Losses;
use crate::{
    args::{Check, CommonArgs},
    json, logger, session, streams,
};

const SECONDS: f64 = 2.0;

#[derive(Default)]
struct Report {
    error: Option<Diagnostic>,
    warnings: Vec<Diagnostic>,
    emitters: Vec<EmitterStats>,
    unseen: Vec<Unseen>,
    /// The numbers of the `emitters` that are canvases, which simulate nothing.
    canvases: Vec<usize>,
}

pub fn run(args: &Check) -> Result<()> {
    let mut out = streams::Report;
    let mut checked = 0;
    let mut failed = 0;
    let runtime = args.shared.options().runtime();
    for path in &args.scripts {
        let catalog = Catalog::open(Some(path), args.shared.root.as_deref())?;
        let names = catalog.names(&runtime);
        if names.is_empty() {
            bail!("there are no effects in {}", path.display());
        }
        for name in names {
            let (path, report) = (catalog.describe(&name), examine(&catalog, &name, &args.shared)?);
            if args.json {
                writeln!(out, "{}", json::to_string(&report.json(&path)))?
            } else {
                report.print(&mut out, &path)?
            }
            checked += 1;
            failed += usize::from(report.error.is_some());
        }
    }
    if failed > 0 {
        bail!("{failed} of {checked} failed");
    }
    Ok(())
}

fn examine(catalog: &Catalog, name: &str, shared: &CommonArgs) -> Result<Report> {
    let fault = |error: anyhow::Error| match error.downcast()? {
        Error::Script(diagnostic) => Ok(diagnostic),
        other => Err(anyhow::Error::from(other)),
    };
    let mut session = match session::start(catalog, name, shared) {
        Ok(session) => session,
        Err(error) => return Ok(Report { error: Some(fault(error)?), ..Report::default() }),
    };
    let mut sightings = Sightings::default();
    let view = [[0.0; 2], shared.size.map(|side| side as f32)];
    let mut losses = Losses::default();
    let played = (0..(SECONDS * RATE) as u32).try_for_each(|_| {
        session.step()?;
        sightings.observe(&mut session.runtime, session.effect, session.instance, view);
        losses.observe(&mut session);
        Ok(())
    });
    let effect = session.runtime.effect(session.effect).ok_or(Error::NotLoaded)?;
    let unseen = if played.is_ok() { sightings.unseen(effect, SECONDS) } else { Vec::new() };
    let (emitters, mut warnings) = (effect.emitters(), effect.warnings());
    let canvases = (0..).zip(effect.emitter_sources()).filter(|(_, it)| it.is_canvas).map(|it| it.0).collect();
    // An emitter whose particles are not finite gets its warning as a loss.
    let finite = unseen.iter().filter(|unseen| emitters[unseen.emitter].invalid == 0);
    warnings.extend(finite.filter_map(|unseen| unseen.warning.clone()));
    let played = played.and_then(|()| muted(|| losses.play_until_full(&mut session)));
    warnings.extend(losses.warnings(&session));
    let error = played.err().map(|error| fault(error.into())).transpose()?;
    Ok(Report { error, warnings, emitters, unseen, canvases })
}

impl Report {
    fn rules(&self) -> impl Iterator<Item = (&str, &RuleStats)> {
        self.emitters.iter().flat_map(|emitter| emitter.rules.iter().map(|rule| (&*emitter.name, rule)))
    }

    fn why_unseen(&self, emitter: usize) -> Option<&str> {
        self.unseen.iter().find(|unseen| unseen.emitter == emitter).map(|unseen| &*unseen.reason)
    }

    fn json(&self, path: &str) -> serde_json::Value {
        let entry =
            |found: &Diagnostic| json!({ "path": found.path(), "line": found.line(), "message": found.message() });
        let rule = |(emitter, rule): (&str, &RuleStats)| {
            let reason = rule.reason.as_ref();
            json!({
                "emitter": emitter,
                "rule": rule.name,
                "tier": tier_name(rule.tier),
                "line": reason.and_then(Diagnostic::line).unwrap_or(rule.line),
                "reason": reason.map(Diagnostic::message),
                "vm_calls": rule.vm_calls,
            })
        };
        let emitter = |(number, emitter): (usize, &EmitterStats)| {
            let hindrance = if let Placement::Hindered(why) = &emitter.placement { Some(why) } else { None };
            json!({
                "emitter": emitter.name,
                "place": if emitter.placement == Placement::Gpu { "gpu" } else { "cpu" },
                "suits_gpu": hindrance.is_none(),
                "line": hindrance.and_then(Diagnostic::line),
                "reason": emitter.placement.to_string(),
                "unseen": self.why_unseen(number),
            })
        };
        json!({
            "path": path,
            "ok": self.error.is_none(),
            "errors": self.error.iter().map(entry).collect::<Vec<_>>(),
            "warnings": self.warnings.iter().map(entry).collect::<Vec<_>>(),
            "rules": self.rules().map(rule).collect::<Vec<_>>(),
            "emitters": self.emitters.iter().enumerate().map(emitter).collect::<Vec<_>>(),
        })
    }

    fn print(&self, out: &mut impl Write, path: &str) -> io::Result<()> {
        writeln!(out, "{path}: {}", if self.error.is_some() { "failed" } else { "ok" })?;
        let width = self.rules().map(|rule| tier_name(rule.1.tier).len()).fold(4, usize::max);
        for (emitter, rule) in self.rules() {
            writeln!(out, "  {:<width$}  {emitter}.{}", tier_name(rule.tier), rule.name)?;
        }
        for (number, emitter) in self.emitters.iter().enumerate() {
            if !self.canvases.contains(&number) {
                writeln!(out, "  {} is {}", emitter.name, emitter.placement)?;
            }
            self.why_unseen(number)
                .iter()
                .try_for_each(|why| writeln!(out, "  {} draws nothing: {why}", emitter.name))?;
        }
        self.warnings.iter().for_each(|warning| logger::say_diagnostic("warning: ", warning));
        self.error.iter().for_each(|error| logger::say_diagnostic("", error));
        Ok(())
    }
}
