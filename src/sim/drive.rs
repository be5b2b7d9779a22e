//! Runs a preview's `drive`, which stands in for the host.

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

use super::{
    family::{carry_attached, for_family},
    instance::Message,
    loaded::Loaded,
    record::flush_before_lua,
    step::Step,
};
use crate::{Diagnostic, Error, effect::FunctionId, random, script::Command};

pub fn drive(step: &mut Step, number: usize, function: FunctionId, time: f64) -> Result<(), Diagnostic> {
    flush_before_lua(step, step.instances[number].steps > 0);
    step.loaded.show_shared(step.world)?;
    let Loaded { script, quota, budget, .. } = step.loaded;
    let instance = &mut step.instances[number];
    // It stands in for the game, so its draws must not disturb the instance's.
    let rng = Xoshiro256PlusPlus::seed_from_u64(random::combine(instance.seed, time.to_bits()));
    let own_rng = std::mem::replace(&mut instance.script.rng, rng);
    step.work.commands.clear();
    let called =
        script.vm.drive(&mut instance.context(step.world, quota, budget), function, time, &mut step.work.commands);
    instance.script.rng = own_rng;
    called?;

    let mut commands = std::mem::take(&mut step.work.commands);
    let obeyed = commands.drain(..).try_for_each(|command| obey(step, number, command));
    step.work.commands = commands;
    carry_attached(step.instances, number);
    obeyed.map_err(|error| step.loaded.vm().diagnostic(step.loaded.vm().place(function), error.to_string()))
}

fn obey(step: &mut Step, number: usize, command: Command) -> Result<(), Error> {
    let instance = &mut step.instances[number];
    let track = &mut instance.track;
    let limits = &step.world.limits;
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
        Command::Set(name, value) => drop(instance.set(&step.loaded.effect, &name, value, false)),
        Command::Send(name, args) => {
            let size = args.size(limits).unwrap_or_default();
            instance.post(Message::Event(name, args), size, limits);
        }
        Command::SetMask(emitter, mask) => step.loaded.set_mask(instance, emitter, mask),
        Command::Stop => {
            instance.post(Message::Stop, 0, limits);
            for_family(step.instances, number, |member| member.controls.is_told_to_stop = true);
        }
        Command::SetFlip(is_flipped) => track.latest.facing = if is_flipped { -1.0 } else { 1.0 },
        Command::SetTimeScale(scale) => for_family(step.instances, number, |member| member.controls.time_scale = scale),
        Command::SetQuality(quality) => step.loaded.scene.set_quality(step.world, quality),
        Command::Share(name, value) => step.loaded.scene.share(step.world, &name, value)?,
    }
    Ok(())
}
