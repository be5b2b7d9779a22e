//! What in a script keeps an emitter off the GPU, and which emitters must be on the same side.

use crate::{
    Tier,
    compile::{PRELUDE, Refusal, Request, Rule},
    effect::{Meaning, Pass},
    sim::{loaded::Loaded, programs::PassProgram, resident::Feed, world::World},
};

/// The passes that have a rule, for an emitter that draws sprites.
const OF_RULES: [Pass; 5] = [Pass::Spawn, Pass::Update, Pass::FirstUpdate, Pass::OnCollide, Pass::OnDeath];

impl Loaded {
    /// Each rule, with its selected program.
    fn rule_programs(&self, index: usize) -> impl Iterator<Item = (Rule, &PassProgram)> {
        let passes = &self.emitters[index].programs.passes;
        OF_RULES.into_iter().filter_map(move |pass| Some((pass.rule()?, passes[pass as usize].current()?)))
    }

    /// The first, as its rules are compiled now. Under [`Tier::Gpu`], a part of a rule that would run in the VM counts
    /// only once a particle has come to it.
    pub(super) fn obstacle(&self, index: usize, world: &World) -> Option<Refusal> {
        let is_forced = world.tier == Some(Tier::Gpu);
        let lacks_doubles = world.abilities.is_some_and(|abilities| !abilities.has_doubles);
        let emitter = &self.effect.emitters[index];
        let strips = [
            (emitter.beam.is_some(), "is a beam"),
            (emitter.ribbon, "is a ribbon"),
            (emitter.trail.is_some(), "has trails"),
        ];
        if let Some((_, what)) = strips.into_iter().find(|strip| strip.0) {
            return Some(Refusal { place: emitter.strip_place, reason: format!("it {what}") });
        }
        let refusals = Rule::ALL.into_iter().zip(&self.emitters[index].programs.refusals);
        let mut refused = refusals.filter_map(|(rule, refusal)| Some((rule, refusal.as_ref()?)));
        if let Some((rule, Refusal { place, reason })) = refused.next() {
            return Some(Refusal { place: *place, reason: format!("{} runs in the Lua VM: {reason}", rule.name()) });
        }
        self.rule_programs(index).find_map(|(rule, program)| {
            let own_place = emitter.rule(rule).map_or(emitter.place, |function| self.vm().place(function));
            let too_much = || {
                let reason = match program.bindings.kernel().shader_needs() {
                    Err(reason) => format!("is too large for a shader: {reason}"),
                    Ok(needs) if needs.has_doubles && lacks_doubles => "needs doubles, which the device lacks".into(),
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

    /// Those of an emitter's rules as they are compiled now, but for the ones that have been noted.
    pub(super) fn new_feeds(&self, source: usize) -> Vec<Feed> {
        let meanings = self.rule_programs(source).flat_map(|(_, program)| &program.traits.meanings);
        let mut feeds: Vec<Feed> = Vec::new();
        for meaning in meanings {
            let Meaning::Request(Request::Emit { emitter, values, .. }) = meaning else { continue };
            let is_same = |feed: &Feed| feed.source == source && feed.target == *emitter && feed.values == *values;
            if !self.residency.feeds.iter().chain(&feeds).any(is_same) {
                feeds.push(Feed { source, target: *emitter, values: values.clone() });
            }
        }
        feeds
    }

    /// An emitter, and then those that must be on the GPU if it is. What its particles ask for stays there, and one
    /// emitter's births can be put in order only if all are asked for on the same side.
    pub(super) fn companions(&self, index: usize) -> Vec<usize> {
        let new: Vec<Feed> = (0..self.emitters.len()).flat_map(|source| self.new_feeds(source)).collect();
        let feeds = || self.residency.feeds.iter().chain(&new);
        let mut all = vec![index];
        let mut next = 0;
        while let Some(&member) = all.get(next) {
            for target in feeds().filter(|feed| feed.source == member).map(|feed| feed.target) {
                let sources = feeds().filter(|feed| feed.target == target).map(|feed| feed.source);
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
