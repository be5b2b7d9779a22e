//! No submission to a GPU holds more work than the system allows time for. The device here only takes notes.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{play, run, simulated_runtime};
use crate::{
    Tier,
    frame::{Buffer, Handle},
    gpu::{Abilities, Command, Commands, Device, Gpu},
};

/// For each submission, the workgroups of the kernels that run a rule.
#[derive(Clone, Default)]
struct Notes(Arc<Mutex<Vec<u32>>>);

impl Device for Notes {
    fn abilities(&self) -> Abilities {
        Abilities { most_words: 1 << 30, has_doubles: true, is_hardware: true, least_particles: Some(0) }
    }

    fn buffer(&mut self, words: usize) -> Option<Buffer> {
        Some(Buffer { handle: Arc::new(()), words })
    }

    fn pipeline(&mut self, _: &str, entry: &str) -> Option<Handle> {
        Some(Arc::new(entry == "give_birth"))
    }

    fn submit(&mut self, commands: &Commands) {
        let workgroups = |command: &Command| match command {
            Command::Dispatch { pipeline, workgroups, .. } if pipeline.downcast_ref() == Some(&true) => *workgroups,
            _ => 0,
        };
        let submissions = commands.list.split(|command| matches!(command, Command::Break));
        self.0.lock().extend(submissions.map(|all| all.iter().map(workgroups).sum::<u32>()).filter(|&sum| sum > 0));
    }

    fn poll(&mut self) {}

    fn failure(&mut self) -> Option<String> {
        None
    }

    fn is_drawn_elsewhere(&self) -> bool {
        false
    }
}

/// The workgroups in each submission of the step in which four million particles are born, in some emitters.
fn submissions(emitters: usize, rule: &str) -> Vec<u32> {
    let (notes, mut runtime) = (Notes::default(), simulated_runtime(|config| config.tier = Some(Tier::Gpu)));
    runtime.set_gpu(Some(Gpu::new(Box::new(notes.clone()), usize::MAX)));
    let script = format!(
        "local all, count = {{}}, 15616 * 256 / {emitters}
         for k = 1, {emitters} do all[k] = fx.emitter {{ name = 'e' .. k, burst = count, max_particles = count, update = function(p) {rule} end }} end
         return fx.effect(all)"
    );
    play(&mut runtime, &script, 1);
    assert_eq!(run(&mut runtime, 1).errors, []);
    notes.0.lock().clone()
}

#[test]
fn heavy_work_is_split_into_submissions_and_light_work_is_not() {
    assert_eq!(submissions(4, "p.x += 1"), [15_616]);
    let noises = "p.x += fx.noise(p.x, k) ".repeat(12);
    for emitters in [1, 4] {
        let parts = submissions(emitters, &format!("for k = 1, p.id do {noises} end"));
        assert_eq!(parts.iter().sum::<u32>(), 15_616);
        // A workgroup has 256 particles, each of which may make 64 passes of over 2,000 instructions.
        assert!(parts.iter().all(|&workgroups| u64::from(workgroups) * 256 * 64 * 2000 < 1 << 37), "{parts:?}");
    }
}
