//! Loading and reloading.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bevy_moonspark::EffectError;

use crate::game::*;

fn tinted_by(module: &str) -> String {
    format!(
        "return fx.emitter {{ rate = 30, lifetime = 0.2, texture = 'square', size = 10, color = require('{module}') }}"
    )
}

#[test]
fn saves_reload_an_effect_and_faults_are_messages() {
    let mut game = Game::new();
    game.save("tint.lua", "return '#ff0000'");
    game.save("a.lua", "return fx.emitter { rat = 1 }");
    let entity = game.spawn(game.load("a.lua"));
    assert!(game.message::<EffectError>().error.to_string().starts_with("a.lua:1:"));
    game.save("a.lua", &tinted_by("./tint"));
    game.shows(&[([0, 0], RED)]);

    let time = game.instance(entity).time();
    game.save("tint.lua", "return '#00ff00'");
    game.shows(&[([0, 0], GREEN)]);
    assert!(game.instance(entity).time() > time);
    game.errors();
    game.save("tint.lua", "return {{");
    assert!(game.message::<EffectError>().error.to_string().starts_with("tint.lua:1:"));
    game.shows(&[([0, 0], GREEN)]);
}

#[test]
fn an_effect_reloads_when_a_missing_module_appears() {
    let mut game = Game::new();
    game.save("lib/other.lua", "return 1");
    let effect = game.effect(&tinted_by("./lib/tint"));
    game.spawn(effect);
    assert!(game.message::<EffectError>().error.to_string().contains("lib/tint"));
    // The watcher's news of the script itself would reload the effect too, so that has to be over.
    let settle = |game: &mut Game| {
        std::thread::sleep(std::time::Duration::from_secs(1));
        game.run(20);
        game.errors();
    };
    settle(&mut game);
    game.save("lib/tint.lua", "return '#ff0000'");
    game.shows(&[([0, 0], RED)]);

    // Likewise for an effect that is already playing.
    game.save("lib/tint.lua", "return require('./green')");
    assert!(game.message::<EffectError>().error.to_string().contains("green"));
    settle(&mut game);
    game.save("lib/green.lua", "return '#00ff00'");
    game.shows(&[([0, 0], GREEN)]);
}

/// Counts the times that a script prints `loading`.
struct LoadCounter(AtomicUsize);

impl log::Log for LoadCounter {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target() == "moonspark::print"
    }

    fn log(&self, record: &log::Record) {
        let is_load = self.enabled(record.metadata()) && record.args().to_string().contains("loading");
        self.0.fetch_add(is_load.into(), Relaxed);
    }

    fn flush(&self) {}
}

#[test]
fn a_script_is_run_once_however_many_files_it_reads() {
    static LOADS: LoadCounter = LoadCounter(AtomicUsize::new(0));
    log::set_logger(&LOADS).unwrap();
    log::set_max_level(log::LevelFilter::Info);

    // The files are there before the app watches them, so that no save is seen.
    let folder = tempfile::tempdir().unwrap();
    let script = format!("print('loading') for n = 1, 8 do require('./m' .. n) end {}", squares(&["size = 10"]));
    std::fs::write(folder.path().join("a.lua"), script).unwrap();
    (1..=8).for_each(|n| std::fs::write(folder.path().join(format!("m{n}.lua")), "return 1").unwrap());
    let mut game = Game::with_assets(folder.path(), [64, 64]);
    game.spawn(game.load("a.lua"));
    game.shows(&[([0, 0], WHITE)]);
    assert_eq!(LOADS.0.load(Relaxed), 1);
}

#[test]
fn an_effect_is_unloaded_with_its_asset() {
    let mut game = Game::new();
    let entity = game.play(&squares(&["size = 10"]), ());
    let effect = game.instance(entity).effect();
    game.entity(entity).despawn();
    game.until(|world| {
        world.resource_mut::<bevy_moonspark::Effects>().runtime().effect(effect).is_none().then_some(())
    });
}
