//! The traits that each type has. Most of this is checked by compiling.

use std::{
    collections::{BTreeSet, HashSet},
    fmt::{Debug, Display},
    hash::Hash,
    panic::{RefUnwindSafe, UnwindSafe},
};

use bytemuck::{Pod, Zeroable};
use moonspark::{
    Batch, Blend, ColliderId, Config, Diagnostic, Effect, EffectId, EmitterStats, Error, Event, Filter, Folder, Frame,
    Geometry, Image, Instance, InstanceId, Limits, Loader, Mask, Memory, Param, ParamKind, Particle, ParticleKind,
    Play, PreparedEffect, Preview, ResidentSprites, RuleStats, Runtime, ShaderInput, Shading, Source, Sprite, Stats,
    Tier, Value, Vertex,
    wgpu30::{Bloom, Renderer, Target, View},
};

use crate::support::Scene;

/// Fails to compile unless each of the types has all of the traits.
macro_rules! have {
    ([$($bounds:tt)*]: $($name:ty),*) => {
        const _: () = {
            const fn has<T: $($bounds)*>() {}
            $(has::<$name>();)*
        };
    };
}

/// What a type that holds only plain data has.
trait Plain: Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static {}
impl<T: Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static> Plain for T {}

have!([Plain]: Image);
have!([Plain + Clone]: Batch, Error, Frame, Mask, Shading);
have!([Plain + Clone + PartialEq]: Config, EmitterStats, Event, Limits, Param, ParamKind, RuleStats, Value);
have!([Plain + Clone + Eq]: Diagnostic, Geometry);
have!([Plain + Copy + PartialEq]: Play, Preview, Sprite, Target, Vertex);
have!([Plain + Copy + Eq]: ParticleKind, Stats, Tier);
have!([Plain + Copy + Eq + Hash]: Blend, Filter);
have!([Plain + Copy + Ord + Hash]: ColliderId, EffectId, InstanceId);
have!([Debug + Send + Sync + Unpin + 'static]: Bloom, Folder, Memory, Renderer, Runtime, View);
have!([Send + Sync + Unpin]: Instance<'static>);
have!([Copy + Send + Sync + Unpin]: Effect<'static>, Particle<'static>);
have!([Send + 'static]: Loader, PreparedEffect);
have!([Debug + Clone + Send + Sync]: ResidentSprites);
have!([UnwindSafe]: Memory);

have!([Default]: Blend, Config, Filter, Frame, Limits, Memory, Preview, Runtime, Sprite, Stats, Value, Vertex);
have!([Pod + Zeroable]: ShaderInput, Sprite, Vertex);
have!([Display + std::error::Error]: Diagnostic, Error);
have!([Source]: Folder, Memory);
have!([From<Diagnostic>]: Error);
have!([Send + Sync + 'static]: Box<dyn Source>);

#[test]
fn defaults_are_empty() {
    assert_eq!(Blend::default(), Blend::Alpha);
    assert_eq!(Filter::default(), Filter::Linear);
    assert_eq!(Value::default(), Value::Nil);
    assert_eq!(Sprite::default(), Sprite::zeroed());
    assert_eq!(Vertex::default(), Vertex::zeroed());
    assert_eq!(Preview::default().background, None);
    assert_eq!(Runtime::default().stats(), Stats::default());
    assert!(Frame::default().batches().is_empty());
    assert!(Memory::default().list("").is_empty());
}

#[test]
fn ids_are_keys_and_numbers() {
    let mut scene = Scene::new("return fx.emitter { burst = 1 }");
    let other = scene.runtime.play(scene.effect, Play::at([0.0, 0.0])).unwrap();
    assert_eq!(HashSet::from([scene.id, other, other]).len(), 2);
    assert_eq!(BTreeSet::from([scene.id, other, other]).len(), 2);
    assert_eq!(InstanceId::from_bits(other.to_bits()), other);
    assert_eq!(EffectId::from_bits(scene.effect.to_bits()), scene.effect);
    assert_ne!(other.to_bits(), 0);
    assert_ne!(scene.effect.to_bits(), 0);
}

#[test]
fn a_runtime_moves_between_threads() {
    let mut scene = Scene::new("return fx.emitter { burst = 1 }");
    let frame = std::thread::spawn(move || scene.run(1).frame()).join().unwrap();
    assert_eq!(frame.sprites().len(), 1);
}
