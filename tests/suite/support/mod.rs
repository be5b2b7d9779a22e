//! What the tests share.

#[cfg(not(target_family = "wasm"))]
pub mod controls;
#[cfg(not(target_family = "wasm"))]
pub mod display;
#[cfg(not(target_family = "wasm"))]
pub mod gpu;
pub mod likeness;
pub mod log;
#[cfg(all(feature = "opengl", target_os = "linux"))]
pub mod opengl;
#[cfg(not(target_family = "wasm"))]
pub mod screen;
pub mod tiers;
#[cfg(not(target_family = "wasm"))]
pub mod window;

use std::{
    collections::BTreeMap,
    env,
    ffi::OsStr,
    ops::Index,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Duration,
};

use moonspark::{
    Config, Diagnostic, EffectId, Error, Event, Frame, Instance, InstanceId, Memory, ParticleKind, Play, Runtime, Tier,
    Value,
};

/// Where a [`Scene`]'s instance starts: the centre of its 1280 × 720 bounds.
pub const CENTRE: [f32; 2] = [640.0, 360.0];

/// A path from the top of the repository.
pub fn repository(path: &str) -> PathBuf {
    // Under Wine, this gives it a drive.
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// A program that was built for the same platform as the tests. It is run by `MOONSPARK_EMULATOR`, if that is set.
pub fn program(path: impl AsRef<OsStr>) -> Command {
    let Some(emulator) = env::var_os("MOONSPARK_EMULATOR") else { return Command::new(path) };
    let mut command = Command::new(emulator);
    command.arg(path);
    command
}

/// The `moonspark` command, to be run in `folder`.
#[cfg(not(target_family = "wasm"))]
pub fn moonspark(folder: &Path) -> Command {
    let mut command = program(env!("CARGO_BIN_EXE_moonspark"));
    command.current_dir(folder);
    command
}

/// Seeded, and with time limits that a busy machine won't trip.
pub fn config() -> Config {
    #[cfg(target_family = "wasm")]
    moonspark_web_support::start_test();
    let mut config = Config::default();
    config.seed = Some(0);
    (config.limits.step_time, config.limits.load_time) = (Duration::from_secs(60), Duration::from_secs(60));
    config
}

/// Whether an error is for passing a time limit.
pub fn is_overrun(error: &Diagnostic) -> bool {
    ["(step_time)", "(load_time)"].iter().any(|limit| error.message().contains(limit))
}

#[track_caller]
pub fn assert_near(got: impl Into<f64>, wanted: f64, tolerance: f64) {
    let got = got.into();
    assert!((got - wanted).abs() <= tolerance, "{got} is not within {tolerance} of {wanted}");
}

/// A live particle. Index it by an attribute's name, or by `drawn.width`, `drawn.height`,
/// `drawn.r`, `drawn.g`, `drawn.b`, `drawn.alpha` or `drawn.frame`.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub emitter: String,
    pub kind: ParticleKind,
    pub id: u64,
    pub values: BTreeMap<String, f64>,
}

impl Index<&str> for Row {
    type Output = f64;

    fn index(&self, name: &str) -> &f64 {
        self.values.get(name).unwrap_or_else(|| panic!("no '{name}' in {self:?}"))
    }
}

/// A boolean is 0 or 1, and a string is a checksum.
fn number_for(value: &Value) -> f64 {
    let checksum = |text: &str| text.bytes().fold(0, |sum, byte| (sum * 31 + u32::from(byte)) % 65_521).into();
    value.as_number().or(value.as_text().map(checksum)).unwrap_or((*value == true.into()).into())
}

/// The live particles of an instance; none if it is gone.
pub fn rows(runtime: &mut Runtime, id: InstanceId) -> Vec<Row> {
    let mut rows = Vec::new();
    let Some(instance) = runtime.instance(id) else { return rows };
    instance.for_each_particle(|p| {
        let drawn = p.drawn_size().into_iter().chain(p.drawn_color()).chain([p.drawn_frame() as f32]);
        let drawn = ["width", "height", "r", "g", "b", "alpha", "frame"]
            .map(|name| format!("drawn.{name}"))
            .into_iter()
            .zip(drawn);
        let own = p.attrs().map(|(name, value)| (name.to_owned(), number_for(&value)));
        let built_in = p.attributes().map(|(name, value)| (name.to_owned(), value)).chain(drawn);
        let values = built_in.map(|(name, value)| (name, value.into())).chain(own).collect();
        rows.push(Row { emitter: p.emitter().into(), kind: p.kind(), id: p.id(), values });
    });
    rows
}

/// Checks a script with its rules in the VM, and then with them all compiled.
#[track_caller]
pub fn on_both_tiers(script: &str, check: impl Fn(&mut Scene)) {
    for tier in [Tier::Lua, Tier::Simd] {
        check(&mut Scene::on(tier, script));
    }
}

/// One instance of one effect, in its own runtime.
pub struct Scene {
    pub runtime: Runtime,
    pub effect: EffectId,
    pub id: InstanceId,
    /// The files of a scene that was made from text. The script is `main.lua`.
    pub files: Arc<Memory>,
    /// Every event so far.
    pub events: Vec<Event>,
}

impl Scene {
    /// Plays a script's text, with its preview driving.
    #[track_caller]
    pub fn new(script: &str) -> Self {
        Self::with(config(), &[("main.lua", script.as_bytes())]).unwrap_or_else(|error| panic!("{error:#}"))
    }

    /// Plays `main.lua` of `files`, with its preview driving.
    pub fn with(config: Config, files: &[(&str, &[u8])]) -> Result<Self, Diagnostic> {
        Self::in_runtime(Runtime::new(config), files)
    }

    fn in_runtime(mut runtime: Runtime, files: &[(&str, &[u8])]) -> Result<Self, Diagnostic> {
        let memory = Arc::new(Memory::new());
        files.iter().for_each(|(path, bytes)| memory.insert(path, *bytes));
        match runtime.load_from(memory.clone(), "", "main.lua") {
            Ok(effect) => Ok(Self::playing(runtime, effect, Play::at(CENTRE).driven(), memory)),
            Err(Error::Script(error)) => Err(error),
            Err(other) => panic!("{other}"),
        }
    }

    /// Plays `scripts/NAME.lua` as a game would, without its preview.
    pub fn shipped(name: &str) -> Self {
        let mut runtime = Runtime::new(config());
        let effect =
            runtime.load(repository(&format!("scripts/{name}.lua"))).unwrap_or_else(|error| panic!("{error:#}"));
        Self::playing(runtime, effect, Play::at(CENTRE), Arc::default())
    }

    fn playing(mut runtime: Runtime, effect: EffectId, play: Play, files: Arc<Memory>) -> Self {
        let id = runtime.play(effect, play.seed(0)).unwrap();
        Self { runtime, effect, id, files, events: Vec::new() }
    }

    #[track_caller]
    pub fn instance(&mut self) -> Instance<'_> {
        self.runtime.instance(self.id).expect("the instance has finished")
    }

    /// Runs steps, and gives the first error in them.
    pub fn try_run(&mut self, steps: u32) -> Result<&mut Self, Diagnostic> {
        let seen = self.events.len();
        for _ in 0..steps {
            self.runtime.step();
            #[cfg(not(target_family = "wasm"))]
            self.runtime.wait_for_gpu();
            self.events.extend(self.runtime.take_events());
        }
        let error = |event: &Event| if let Event::Error { error, .. } = event { Some(error.clone()) } else { None };
        self.events[seen..].iter().find_map(error).map_or(Ok(self), Err)
    }

    #[track_caller]
    pub fn run(&mut self, steps: u32) -> &mut Self {
        self.try_run(steps).unwrap_or_else(|error| panic!("{error:#}"))
    }

    pub fn rows(&mut self) -> Vec<Row> {
        rows(&mut self.runtime, self.id)
    }

    pub fn of(&mut self, emitter: &str) -> Vec<Row> {
        self.rows().into_iter().filter(|row| row.emitter == emitter).collect()
    }

    /// The name and arguments of every signal so far.
    pub fn signals(&self) -> Vec<(&str, &Value)> {
        self.events
            .iter()
            .filter_map(|e| if let Event::Signal { name, args, .. } = e { Some((&**name, args)) } else { None })
            .collect()
    }

    pub fn frame(&self) -> Frame {
        let mut frame = Frame::new();
        self.runtime.write_frame(&mut frame);
        frame
    }
}

/// What a script fails with, as it loads or in its first steps, on either tier.
#[track_caller]
pub fn failure(script: &str) -> Diagnostic {
    let [in_vm, compiled] = [Some(Tier::Lua), None].map(|tier| {
        let mut config = config();
        config.tier = tier;
        let played = Scene::with(config, &[("main.lua", script.as_bytes())]).and_then(|mut it| it.try_run(5).map(drop));
        played.err().unwrap_or_else(|| panic!("no error from {script}"))
    });
    assert_eq!(in_vm.to_string(), compiled.to_string());
    compiled
}

#[track_caller]
pub fn assert_fails(script: &str, words: &str) {
    let error = failure(script);
    assert!(error.to_string().contains(words), "{error} lacks {words:?}");
}
