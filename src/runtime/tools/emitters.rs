//! Where an effect's emitters are written, and what they were given.

use crate::{
    Diagnostic, Effect,
    compile::{Place, Schema},
    diagnostic::{brief, printable},
    effect::{
        Key, Keys,
        keys::{Form, NUMERIC},
    },
    sim::emits_until,
};

/// A line of one of an effect's files.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    /// Its path within the effect's source.
    pub file: String,
    /// From 1.
    pub line: u32,
}

/// A key that an emitter has been given.
#[derive(Clone, Debug)]
pub struct WrittenKey {
    /// As in `size` or `trail.width`.
    pub name: String,
    /// Where it was given its value.
    pub location: Location,
    /// What it was given, in a few words.
    pub given: String,
    /// The same; but for a function of `e`, what that last gave.
    pub value: String,
}

/// An emitter or a beam.
#[derive(Clone, Debug)]
pub struct EmitterSource {
    /// Its `name`, with no child's before it.
    pub name: String,
    /// That of its call of `fx`.
    pub location: Location,
    /// Whether it is a beam.
    pub is_beam: bool,
    /// Whether it is a canvas, which has no particles.
    pub is_canvas: bool,
    /// In no order.
    pub keys: Vec<WrittenKey>,
    /// Whether any key of its own could give it a birth.
    pub has_birth_keys: bool,
    /// Whether one that has had no births may yet be given some by the host, a rule or a parent.
    pub may_be_prompted: bool,
    /// The time before which its keys give none.
    pub starts_at: f64,
    /// Whether its rules do more than change its particles, which are then of use even if they are unseen.
    pub may_act: bool,
    /// Whether its `overflow` is `"recycle"`, written or by default.
    pub recycles: bool,
    /// The `population` that it last asked for, before `max_particles` applies.
    pub population: f64,
}

impl EmitterSource {
    /// Whether the script gives the emitter this key.
    pub fn has_key(&self, name: &str) -> bool {
        self.keys.iter().any(|key| key.name == name)
    }
}

fn current(keys: &Keys, key: Key) -> Option<String> {
    let numbers = |count: usize| keys[key][..count].iter().map(|&number| brief(number)).collect::<Vec<_>>().join(", ");
    match key.spec().form {
        Form::Shape | Form::Choice => None,
        Form::Color => Some(numbers(4)),
        form => Some(numbers(if form == Form::Pair || keys[key][0] != keys[key][1] { 2 } else { 1 })),
    }
}

impl Effect<'_> {
    fn location(&self, place: Place) -> Location {
        Location { file: self.loaded.vm().with_files(|files| files[place.file].path.clone()), line: place.line }
    }

    /// That of the call of `fx` which made it.
    #[doc(hidden)]
    pub fn source(&self) -> Location {
        self.location(self.loaded.effect.place)
    }

    /// Its `prewarm`, in seconds.
    #[doc(hidden)]
    pub fn prewarm(&self) -> f64 {
        self.loaded.effect.definitions[0].prewarm
    }

    /// In the order of [`Effect::emitters`].
    #[doc(hidden)]
    pub fn emitter_sources(&self) -> Vec<EmitterSource> {
        let loaded = self.loaded;
        let calls_emit = loaded.vm().with_files(|files| files[1..].iter().any(|file| file.text.contains(":emit")));
        let takes_input = !self.params().is_empty() || self.events().next().is_some();
        let emitters = loaded.effect.emitters.iter().zip(&loaded.effect.schema.emitters).enumerate();
        let source = emitters.map(|(index, (emitter, names))| {
            let written = |key: &crate::effect::WrittenKey| {
                let name = key.name.trim_start_matches("collide.");
                let varying = NUMERIC.iter().find(|&&key| key.spec().name == name && emitter.varies(key));
                let now = varying.and_then(|&key| current(loaded.current_keys(index), key));
                WrittenKey {
                    name: key.name.clone(),
                    location: self.location(key.place),
                    given: key.value.clone(),
                    value: now.unwrap_or(key.value.clone()),
                }
            };
            let counts_vary =
                [Key::Rate, Key::RateOverDistance, Key::Burst, Key::Population].map(|key| emitter.varies(key));
            let schedule = &emitter.schedule;
            EmitterSource {
                name: printable(&names.name, usize::MAX),
                location: self.location(emitter.place),
                is_beam: names.is_beam,
                is_canvas: names.is_canvas,
                keys: emitter.written.iter().map(written).collect(),
                has_birth_keys: emits_until(emitter) > f64::NEG_INFINITY,
                may_be_prompted: calls_emit
                    || names.scope != Schema::ROOT
                    || takes_input && (names.is_beam || counts_vary.contains(&true)),
                starts_at: schedule.delay.most() + schedule.bursts.first().map_or(0.0, |burst| burst.0),
                may_act: loaded.may_act(index),
                recycles: emitter.recycles,
                population: if names.is_beam { 0.0 } else { loaded.current_keys(index).one(Key::Population) },
            }
        });
        source.collect()
    }

    /// A message at the line of an emitter's key; or if it has no such key, at its own.
    #[doc(hidden)]
    pub fn remark(&self, emitter: usize, key: &str, message: &str) -> Diagnostic {
        let emitter = &self.loaded.effect.emitters[emitter];
        let place = emitter.written.iter().find(|written| written.name == key).map_or(emitter.place, |it| it.place);
        self.loaded.vm().diagnostic(place, message)
    }

    /// A message at the line where the script makes the effect.
    #[doc(hidden)]
    pub fn remark_on_effect(&self, message: &str) -> Diagnostic {
        self.loaded.vm().diagnostic(self.loaded.effect.place, message)
    }
}
