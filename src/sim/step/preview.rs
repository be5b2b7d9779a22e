//! Runs a preview's `drive`, which stands in for the host.

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

use super::{record::flush_before_lua, simulation::Simulation};
use crate::{
    Diagnostic, Error,
    effect::FunctionId,
    random,
    script::Command,
    sim::{
        particles::Step,
        state::{Message, carry_attached, for_family},
    },
};

/// Runs `drive` for an instance, and does what it commands. An error is noted as the instance's.
pub fn drive(simulation: &mut Simulation, number: usize) {
    let effect = simulation.instances[number].effect;
    let Some(function) = simulation.effects[effect].effect.drive else { return };
    let mut commands = std::mem::take(&mut simulation.commands);
    let result = call(&mut simulation.step_of(effect), number, function, &mut commands).and_then(|()| {
        let obeyed = commands.drain(..).try_for_each(|command| obey(simulation, number, command));
        carry_attached(&mut simulation.instances, number);
        let vm = simulation.effects[effect].vm();
        obeyed.map_err(|error| vm.diagnostic(vm.place(function), error.to_string()))
    });
    simulation.commands = commands;
    result.unwrap_or_else(|error| simulation.step_of(effect).fail(number, 0, error));
}

fn call(step: &mut Step, number: usize, function: FunctionId, commands: &mut Vec<Command>) -> Result<(), Diagnostic> {
    step.effect_state.last_recorded = Some(number);
    flush_before_lua(step, step.instances[number].steps > 0);
    step.script.show_shared(step.effect, step.world)?;
    let instance = step.instances.get_mut(number);
    let time = instance.driven_steps as f64 * step.world.step;
    // `drive` stands in for the game, so its random draws must not disturb the instance's.
    let rng = Xoshiro256PlusPlus::seed_from_u64(random::combine(instance.seed, time.to_bits()));
    let own_rng = std::mem::replace(&mut instance.script.rng, rng);
    commands.clear();
    let called = step.script.vm.drive(&mut instance.context(step.world, step.effect_state), function, time, commands);
    instance.script.rng = own_rng;
    called
}

fn obey(simulation: &mut Simulation, number: usize, command: Command) -> Result<(), Error> {
    let Simulation { instances, effects, world, .. } = simulation;
    let instance = &mut instances[number];
    let (loaded, track, limits) = (&mut effects[instance.effect], &mut instance.track, &world.limits);
    let usable = |numbers: &[f64]| numbers.iter().all(|&number| (number as f32).is_finite());
    match command {
        Command::MoveTo(place, rotation) if instance.drive_moves && usable(&place) => {
            track.latest.position = place.into();
            track.latest.rotation = rotation.filter(|&angle| usable(&[angle])).unwrap_or(track.latest.rotation);
            track.anchor = track.latest;
        }
        Command::Teleport(place) if instance.drive_moves && usable(&place) => {
            track.latest.position = place.into();
            track.jump();
        }
        Command::MoveTo(..) | Command::Teleport(_) => {}
        // The VM has checked the value.
        Command::Set(name, value) => drop(instance.set(&loaded.effect, &name, value, false)),
        Command::Send(name, args) => {
            let size = args.size(limits).unwrap_or_default();
            instance.post(Message::Event(name, args), size, limits);
        }
        Command::SetMask(emitter, mask) => loaded.set_mask(instance, emitter, Some(mask)),
        Command::Stop => {
            instance.post(Message::Stop, 0, limits);
            for_family(instances, number, |member| member.controls.is_told_to_stop = true);
        }
        Command::SetFlip(is_flipped) => track.latest.facing = if is_flipped { -1.0 } else { 1.0 },
        Command::SetTimeScale(scale) => for_family(instances, number, |member| member.controls.time_scale = scale),
        Command::SetQuality(quality) => loaded.scene.set_quality(world, quality),
        Command::Share(name, value) => loaded.scene.share(world, &name, value)?,
    }
    Ok(())
}
