//! What the player plays: one effect at a time, on a timeline that can be replayed from the seed.

mod checkpoints;
mod editing;
mod files;
mod hosting;
#[cfg(test)]
pub mod memory;
mod outdated;
mod review;
mod scene;
#[cfg(test)]
mod tests;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use anyhow::Result;
use parking_lot::Mutex;
use web_time::Instant;

pub use self::review::Review;
use self::{
    checkpoints::Checkpoints,
    hosting::{Hosting, Mix, Settings},
    outdated::Outdated,
    scene::{Character, Scene},
};
use super::{Platform, document::Workspace};
use crate::{
    Diagnostic, Effect, EffectId, Error, Event, Frame, Instance, InstanceId, Placement, Play, Runtime, Value,
    catalog::{Catalog, Options, RATE},
    tools::{self, Sightings, Unseen},
};

/// Seconds between an effect finishing and playing again.
const REST: f64 = 0.6;
/// Most time that a frame spends catching up with the timeline.
const CATCH_UP: Duration = Duration::from_millis(40);
const LISTING_INTERVAL: Duration = Duration::from_millis(500);
/// Most inputs remembered for replay.
const MOST_INPUTS: usize = 100_000;
/// How many signals, and how many printed lines, are kept to show.
const LINES_KEPT: usize = 200;
const LONGEST_SIGNAL: usize = 300;
/// The steps that an emitter is given to show itself.
const STEPS_TO_BE_SEEN: u64 = 60;

/// The latest lines that scripts have printed.
pub static PRINTED: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

/// Gives the editor a line to show that a script has printed. A logger calls this for the target `moonspark::print`.
pub fn keep_printed(line: String) {
    let mut printed = PRINTED.lock();
    if printed.len() == LINES_KEPT {
        printed.pop_front();
    }
    printed.push_back(line);
}

/// Something the user did to the instance, kept so that a replay does it again.
#[derive(Clone)]
pub enum Input {
    MoveTo([f32; 2]),
    Teleport([f32; 2]),
    Send(String, Value),
}

pub struct Stage {
    /// It reads through the workspace.
    pub catalog: Catalog,
    pub workspace: Arc<Workspace>,
    options: Options,
    platform: Box<dyn Platform>,
    pub runtime: Runtime,
    pub names: Vec<String>,
    listed: Instant,
    pub name: String,
    /// `None` until the script first loads.
    pub effect: Option<EffectId>,
    instance: Option<InstanceId>,
    pub error: Option<Diagnostic>,
    settings: Settings,
    hosting: Hosting,
    scene: Scene,
    character: Character,
    pub mix: Mix,
    /// The latest, each with its step and in words.
    pub signals: VecDeque<(u64, String)>,
    sightings: Sightings,
    pub size: [f32; 2],
    pub centre: [f32; 2],
    pub paused: bool,
    pub speed: f64,
    /// The moment shown, in steps; the steps run so far; and the furthest that the timeline has been.
    moment: f64,
    steps: u64,
    furthest: u64,
    /// What those steps have taken, and whether they are to be taken again once a drag ends.
    time_stepping: Duration,
    owes_replay: bool,
    /// Whether the moment has been moved since the last frame.
    is_scrubbing: bool,
    outdated: Outdated,
    /// The step after which the instance finished.
    finished: Option<u64>,
    /// Each with the number of steps that had run, in order.
    inputs: Vec<(u64, Input)>,
    /// `None` once the effect has been changed part of the way through, so that a replay would differ from it.
    checkpoints: Option<Checkpoints>,
}

impl Stage {
    pub fn new(mut catalog: Catalog, options: Options, platform: Box<dyn Platform>) -> Result<Self> {
        let mut stage = Self {
            runtime: options.runtime(),
            names: Vec::new(),
            listed: Instant::now(),
            name: String::new(),
            effect: None,
            instance: None,
            error: None,
            settings: Settings::default(),
            hosting: Hosting::default(),
            scene: Scene::default(),
            character: Character::default(),
            mix: Mix::default(),
            signals: VecDeque::new(),
            sightings: Sightings::default(),
            workspace: editing::make_editable(&mut catalog),
            size: options.size.map(|side| side as f32),
            centre: [0.0; 2],
            paused: false,
            speed: 1.0,
            moment: 0.0,
            steps: 0,
            furthest: 0,
            time_stepping: Duration::ZERO,
            owes_replay: false,
            is_scrubbing: false,
            outdated: Outdated::default(),
            finished: None,
            inputs: Vec::new(),
            checkpoints: None,
            catalog,
            options,
            platform,
        };
        stage.turn(0);
        if let Some(effect) = stage.effect.filter(|_| stage.catalog.is_single()) {
            // Only to find a mistake in `--set`.
            let trial = stage.options.play(&mut stage.runtime, effect, None, true)?;
            stage.runtime.instance(trial).into_iter().for_each(Instance::remove);
        }
        Ok(stage)
    }

    /// Moves through the list of effects.
    pub fn turn(&mut self, by: isize) {
        (self.names, self.listed) = (self.catalog.names(&self.runtime), Instant::now());
        let at = self.names.iter().position(|name| *name == self.name).map_or(0, |at| at as isize + by);
        if let Some(name) =
            self.names.get(at.rem_euclid(self.names.len().max(1) as isize) as usize).filter(|name| **name != self.name)
        {
            self.open(name.clone());
        }
    }

    pub fn close(&mut self) {
        self.effect.take().into_iter().for_each(|effect| self.runtime.unload(effect));
    }

    pub fn open(&mut self, name: String) {
        self.close();
        (self.name, self.furthest, self.error) = (name, 0, None);
        self.settings = Settings::default();
        self.mix = Mix::default();
        PRINTED.lock().clear();
        match self.catalog.load(&mut self.runtime, &self.name) {
            Ok(effect) => {
                self.effect = Some(effect);
                self.settings.overrides.extend(self.options.settings(&self.runtime, effect, false));
            }
            Err(Error::Script(error)) => self.fail(error),
            Err(other) => log::error!("moonspark: {other}"),
        }
        self.restart();
    }

    fn fail(&mut self, error: Diagnostic) {
        if self.error.as_ref() != Some(&error) {
            log::error!("{error:#}");
        }
        self.error = Some(error);
    }

    pub fn current(&self) -> Option<Effect<'_>> {
        self.runtime.effect(self.effect?)
    }

    /// The effect's own warnings, and those about emitters that draw nothing.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = self.current().map(|effect| effect.warnings()).unwrap_or_default();
        warnings.extend(self.unseen().into_iter().filter_map(|unseen| unseen.warning));
        warnings
    }

    /// The emitters that have drawn nothing, once they have had the time to.
    pub fn unseen(&self) -> Vec<Unseen> {
        let has_had_time = (self.steps >= STEPS_TO_BE_SEEN || self.finished.is_some()) && self.error.is_none();
        let effect = self.current().filter(|_| has_had_time);
        effect.map(|effect| self.sightings.unseen(effect, self.steps as f64 / RATE)).unwrap_or_default()
    }

    pub fn instance(&mut self) -> Option<Instance<'_>> {
        self.runtime.instance(self.instance?)
    }

    /// Plays from the start, forgetting what the user did.
    pub fn restart(&mut self) {
        self.inputs.clear();
        (self.moment, self.centre) = (0.0, self.size.map(|side| side / 2.0));
        self.rewind();
    }

    /// Starts a new instance. [`Stage::advance`] then runs it up to the moment.
    fn rewind(&mut self) {
        self.instance().into_iter().for_each(Instance::remove);
        let Some(effect) = self.effect else { return };
        // A new VM resets the script's file-level variables too. If the file is broken now, the old one will do.
        if self.steps > 0 && self.runtime.reload(effect).is_ok() {
            self.error = None;
        }
        self.runtime.take_events();
        self.place_character();
        let [corner, opposite] = self.bounds_at(0.0);
        let play = Play::at(self.centre).bounds(corner, opposite).seed(self.options.seed);
        self.instance = self.runtime.play(effect, self.options.presentation.apply(play)).ok();
        (self.steps, self.finished) = (0, None);
        self.time_stepping = Duration::ZERO;
        self.owes_replay = false;
        self.outdated = Outdated::default();
        self.signals.clear();
        self.sightings = Sightings::default();
        self.host_afresh();
        self.checkpoints = Some(Checkpoints::default());
    }

    /// The moment shown and the length of the timeline, in seconds.
    pub fn timeline(&self) -> (f64, f64) {
        (self.moment / RATE, self.finished.unwrap_or(self.furthest).max(RATE as u64) as f64 / RATE)
    }

    /// Pauses at the step nearest to `seconds`.
    pub fn seek(&mut self, seconds: f64) {
        (self.paused, self.moment) = (true, (seconds * RATE).round().max(1.0));
        let target = self.moment as u64;
        // Going forward, a checkpoint helps only if it is further on than the effect is now.
        let earliest = if target >= self.steps { self.steps + 1 } else { 0 };
        match self.checkpoints.as_ref().and_then(|kept| kept.restore(&mut self.runtime, earliest..=target)) {
            Some(steps) => {
                self.time_stepping = self.time_stepping.mul_f64(steps as f64 / self.steps.max(1) as f64);
                (self.steps, self.finished) = (steps, None);
                self.signals.retain(|signal| signal.0 <= steps);
            }
            None if target < self.steps => self.rewind(),
            None => {}
        }
        self.is_scrubbing = true;
    }

    pub fn nudge(&mut self, steps: f64) {
        self.seek((self.moment.ceil() + steps) / RATE);
    }

    pub fn is_still(&self) -> bool {
        self.paused && self.has_caught_up()
    }

    pub fn has_caught_up(&self) -> bool {
        self.steps as f64 >= self.moment
    }

    pub fn input(&mut self, input: Input) {
        if self.finished.is_some() && !self.paused {
            self.restart();
        }
        // What was done later on the timeline no longer follows from this.
        self.inputs.retain(|done| done.0 <= self.steps);
        self.checkpoints.iter_mut().for_each(|kept| kept.forget_after(self.steps));
        if self.inputs.len() >= MOST_INPUTS {
            self.inputs.drain(..MOST_INPUTS / 2);
        }
        self.inputs.push((self.steps, input));
    }

    /// The corners of the window in the effect's world. It grows and shrinks about the place where the instance
    /// started, so that the effect stays centred without being disturbed.
    pub fn bounds(&self) -> [[f32; 2]; 2] {
        self.bounds_at(self.moment.min(self.steps as f64))
    }

    fn bounds_at(&self, steps: f64) -> [[f32; 2]; 2] {
        let centre = self.centre_at(steps);
        [-0.5, 0.5].map(|side| [0, 1].map(|axis| centre[axis] + side * self.size[axis]))
    }

    pub fn resize(&mut self, size: [f32; 2]) {
        if std::mem::replace(&mut self.size, size) == size {
            return;
        }
        let [corner, opposite] = self.bounds();
        self.checkpoints = None;
        match self.instance() {
            Some(mut instance) if instance.time() > 0.0 => instance.set_bounds(corner, opposite),
            _ => self.restart(),
        }
    }

    /// Follows saves, and moves on by `dt` seconds of real time.
    pub fn advance(&mut self, dt: f64) {
        if self.listed.elapsed() > LISTING_INTERVAL {
            (self.names, self.listed) = (self.catalog.names(&self.runtime), Instant::now());
            if self.name.is_empty() {
                self.turn(0);
            }
        }
        if self.effect.is_none() {
            return self.retry();
        }
        tools::reload_changed(&mut self.runtime);
        self.take_events();
        if !self.paused {
            self.moment += dt.min(0.25) * self.speed * RATE;
            if self.finished.is_some_and(|end| self.moment > end as f64 + REST * RATE * self.speed) {
                self.restart();
            }
        }
        self.catch_up();
    }

    fn catch_up(&mut self) {
        let start = Instant::now();
        while (self.steps as f64) < self.moment && start.elapsed() < CATCH_UP {
            self.step();
        }
        self.time_stepping += start.elapsed();
        if !self.paused {
            // An effect too heavy for real time plays slowly, and runs up no debt.
            self.moment = self.moment.min(self.steps as f64);
        }
        self.furthest = self.furthest.max(self.steps);
    }

    /// Tries again to load a script that has never loaded, if anything it looked at has changed.
    fn retry(&mut self) {
        if !self.catalog.source.changed().is_empty() && !self.name.is_empty() {
            self.open(self.name.clone());
            if self.effect.is_some() {
                log::info!("reloaded {}", self.catalog.describe(&self.name));
            }
        }
    }

    fn step(&mut self) {
        let due = self.inputs.partition_point(|input| input.0 < self.steps)
            ..self.inputs.partition_point(|input| input.0 <= self.steps);
        if let Some(mut instance) = self.instance.and_then(|id| self.runtime.instance(id)) {
            for (_, input) in &self.inputs[due] {
                match input {
                    Input::MoveTo(place) => instance.move_to(*place),
                    Input::Teleport(place) => instance.teleport(*place),
                    Input::Send(event, args) => drop(instance.send(event, args.clone())),
                }
            }
        }
        self.move_scene();
        self.runtime.step();
        self.steps += 1;
        let view = self.bounds();
        if let Some((effect, instance)) = self.effect.zip(self.instance) {
            self.sightings.observe(&mut self.runtime, effect, instance, view);
        }
        self.take_events();
        // A snapshot would have to wait for the particles on a GPU.
        let is_on_cpu = |effect: Effect| effect.emitters().iter().all(|it| it.placement != Placement::Gpu);
        let is_due = self.checkpoints.as_ref().is_some_and(|kept| kept.is_due(self.steps));
        if is_due && self.finished.is_none() && self.error.is_none() && self.current().is_some_and(is_on_cpu) {
            self.checkpoints.iter_mut().for_each(|kept| kept.take(&mut self.runtime, self.steps));
        }
    }

    fn take_events(&mut self) {
        for event in self.runtime.take_events() {
            match event {
                Event::Finished { .. } => self.finished = Some(self.steps),
                Event::Error { error, .. } => self.fail(error),
                Event::Reloaded { .. } => {
                    log::info!("reloaded {}", self.catalog.describe(&self.name));
                    self.after_reload();
                }
                Event::Signal { name, args, .. } => self.log_signal(&name, &args),
                _ => {}
            }
        }
    }

    fn after_reload(&mut self) {
        self.error = None;
        if self.paused {
            self.rewind();
        } else if self.finished.is_some() || self.instance().is_none_or(|instance| instance.time() == 0.0) {
            self.restart();
        } else {
            self.play_on();
        }
    }

    /// After a reload that keeps the instance.
    fn play_on(&mut self) {
        self.checkpoints = None;
        if let Some(effect) = self.effect.and_then(|effect| self.runtime.effect(effect)) {
            self.sightings.forget_the_living(effect);
            self.pin_edited_params();
        }
    }

    fn log_signal(&mut self, name: &str, args: &Value) {
        let args = if *args == Value::Nil { String::new() } else { tools::to_json(args).to_string() };
        let line = format!("{:6.2} s  {} {args}", self.steps as f64 / RATE, name.escape_debug());
        self.signals.drain(..self.signals.len().saturating_sub(LINES_KEPT - 1));
        self.signals.push_back((self.steps, line.chars().take(LONGEST_SIGNAL).collect()));
    }

    /// Leaves `frame` as it is while a replay is still catching up, so that an edit doesn't flicker. But a drag along the
    /// timeline shows the nearest step that has been reached, or a heavy effect would not follow the drag at all.
    pub fn write_frame(&mut self, frame: &mut Frame) {
        if std::mem::take(&mut self.is_scrubbing) || self.has_caught_up() {
            self.apply_mix();
            self.runtime.write_frame_at(frame, (1.0 - (self.steps as f64 - self.moment)).min(1.0) as f32);
        }
    }
}
