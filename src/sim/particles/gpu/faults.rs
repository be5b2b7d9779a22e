//! A rule that could not be finished on the GPU. The VM runs it again on the same particle, to say what is wrong.

use super::{particles::Movable, record::fall_back};
use crate::{
    Diagnostic,
    clock::Stopwatch,
    compile::{PRELUDE, Refusal},
    effect::{Meaning, Pass},
    gpu::{Blocker, Fault, FaultCause, Role},
    ir::Clock,
    script::Batch,
    sim::{
        code::{pass_key, pass_time},
        particles::common::{EffectStep, EmitterStep},
        state::Status,
    },
    store::SpanId,
};

/// `faulted` are the spans that have had a fault. The device describes only the first fault, which stands for them all.
pub fn take_fault(step: &mut EffectStep<impl Movable>, index: usize, fault: Option<Fault>, faulted: &[SpanId]) {
    let mut owner = |span: SpanId| {
        step.instances.own().find(|(_, it)| it.span == span && it.status == Status::Playing).map(|found| found.0)
    };
    let numbers: Vec<usize> = faulted.iter().filter_map(|&span| owner(span)).collect();
    let culprit = fault.as_ref().and_then(|fault| owner(fault.span)).or(numbers.first().copied());
    let emitter_step = &mut step.emitter(index).0;
    let blocker = Blocker { emitter: index, refusal: cause(emitter_step, fault.as_ref()), is_warning: true };
    let replayed = fault.zip(culprit).map_or(Ok(()), |(fault, number)| replay(emitter_step, number, fault));
    if let Err(error) = replayed.and_then(|()| fall_back(step, blocker)) {
        numbers.into_iter().for_each(|number| step.fail(number, index, error.clone()));
    }
}

fn pass_of(fault: &Fault) -> Option<Pass> {
    match fault.role {
        Role::Spawn => Some(Pass::Spawn),
        Role::Update if fault.is_newborn => Some(Pass::FirstUpdate),
        Role::Update => Some(Pass::Update),
        Role::OnCollide => Some(Pass::OnCollide),
        Role::OnDeath => Some(Pass::OnDeath),
        _ => None,
    }
}

/// Why the emitter can't go on on the GPU, if the fault is no error in Lua.
fn cause(step: &EmitterStep, fault: Option<&Fault>) -> Refusal {
    let pass = fault.and_then(pass_of);
    let function = pass.and_then(Pass::rule).and_then(|rule| step.emitter.rule(rule));
    let own_place = function.map_or(step.emitter.place, |function| step.script.vm.place(function));
    let traits = pass.and_then(|pass| step.code.programs.passes[pass as usize].traits.as_deref());
    let (place, reason) = match fault.map(|fault| fault.cause) {
        Some(FaultCause::OutOfFuel(Some(id))) => (
            traits.and_then(|it| it.loop_places.get(&id).copied()),
            "a loop makes more passes than the GPU allows".into(),
        ),
        Some(FaultCause::OutOfFuel(None)) => (None, "a particle has too many colliders or neighbours near it".into()),
        Some(FaultCause::Trap(action))
            if let Some(Meaning::Fallback(why)) = traits.and_then(|it| it.meanings.get(action)) =>
        {
            (Some(why.place), format!("a particle needs the Lua VM: {}", why.reason))
        }
        _ => (None, "a particle does something that compiled code can't".into()),
    };
    Refusal { place: place.filter(|place| place.file != PRELUDE).unwrap_or(own_place), reason }
}

/// Runs the rule in the VM on the particle that faulted. What the rule asks for is dropped.
fn replay(step: &mut EmitterStep, number: usize, mut fault: Fault) -> Result<(), Diagnostic> {
    let emitter = step.emitter;
    let Some((pass, rule)) = pass_of(&fault).and_then(|pass| Some((pass, pass.rule()?))) else { return Ok(()) };
    // The particle's neighbours have moved on since.
    let needs_neighbors = fault.role == Role::Update && emitter.moves_first();
    let can_replay = matches!(fault.cause, FaultCause::Trap(_)) && !needs_neighbors;
    let Some(function) = emitter.rule(rule).filter(|_| can_replay) else { return Ok(()) };
    let instance = step.instances.get_mut(number);
    let steps = instance.steps - u64::from((instance.steps as u32).wrapping_sub(fault.step)).min(instance.steps - 1);
    let batch = Batch {
        emitter: step.index,
        rule,
        function,
        places: &[fault.particle.span(0).places().start],
        columns: &mut fault.particle.columns,
        newborn: pass == Pass::FirstUpdate,
        collides: emitter.collision.is_some(),
        clock: Clock { now: pass_time(pass, steps), step: instance.step() },
        key: pass_key(pass, &step.states[instance.span], steps),
        neighborhood: None,
    };
    step.effect_state.time_budget.renew();
    step.effect_state.time_budget.resume(Stopwatch::start());
    let outbox = std::mem::take(&mut instance.script.outbox);
    let context = &mut instance.context(step.world, step.effect_state);
    let result = step.script.vm.rule(&mut step.code.programs.runners[rule as usize], context, batch).map(drop);
    instance.script.outbox = outbox;
    step.effect_state.time_budget.renew();
    result
}
