//! Takes emitters' particles to the GPU, and back.

use super::{
    blockers::Placer,
    flush::run_upkeep,
    particles::{GpuParticles, Movable, SpanCount},
};
use crate::{
    effect::{Order, Part},
    gpu::{Arrival, Blocker, Download, Gpu, Pool, Residency},
    sim::{
        particles::{
            common::{EffectStep, is_departing, usual_words},
            cpu::CpuParticles,
        },
        state::EmitterState,
    },
    store::SpanId,
};

pub const NO_ROOM: &str = "its particles don't fit in the device's buffers, or in the limit on them (gpu_bytes)";

/// Keeps an emitter on the CPU until the next reload.
pub fn block(step: &mut EffectStep<impl Movable>, blocker: Blocker) {
    if let Some(warning) = blocker.warning(step.effect, &step.script.vm) {
        log::warn!(target: "moonspark::tier", "warning: {warning}");
    }
    step.residency.blockers.insert(blocker.emitter, blocker);
}

/// Puts some emitters on the GPU: all of them, or if there is no room, none. Nothing may be queued.
pub fn send(step: &mut EffectStep<impl Movable>, emitters: &[usize]) {
    let mut uploads = Vec::new();
    for &index in emitters {
        step.residency.links.extend(Placer::of(step).new_links(index));
        let Some(load) = step.emitters[index].particles.on_cpu().map(CpuParticles::load) else { continue };
        let Some(uploaded) = upload(step, index) else {
            return block(step, Blocker::of_device(step.effect, index, NO_ROOM));
        };
        uploads.push((index, load, uploaded));
    }
    for (index, load, uploaded) in uploads {
        let run = &mut step.emitters[index];
        step.budget.recount(load, uploaded.estimate());
        run.states.iter_mut().for_each(|state| state.departing = 0);
        run.particles.move_to_gpu(uploaded);
        run.code.selection.forget();
    }
    step.residency.is_in_use = true;
    prepare_emit_targets(step);
}

/// Makes ready each emitter that an emitter on the GPU emits into. False if any of those targets is on the CPU.
pub fn prepare_emit_targets(step: &mut EffectStep<impl Movable>) -> bool {
    for link in &step.residency.links {
        if step.emitters[link.source].particles.on_gpu().is_some() {
            let Some(target) = step.emitters[link.target].particles.on_gpu_mut() else { return false };
            target.receives_emits = true;
            link.values.iter().for_each(|&column| target.pool.layout.vary(column));
        }
    }
    true
}

fn upload(step: &mut EffectStep<impl Movable>, index: usize) -> Option<GpuParticles> {
    let EffectStep { world, effect, emitters, residency, .. } = step;
    let (cpu, states, gpu) = (emitters[index].particles.on_cpu()?, &emitters[index].states, &mut world.gpu());
    let emitter = &effect.emitters[index];
    let drawn_words = Pool::drawn_words(emitter.shades(Part::Particles), emitter.look.order == Order::Lowest);
    let mut uploaded = GpuParticles::new(Pool::new(usual_words(emitter, &effect.schema.emitters[index]), drawn_words));
    uploaded.pool.layout.suit(emitter);
    let mut arrivals = Vec::new();
    for (span, state) in states.iter().enumerate().filter(|&(span, _)| cpu.store.span(span).alive() > 0) {
        arrivals.push(Arrival { span, serial: residency.give_serial(span), next_id: state.next_id as u32 });
        let living = cpu.living(span, state);
        uploaded.set_count(span, SpanCount { counted: living, estimate: living, ..SpanCount::default() });
    }
    uploaded.pool.upload(gpu, &cpu.store, &arrivals)?;
    gpu.submit_if_long();
    Some(uploaded)
}

/// Waits for all an effect's particles on the GPU, and for the births that they have asked for. Nothing may be queued.
pub fn bring_back(step: &mut EffectStep<impl Movable>) {
    if step.residency.is_in_use {
        run_upkeep(step);
        download_requests(step);
        leave_gpu(step, true);
    }
}

/// Moves an effect's emitters from the GPU to the CPU. Unless it `keeps_particles`, they start again there, empty.
pub fn leave_gpu(step: &mut EffectStep<impl Movable>, keeps_particles: bool) {
    for (index, run) in step.emitters.iter_mut().enumerate() {
        let Some(on_gpu) = run.particles.on_gpu() else { continue };
        let names = &step.effect.schema.emitters[index];
        let mut cpu = CpuParticles::new(&step.effect.emitters[index], names, run.states.len());
        if keeps_particles {
            download(on_gpu, &mut cpu, &mut run.states, &mut step.world.gpu());
        }
        step.budget.recount(on_gpu.estimate(), cpu.load());
        run.particles.move_to_cpu(cpu);
    }
    step.residency.reset().into_iter().for_each(|blocker| block(step, blocker));
}

/// Makes what the device still has for an instance that is over count for nothing.
pub fn forget_span(residency: &mut Residency, span: SpanId) {
    residency.forget(span);
}

/// If the device has failed, `cpu` is left with no particles.
fn download(on_gpu: &GpuParticles, cpu: &mut CpuParticles, states: &mut [EmitterState], gpu: &mut Gpu) {
    let spans: Vec<SpanId> = (0..states.len()).collect();
    let Some(Download { mut store, next_ids }) = on_gpu.pool.download(gpu, &spans) else { return };
    next_ids.into_iter().for_each(|(span, low)| states[span].catch_up_id(low));
    for span in spans {
        let is_departing = |&place: &usize| store.is_live(place) && is_departing(&store.columns, place);
        let departing = store.span(span).places().filter(is_departing).count();
        states[span].departing = departing as u32;
        cpu.departing += departing;
        if departing == 0 {
            store.kill_oldest(span, on_gpu.count(span).to_evict);
        }
    }
    cpu.store = store;
    cpu.store_is_used = true;
}

/// Puts the `emit` calls that wait on the GPU in their instances' outboxes.
fn download_requests(EffectStep { residency, instances, world, .. }: &mut EffectStep<impl Movable>) {
    let mut calls = vec![Vec::new(); residency.serials.len()];
    residency.requests.download(&mut world.gpu(), |request, emit, values| {
        if request.serial == residency.serial(request.span as SpanId) {
            calls[request.span as SpanId].push((request.step, emit, values.to_vec()));
        }
    });
    for (_, instance) in instances.own().filter(|(_, it)| residency.serial(it.span) != 0) {
        let outbox = &mut instance.script.outbox;
        let others = outbox.take_emits();
        let (due, later) = others.split_at(outbox.due);
        let own = std::mem::take(&mut calls[instance.span]);
        // Only an instance that is part of the way through a step has both earlier and newer calls.
        let (earlier, newer): (Vec<_>, Vec<_>) = own.into_iter().partition(|call| call.0 != instance.steps as u32);
        earlier.iter().for_each(|(_, emit, values)| outbox.put_emit(emit, values));
        due.iter().for_each(|(emit, values)| outbox.put_emit(emit, values));
        outbox.due += earlier.len();
        newer.iter().for_each(|(_, emit, values)| outbox.put_emit(emit, values));
        later.iter().for_each(|(emit, values)| outbox.put_emit(emit, values));
    }
}
