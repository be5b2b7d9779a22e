//! The exact types of results, which use alone would let drift. This is checked by compiling.

use std::{sync::Arc, time::Duration};

use moonspark::{
    Batch, Blend, Config, Diagnostic, Effect, EffectId, EmitterStats, Error, Event, Filter, Frame, Geometry, Image,
    Instance, InstanceId, Limits, Mask, Param, ParamKind, Particle, ParticleKind, Play, Preview, RuleStats, Runtime,
    Source, Sprite, Stats, Tier, Value, Vertex,
};

/// Fails to compile unless a struct's fields have these types.
macro_rules! fields {
    ($name:ty { $($field:ident: $kind:ty),* $(,)? }) => {
        $(const _: fn(&$name) -> *const $kind = |whole| &raw const whole.$field;)*
    };
}

fields!(Batch { geometry: Geometry, layer: i32, image: Arc<Image>, blend: Blend, filter: Filter });
fields!(Config { step_rate: f64, threads: usize, seed: Option<u64>, pixels_per_unit: f32, y_up: bool });
fields!(Config { tier: Option<Tier>, machine_code: bool, limits: Limits });
fields!(EmitterStats { name: String, live: usize, limit: Option<usize>, time: Duration, rules: Vec<RuleStats> });
fields!(EmitterStats { dropped: u64, recycled: u64, invalid: u64 });
fields!(Limits { source_bytes: usize, lua_memory: usize, image_bytes: usize, argument_bytes: usize });
fields!(Limits { load_time: Duration, step_time: Duration, prewarm: Duration });
fields!(Limits { nesting: usize, emitters: usize, attrs: usize, particles: usize, image_side: u32 });
fields!(Limits { loop_passes: usize, queued_events: usize, emit_calls: usize, prints_per_second: u32 });
fields!(Param { name: String, kind: ParamKind, default: Value });
fields!(Preview { background: Option<[f64; 4]>, bloom: f32 });
fields!(RuleStats { name: &'static str, tier: Tier, line: u32, reason: Option<Diagnostic> });
fields!(Sprite { position: [f32; 2], size: [f32; 2], rotation: f32, color: [u8; 4], intensity: f32, region: u32 });
fields!(Stats { steps: u64, instances: usize, particles: usize, dropped_events: u64, lua_memory: usize });
fields!(Vertex { position: [f32; 2], uv: [f32; 2], color: [u8; 4], intensity: f32 });

/// Fails to compile unless the functions have these types.
macro_rules! functions {
    ($($function:expr => $kind:ty;)*) => {
        $(const _: $kind = $function;)*
    };
}

functions! {
    moonspark::parse_color => fn(&str) -> Option<[f64; 4]>;

    Runtime::load_str => fn(&mut Runtime, &str, &str) -> Result<EffectId, Error>;
    Runtime::load_from => fn(&mut Runtime, Arc<dyn Source>, &str, &str) -> Result<EffectId, Error>;
    Runtime::reload => fn(&mut Runtime, EffectId) -> Result<(), Error>;
    Runtime::play => fn(&mut Runtime, EffectId, Play) -> Result<InstanceId, Error>;
    Runtime::instance => fn(&mut Runtime, InstanceId) -> Option<Instance<'_>>;
    Runtime::effect => fn(&Runtime, EffectId) -> Option<Effect<'_>>;
    Runtime::take_events => fn(&mut Runtime) -> Vec<Event>;
    Runtime::stats => fn(&Runtime) -> Stats;
    Runtime::write_frame => fn(&Runtime, &mut Frame);
    Runtime::write_frame_at => fn(&Runtime, &mut Frame, f32);

    EffectId::to_bits => fn(EffectId) -> u64;
    InstanceId::to_bits => fn(InstanceId) -> u64;
    Play::rotation => fn(Play, f32) -> Play;
    Play::scale => fn(Play, f32) -> Play;
    Play::layer_offset => fn(Play, i32) -> Play;
    Play::seed => fn(Play, u64) -> Play;

    Effect::path => fn(&Effect<'static>) -> String;
    Effect::params => fn(&Effect<'static>) -> &'static [Param];
    Effect::warnings => fn(&Effect<'static>) -> Vec<Diagnostic>;
    Effect::emitters => fn(&Effect<'static>) -> Vec<EmitterStats>;

    Instance::set_rotation => fn(&mut Instance<'static>, f32);
    Instance::set_scale => fn(&mut Instance<'static>, f32);
    Instance::set_layer_offset => fn(&mut Instance<'static>, i32);
    Instance::get => fn(&Instance<'static>, &str) -> Option<Value>;
    Instance::time => fn(&Instance<'static>) -> f64;
    Instance::is_halted => fn(&Instance<'static>) -> bool;
    Instance::effect => fn(&Instance<'static>) -> EffectId;

    Particle::emitter => fn(&Particle<'static>) -> &'static str;
    Particle::kind => fn(&Particle<'static>) -> ParticleKind;
    Particle::id => fn(&Particle<'static>) -> u64;
    Particle::drawn_size => fn(&Particle<'static>) -> [f32; 2];
    Particle::drawn_color => fn(&Particle<'static>) -> [f32; 4];
    Particle::drawn_frame => fn(&Particle<'static>) -> u32;

    Frame::batches => fn(&Frame) -> &[Batch];
    Frame::sprites => fn(&Frame) -> &[Sprite];
    Frame::vertices => fn(&Frame) -> &[Vertex];
    Frame::indices => fn(&Frame) -> &[u32];

    Image::id => fn(&Image) -> u64;
    Image::version => fn(&Image) -> u64;
    Image::width => fn(&Image) -> u32;
    Image::height => fn(&Image) -> u32;
    Image::pixels => fn(&Image) -> &[u8];
    Image::regions => fn(&Image) -> &[[f32; 4]];
    Image::mip_levels => fn(&Image) -> u32;
    Mask::from_rgba => fn(u32, u32, &[u8]) -> Result<Mask, Error>;

    Diagnostic::path => fn(&Diagnostic) -> &str;
    Diagnostic::line => fn(&Diagnostic) -> Option<u32>;
    Diagnostic::message => fn(&Diagnostic) -> &str;
    Diagnostic::excerpt => fn(&Diagnostic) -> Option<String>;
}
