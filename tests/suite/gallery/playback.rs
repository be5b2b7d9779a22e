//! Plays a script, and keeps what it did.

use std::path::Path;

use moonspark::{Config, Event, Play, Runtime, Value};

use crate::support::{CENTRE, Row, rows};

/// The steps after which particles are kept. Later, rounding has had time to tip a bounce or a death.
const STEPS: [u64; 3] = [5, 40, 100];
/// The script is sent a click before this step.
const CLICK_STEP: u64 = 20;

/// The live particles of one kind in one emitter, after one step.
pub struct Group {
    /// The step, the emitter and the kind, as in `step 5 sparks Particle`.
    pub title: String,
    pub rows: Vec<Row>,
}

#[derive(Default)]
pub struct Playback {
    pub groups: Vec<Group>,
    /// Each as its step, its name and the words of its arguments.
    pub signals: Vec<String>,
}

impl Playback {
    pub fn of(script: &Path, config: Config) -> Self {
        let mut runtime = Runtime::new(config);
        let effect = runtime.load(script).unwrap_or_else(|error| panic!("{error:#}"));
        let id = runtime.play(effect, Play::at(CENTRE).seed(0).driven()).unwrap();
        let mut playback = Self::default();
        for step in 1..=STEPS[STEPS.len() - 1] {
            if let Some(mut instance) = runtime.instance(id).filter(|_| step == CLICK_STEP) {
                instance.send("click", Value::map([("x", 400.0), ("y", 200.0)]));
            }
            runtime.step();
            runtime.take_events().into_iter().for_each(|event| playback.keep_event(event));
            if STEPS.contains(&step) {
                playback.keep_particles(step, &rows(&mut runtime, id));
            }
        }
        playback
    }

    fn keep_event(&mut self, event: Event) {
        match event {
            Event::Signal { step, name, args, .. } => self.signals.push(format!("{step} {name} {}", words(&args))),
            Event::Error { error, .. } => panic!("{error:#}"),
            _ => {}
        }
    }

    fn keep_particles(&mut self, step: u64, rows: &[Row]) {
        for rows in rows.chunk_by(|a, b| a.emitter == b.emitter && a.kind == b.kind) {
            let title = format!("step {step} {} {:?}", rows[0].emitter, rows[0].kind);
            // Children of one kind share a group.
            match self.groups.iter_mut().find(|group| group.title == title) {
                Some(group) => group.rows.extend_from_slice(rows),
                None => self.groups.push(Group { title, rows: rows.to_vec() }),
            }
        }
    }
}

/// Writes a value so that each number in it is a word of its own.
fn words(value: &Value) -> String {
    match value {
        Value::Number(number) => format!("{number:.4}"),
        Value::List(items) => format!("[ {} ]", items.iter().map(words).collect::<Vec<_>>().join(" ")),
        Value::Map(fields) => {
            let fields: Vec<_> = fields.iter().map(|(key, field)| format!("{key} {}", words(field))).collect();
            format!("{{ {} }}", fields.join(" "))
        }
        other => format!("{other:?}"),
    }
}
