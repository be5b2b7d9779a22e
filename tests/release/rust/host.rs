//! What the other modules share.

use std::time::Duration;

use moonspark::{Config, EffectId, Event, Frame, Instance, InstanceId, Play, Runtime, Value};

/// One particle that stays on its instance.
pub const MARKER: &str = "return fx.emitter { burst = 1, lifetime = 100, size = 10, space = 'local' }";

/// Seeded, and with time limits that a busy machine won't trip.
pub fn config() -> Config {
    let mut config = Config::default();
    config.seed = Some(0);
    config.limits.load_time = Duration::from_secs(60);
    config.limits.step_time = Duration::from_secs(60);
    config
}

#[track_caller]
pub fn assert_near(got: impl Into<f64>, wanted: f64) {
    let got = got.into();
    assert!((got - wanted).abs() < 0.01, "{got} is not near {wanted}");
}

/// One instance of one effect.
pub struct Host {
    pub runtime: Runtime,
    pub effect: EffectId,
    pub id: InstanceId,
}

impl Host {
    /// Plays a script at 100, 200.
    pub fn new(script: &str) -> Self {
        Self::with(config(), script, Play::at([100.0, 200.0]))
    }

    pub fn with(config: Config, script: &str, play: Play) -> Self {
        let mut runtime = Runtime::new(config);
        let effect = runtime.load_str("main.lua", script).unwrap();
        let id = runtime.play(effect, play).unwrap();
        Self { runtime, effect, id }
    }

    pub fn instance(&mut self) -> Instance<'_> {
        self.runtime.instance(self.id).unwrap()
    }

    /// Runs a step, and gives what there is to draw.
    pub fn step(&mut self) -> Frame {
        let mut frame = Frame::new();
        self.runtime.step();
        self.runtime.write_frame(&mut frame);
        frame
    }

    /// Runs a step, and gives the arguments of its one signal.
    #[track_caller]
    pub fn signal(&mut self) -> Value {
        self.runtime.step();
        match &self.runtime.take_events()[..] {
            [Event::Signal { args, .. }] => args.clone(),
            events => panic!("not one signal: {events:?}"),
        }
    }
}
