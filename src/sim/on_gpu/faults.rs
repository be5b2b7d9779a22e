//! A rule that could not be finished on the GPU. The VM runs it again on the same particle, to say what is wrong.

use slotmap::DefaultKey;

use crate::{
    Diagnostic, Tier,
    clock::Stopwatch,
    compile::{PRELUDE, Refusal},
    effect::{Meaning, Pass},
    gpu::{Fault, FaultCause, Report, Role},
    ir::Clock,
    script::Batch,
    sim::{
        instance::Status,
        loaded::Loaded,
        pass::{key, now},
        resident::Hindrance,
        step::Step,
    },
    store::SpanId,
};

/// `faulted` are the spans that have had one. The device describes only the first, which then stands for them all.
pub fn take_fault(step: &mut Step, effect: DefaultKey, index: usize, report: Report, faulted: &[SpanId]) {
    let Some(resident) = &step.loaded.emitters[index].resident else { return };
    let fault = report.fault(&resident.pool);
    if fault.is_some() {
        resident.pool.forget_fault(&mut step.world.gpu());
    }
    if faulted.is_empty() || step.loaded.residency.mishap.is_some() {
        return;
    }
    let owner = |span: SpanId| {
        step.instances.iter().position(|it| it.effect == effect && it.span == span && it.status == Status::Playing)
    };
    let numbers: Vec<usize> = faulted.iter().copied().filter_map(owner).collect();
    let culprit = fault.as_ref().and_then(|fault| owner(fault.span)).or(numbers.first().copied());
    let refusal = cause(step.loaded, index, fault.as_ref());
    let error = match fault.zip(culprit).and_then(|(fault, number)| replay(step, index, number, fault).err()) {
        Some(error) => error,
        None if step.world.tier == Some(Tier::Gpu) => step.loaded.unfit_for_gpu(index, refusal),
        None => return step.loaded.residency.mishap = Some((index, Hindrance { refusal, is_warning: true })),
    };
    numbers.into_iter().for_each(|number| step.fail(number, index, error.clone()));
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

/// Why it can't go on there, if it is no error in Lua.
fn cause(loaded: &Loaded, index: usize, fault: Option<&Fault>) -> Refusal {
    let emitter = &loaded.effect.emitters[index];
    let pass = fault.and_then(pass_of);
    let function = pass.and_then(Pass::rule).and_then(|rule| emitter.rule(rule));
    let own_place = function.map_or(emitter.place, |function| loaded.vm().place(function));
    let traits = pass.and_then(|pass| loaded.emitters[index].programs.passes[pass as usize].traits.as_deref());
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

/// What the rule asks for is dropped.
fn replay(step: &mut Step, index: usize, number: usize, mut fault: Fault) -> Result<(), Diagnostic> {
    let Loaded { effect, emitters, script, quota, budget, .. } = step.loaded;
    let emitter = &effect.emitters[index];
    let Some((pass, rule)) = pass_of(&fault).and_then(|pass| Some((pass, pass.rule()?))) else { return Ok(()) };
    // Its neighbours have moved on.
    let needs_neighbors = fault.role == Role::Update && emitter.moves_first();
    let can_replay = matches!(fault.cause, FaultCause::Trap(_)) && !needs_neighbors;
    let Some(function) = emitter.rule(rule).filter(|_| can_replay) else { return Ok(()) };
    let instance = &mut step.instances[number];
    let shared = &mut emitters[index];
    let steps = instance.steps - u64::from((instance.steps as u32).wrapping_sub(fault.step)).min(instance.steps - 1);
    let batch = Batch {
        emitter: index,
        rule,
        function,
        places: &[fault.particle.span(0).places().start],
        columns: &mut fault.particle.columns,
        newborn: pass == Pass::FirstUpdate,
        collides: emitter.collision.is_some(),
        clock: Clock { now: now(pass, steps), step: instance.step() },
        key: key(pass, &shared.states[instance.span], steps),
        neighborhood: None,
    };
    budget.renew();
    budget.resume(Stopwatch::start());
    let outbox = std::mem::take(&mut instance.script.outbox);
    let context = &mut instance.context(step.world, quota, budget);
    let result = script.vm.rule(&mut shared.programs.runners[rule as usize], context, batch).map(drop);
    instance.script.outbox = outbox;
    budget.renew();
    result
}
