//! Runs `on_collide`. The particles that have struck something are copied to a buffer for it, so that they share
//! groups.

use super::{
    collision::{CollisionContext, CollisionMemory, WORK_PER_FLIGHT},
    particles::CpuParticles,
};
use crate::{
    effect::Pass,
    ir::column::*,
    level::{Colliders, Flight, Groups, Hit},
    sim::particles::common::{ALL, EmitterStep, pair},
    store::Store,
};

/// A particle in flight.
pub struct Contact {
    /// Its instance's segment in the emitter's queues.
    pub segment: usize,
    pub place: usize,
    pub flight: Flight,
    /// Its last strike.
    pub hit: Hit,
    /// Whether `on_collide` runs for it.
    pub runs_rule: bool,
}

/// Runs the rule on all the particles that are waiting, and then lets each fly on to its next strike.
pub fn run_on_collide(step: &mut EmitterStep, cpu: &mut CpuParticles, colliders: &Colliders, groups: Groups) {
    fill_buffer(&mut cpu.contacts, &cpu.store, &cpu.collision.waiting);
    step.run_pass(cpu, Pass::OnCollide);

    let CpuParticles { store, contacts, collision, .. } = cpu;
    let meter = step.meter();
    let mut rows = 0..;
    let mut context: Option<CollisionContext> = None;
    let CollisionMemory { waiting, bends, .. } = &mut **collision;
    waiting.retain_mut(|contact| {
        let span = step.code.programs.queue(Pass::Update).span(contact.segment);
        context.take_if(|context| context.span != span);
        let context = context.get_or_insert_with(|| CollisionContext::new(step, span, colliders, groups, &meter));
        let row = rows.next().unwrap_or_default();
        take_changes(contact, context, contacts, row, store);
        if !(contact.flight.end + contact.flight.velocity).is_finite() {
            store.set_live(span, contact.place, false);
            step.counts.broken += 1;
            return false;
        }
        if !contacts.is_live(row) || context.kills() {
            context.kill(contact, store);
            return false;
        }
        meter.spend(WORK_PER_FLIGHT) && context.fly(contact, store, bends)
    });
    step.note_overrun(meter);
}

fn fill_buffer(buffer: &mut Store, store: &Store, waiting: &[Contact]) {
    buffer.reset(ALL, waiting.len());
    let columns = &mut buffer.columns;
    for column in lasting(columns.count()) {
        if store.columns.constant(column).is_none_or(|word| columns.constant(column) != Some(word)) {
            columns.write(column, waiting.iter().map(|contact| store.columns.word(column, contact.place)));
        }
    }
    columns.write(ROW, waiting.iter().map(|contact| contact.segment as u32));
    let fields = |hit: &Hit| [hit.point.x, hit.point.y, hit.normal.x, hit.normal.y, hit.speed, hit.tag.into()];
    for field in 0..HIT.len() {
        // Adding 0 makes a normal's −0 into 0.
        columns.write(FIRST_HIT + field, waiting.iter().map(|it| (fields(&it.hit)[field] as f32 + 0.0).to_bits()));
    }
}

/// Copies a row of the buffer back to its particle, and has its flight go on as the rule has left it.
fn take_changes(contact: &mut Contact, context: &CollisionContext, buffer: &Store, row: usize, store: &mut Store) {
    let place = contact.place;
    let old = &store.columns;
    let new = &buffer.columns;
    let has_teleported = old.get(JUMPS, place) != new.get(JUMPS, row);
    let [has_moved, has_turned] = [X, VX].map(|first| pair(old, first, place) != pair(new, first, row));
    for column in lasting(new.count()).filter(|&column| new.stored(column).is_some()) {
        store.columns.set_word(column, place, new.word(column, row));
    }

    let flight = &mut contact.flight;
    let position = if has_moved { context.position(new, row) } else { flight.position };
    flight.redirect(position, has_turned.then(|| context.velocity(new, row)), &context.among);
    if has_teleported {
        flight.teleport(position);
        contact.hit = Hit::default();
        store.columns.set(PREVIOUS_X, place, f32::NAN);
    }
}
