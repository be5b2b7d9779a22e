//! Runs a preview's `drive`, which stands in for the host.

use rand::{SeedableRng, rngs::SmallRng};

use super::{Instance, Loaded, Message, Workspace, World};
use crate::{
    Diagnostic, random,
    script::{Budget, Command, Turn},
};

impl Instance {
    pub(super) fn drive(
        &mut self,
        loaded: &mut Loaded,
        (world, work): (&World, &mut Workspace),
        time: f64,
        budget: Budget,
    ) -> Result<(), Diagnostic> {
        let Some(drive) = loaded.effect.drive else { return Ok(()) };
        // It stands in for the game, so its draws must not disturb the instance's.
        let mut rng = SmallRng::seed_from_u64(random::combine(self.seed, time.to_bits()));
        let (fields, outbox) = (self.fields(world), &mut work.outbox);
        let mut turn =
            Turn { handle: &mut self.life.handle, fields, params: &self.params, rng: &mut rng, outbox, budget };
        let usable = |numbers: &[f64]| numbers.iter().all(|&number| (number as f32).is_finite());
        for command in loaded.vm.drive(&mut turn, drive, time)? {
            match command {
                Command::MoveTo(place, rotation) if self.drive_moves && usable(&place) => {
                    self.track.latest.position = place.into();
                    self.track.latest.rotation =
                        rotation.filter(|&angle| usable(&[angle])).unwrap_or(self.track.latest.rotation);
                    self.track.anchor = self.track.latest;
                }
                Command::Teleport(place) if self.drive_moves && usable(&place) => {
                    self.track.latest.position = place.into();
                    self.track.jump();
                }
                Command::MoveTo(..) | Command::Teleport(_) => {}
                // The VM has checked the value.
                Command::Set(name, value) => drop(self.set(&loaded.effect, &name, value, false)),
                Command::Send(name, args) => {
                    let size = args.size(&world.limits).unwrap_or_default();
                    self.post(Message::Event(name, args), size, &world.limits);
                }
                Command::SetMask(emitter, mask) => self.set_mask(emitter, mask),
                Command::Stop => drop(self.post(Message::Stop, 0, &world.limits)),
            }
        }
        Ok(())
    }
}
