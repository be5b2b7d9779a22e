//! Runs `on_collide`. The particles that have struck something are copied to a buffer for it, so that they share groups.

use super::{
    collision::{CollisionMemory, Course, pair},
    emitter::EmitterShared,
    loaded::Loaded,
    spawn_buffer::ALL,
    step::Step,
};
use crate::{
    effect::Pass,
    ir::column::{self, *},
    level::{Colliders, Flight, Groups, Hit},
    store::Store,
};

/// A particle in flight.
pub struct Contact {
    /// Its instance's, in the emitter's queues.
    pub segment: usize,
    pub place: usize,
    pub flight: Flight,
    /// Its last strike.
    pub hit: Hit,
    /// Whether `on_collide` runs for it.
    pub is_heard: bool,
}

/// Runs the rule on all that are waiting, and then lets each fly on to its next strike.
pub fn run_on_collide(step: &mut Step, index: usize, colliders: &Colliders, groups: Groups) {
    let EmitterShared { store, contacts, .. } = &mut step.loaded.emitters[index];
    fill_buffer(contacts, store, &step.work.collision.waiting);
    step.run_pass(index, Pass::OnCollide);

    let Loaded { effect, emitters, spans, .. } = step.loaded;
    let EmitterShared { store, contacts, programs, states, counts, .. } = &mut emitters[index];
    let mut rows = 0..;
    let mut course: Option<Course> = None;
    let CollisionMemory { waiting, bends, .. } = &mut step.work.collision;
    waiting.retain_mut(|contact| {
        let span = programs.passes[Pass::Update as usize].queue.span(contact.segment);
        course.take_if(|course| course.span != span);
        let course = course.get_or_insert_with(|| {
            Course::new(&effect.emitters[index], &step.instances[spans.owners[span]], &states[span], colliders, groups)
        });
        let row = rows.next().unwrap_or_default();
        take_changes(contact, course, contacts, row, store);
        if !(contact.flight.end + contact.flight.velocity).is_finite() {
            store.set_live(span, contact.place, false);
            counts.broken += 1;
            return false;
        }
        if !contacts.is_live(row) || course.kills() {
            course.kill(contact, store);
            return false;
        }
        course.fly(contact, store, bends)
    });
}

fn fill_buffer(buffer: &mut Store, store: &Store, waiting: &[Contact]) {
    buffer.reset(ALL, waiting.len());
    let columns = &mut buffer.columns;
    for column in column::lasting(columns.count()) {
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
fn take_changes(contact: &mut Contact, course: &Course, buffer: &Store, row: usize, store: &mut Store) {
    let place = contact.place;
    let old = &store.columns;
    let new = &buffer.columns;
    let has_teleported = old.get(JUMPS, place) != new.get(JUMPS, row);
    let [has_moved, has_turned] = [X, VX].map(|first| pair(old, first, place) != pair(new, first, row));
    for column in column::lasting(new.count()).filter(|&column| new.stored(column).is_some()) {
        store.columns.set_word(column, place, new.word(column, row));
    }

    let flight = &mut contact.flight;
    let position = if has_moved { course.position(new, row) } else { flight.position };
    flight.redirect(position, has_turned.then(|| course.velocity(new, row)), &course.among);
    if has_teleported {
        flight.teleport(position);
        contact.hit = Hit::default();
        store.columns.set(PREVIOUS_X, place, f32::NAN);
    }
}
