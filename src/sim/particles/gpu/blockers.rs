//! Finds what keeps an emitter off the GPU, and which emitters must be on the same side.

use super::{particles::Movable, placement::Placement};
use crate::{
    compile::{PRELUDE, Refusal, Request, Rule},
    effect::{Effect, Meaning, Order, Pass},
    gpu::{EmitLink, Residency},
    ir::column::Z,
    script::Vm,
    sim::{
        code::PassProgram,
        particles::common::{EffectStep, EmitterRun},
        state::{Tier, World},
    },
};

/// The passes that have a rule, for an emitter that draws sprites.
const OF_RULES: [Pass; 5] = [Pass::Spawn, Pass::Update, Pass::FirstUpdate, Pass::OnCollide, Pass::OnDeath];
/// A driver takes up to seconds over each variant of a rule, which no time limit can stop.
const MOST_SHADERS: usize = 8;

/// What deciding where one effect's emitters run reads.
pub struct Placer<'a, P> {
    pub world: &'a World,
    pub effect: &'a Effect,
    pub vm: &'a Vm,
    pub emitters: &'a [EmitterRun<P>],
    pub residency: &'a Residency,
}

impl<'a, P: Movable> Placer<'a, P> {
    pub fn of(step: &'a EffectStep<P>) -> Self {
        let EffectStep { world, effect, script, emitters, residency, .. } = step;
        Self { world, effect, vm: &script.vm, emitters, residency }
    }

    pub fn placement(&self, index: usize) -> Placement {
        match self.blocker(index) {
            _ if self.emitters[index].particles.on_gpu().is_some() => Placement::Gpu,
            Some(Refusal { place, reason }) => Placement::Hindered(self.vm.diagnostic(place, reason)),
            None if self.world.abilities.is_some() => Placement::TooSmall,
            None => Placement::NoGpu,
        }
    }

    /// What blocks an emitter, or an emitter that is linked to it. Under [`Tier::Gpu`], an emitter that can be moved is
    /// moved whatever its script does, and the blocker is an error once the emitter is recorded.
    pub fn blocker(&self, index: usize) -> Option<Refusal> {
        // A browser has no GPU tier for an emitter to be kept from.
        if cfg!(target_family = "wasm") {
            return None;
        }
        self.linked_emitters(index).into_iter().find_map(|member| {
            let known = self.residency.blockers.get(&member).map(|blocker| blocker.refusal.clone());
            let is_forced = self.world.tier == Some(Tier::Gpu) && self.effect.emitters[member].beam.is_none();
            let Refusal { place, reason } = known.or_else(|| self.blocker_in_script(member).filter(|_| !is_forced))?;
            let name = self.effect.schema.label(member);
            let reason =
                if member == index { reason } else { format!("it is tied by emit to '{name}', where {reason}") };
            Some(Refusal { place, reason })
        })
    }

    /// Each of an emitter's rules, with its selected program.
    fn rule_programs(&self, index: usize) -> impl Iterator<Item = (Rule, &PassProgram)> {
        let passes = &self.emitters[index].code.programs.passes;
        OF_RULES.into_iter().filter_map(move |pass| Some((pass.rule()?, passes[pass as usize].current()?)))
    }

    /// The first thing in an emitter's script that keeps it off the GPU, as its rules are compiled now. Under
    /// [`Tier::Gpu`], a part of a rule that would run in the VM counts only once a particle has come to it.
    pub fn blocker_in_script(&self, index: usize) -> Option<Refusal> {
        let is_forced = self.world.tier == Some(Tier::Gpu);
        let lacks_doubles = self.world.abilities.is_some_and(|abilities| !abilities.has_doubles);
        let emitter = &self.effect.emitters[index];
        let strips = [
            (emitter.beam.is_some(), "is a beam"),
            (emitter.ribbon, "is a ribbon"),
            (emitter.trail.is_some(), "has trails"),
        ];
        if let Some((_, what)) = strips.into_iter().find(|strip| strip.0) {
            return Some(Refusal { place: emitter.strip_place, reason: format!("it {what}") });
        }
        if let Some(what) = self.drawing_on_the_cpu(index).filter(|_| !is_forced) {
            return Some(Refusal {
                place: emitter.place,
                reason: format!("{what}, so its sprites are made on the CPU"),
            });
        }
        let refusals = Rule::ALL.into_iter().zip(&self.emitters[index].code.programs.refusals);
        let mut refused = refusals.filter_map(|(rule, refusal)| Some((rule, refusal.as_ref()?)));
        if let Some((rule, Refusal { place, reason })) = refused.next() {
            return Some(Refusal { place: *place, reason: format!("{} runs in the Lua VM: {reason}", rule.name()) });
        }
        self.rule_programs(index).find_map(|(rule, program)| {
            let own_place = emitter.rule(rule).map_or(emitter.place, |function| self.vm.place(function));
            let too_much = || {
                let reason = match program.bindings.kernel().shader_needs() {
                    Err(reason) => format!("is too large for a shader: {reason}"),
                    Ok(needs) if needs.has_doubles && lacks_doubles => "needs doubles, which the device lacks".into(),
                    Ok(_) if program.traits.earlier_compilations >= MOST_SHADERS => {
                        format!(
                            "has been compiled more than {MOST_SHADERS} times, and would need a new shader each time"
                        )
                    }
                    Ok(_) => return None,
                };
                Some(Refusal { place: own_place, reason })
            };
            let needs = program.traits.meanings.iter().find_map(|meaning| need_of_the_cpu(meaning, is_forced));
            let Refusal { place, reason } = needs.or_else(too_much)?;
            let place = if place.file == PRELUDE { own_place } else { place };
            Some(Refusal { place, reason: format!("{} {reason}", rule.name()) })
        })
    }

    /// Why an emitter's particles would have to be read back for each frame.
    fn drawing_on_the_cpu(&self, index: usize) -> Option<&'static str> {
        let (emitter, particles) = (&self.effect.emitters[index], &self.emitters[index].particles);
        let heights = particles
            .on_gpu()
            .map(|gpu| gpu.constant(Z))
            .or_else(|| Some(particles.on_cpu()?.store.columns.constant(Z)));
        let reasons = [
            (emitter.shadow.is_some(), "it has shadows"),
            (emitter.look.behind.is_some(), "it has behind"),
            (emitter.look.lies_flat, "it lies on the ground"),
            (matches!(emitter.look.order, Order::By(_)), "it is in order of an attribute"),
            (emitter.look.order == Order::Lowest && heights == Some(None), "it has heights and is lowest_in_front"),
            (self.effect.has_frame_rate, "its effect has a frame_rate"),
        ];
        reasons.into_iter().find(|reason| reason.0).map(|reason| reason.1)
    }

    /// The `emit` calls in an emitter's rules as they are compiled now, but for the calls that have been noted.
    pub fn new_links(&self, source: usize) -> Vec<EmitLink> {
        let meanings = self.rule_programs(source).flat_map(|(_, program)| &program.traits.meanings);
        let mut links: Vec<EmitLink> = Vec::new();
        for meaning in meanings {
            let Meaning::Request(Request::Emit { emitter, values, .. }) = meaning else { continue };
            let is_same = |link: &EmitLink| link.source == source && link.target == *emitter && link.values == *values;
            if !self.residency.links.iter().chain(&links).any(is_same) {
                links.push(EmitLink { source, target: *emitter, values: values.clone() });
            }
        }
        links
    }

    /// An emitter, and then the emitters that must be on the GPU if it is. What its particles ask for stays there, and
    /// one emitter's births can be put in order only if all are asked for on the same side.
    pub fn linked_emitters(&self, index: usize) -> Vec<usize> {
        let new: Vec<EmitLink> = (0..self.emitters.len()).flat_map(|source| self.new_links(source)).collect();
        let links = || self.residency.links.iter().chain(&new);
        let mut all = vec![index];
        let mut next = 0;
        while let Some(&member) = all.get(next) {
            for target in links().filter(|link| link.source == member).map(|link| link.target) {
                let sources = links().filter(|link| link.target == target).map(|link| link.source);
                for other in [target].into_iter().chain(sources) {
                    all.extend((!all.contains(&other)).then_some(other));
                }
            }
            next += 1;
        }
        all
    }
}

fn need_of_the_cpu(meaning: &Meaning, is_forced: bool) -> Option<Refusal> {
    let (place, reason) = match meaning {
        Meaning::Request(Request::Play { place, .. }) => (place, "plays a child".into()),
        Meaning::Request(Request::Signal { place, .. }) => (place, "sends a signal".into()),
        Meaning::Request(Request::Stop(place)) => (place, "stops its instance".into()),
        Meaning::Request(Request::Print { place, .. }) => (place, "prints".into()),
        Meaning::Request(Request::Write { place, .. } | Request::Fold { place, .. }) => {
            (place, "writes to a variable outside itself".into())
        }
        Meaning::Fallback(Refusal { place, reason }) if !is_forced => (place, format!("may need the Lua VM: {reason}")),
        _ => return None,
    };
    Some(Refusal { place: *place, reason })
}
