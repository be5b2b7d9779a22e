//! Scripts that would hold up a GPU's driver, or overflow the stack of its compiler.

use moonspark::Placement;

use super::{on_small_stacks, pixel, update};
use crate::support::{Scene, gpu::Gpu, screen::Screen};

/// Mesa's software driver would take hours over these loops if they were not put within a loop.
#[test]
fn a_pixel_rule_with_many_loops_in_a_row_is_drawn() {
    let mut screen = Screen::new();
    let [unrolled, looped] = ["24", "24 + s.v / 2"].map(|count| {
        let mut scene = Scene::new(&pixel(&format!("v = 0 for k = 1, {count} do v += escape(s.u + k / 8) / 128 end")));
        scene.instance().teleport([32.0; 2]);
        screen.draw(&scene.run(2).frame())
    });
    assert!(looped[(32, 32)][0] > 0 && looped[(0, 32)] != looped[(63, 32)]);
    assert!(unrolled.iter().zip(&*looped).all(|(a, b)| a.abs_diff(*b) <= 1));
}

#[test]
fn a_rule_that_a_driver_would_be_slow_to_compile_stays_on_the_cpu() {
    let gpu = Gpu::computing();
    let growing = "local moves = {}
        return fx.effect { tick = function() local n = #moves moves[n + 1] = function(p) p.x += n end end,
          fx.emitter { name = 'a', update = function(p) for _, move in moves do move(p) end end } }";
    let cases = [
        (update("", &"p.x = e:raycast(p.x, 0, p.y, 9) or p.x + 1 ".repeat(7)), "calls of e:raycast and e:nearest"),
        (update("", &"p:emit('main', p.x - 1e9) ".repeat(129)), "the limit is 128"),
        (growing.into(), "compiled more than 8 times"),
    ];
    for (script, words) in cases {
        let mut scene = Scene::new(&script);
        scene.runtime.set_simulator(Some(gpu.simulator()));
        scene.run(20);
        let placement = scene.runtime.effect(scene.effect).unwrap().emitters().remove(0).placement;
        assert!(matches!(&placement, Placement::Hindered(why) if why.message().contains(words)), "{placement}");
    }
}

#[test]
fn shaders_are_compiled_on_a_small_stack() {
    let gpu = Gpu::computing();
    let nested = format!("{}v = escape(v) / 9 {}", "for _ = 1, 1 + s.u / 2 do ".repeat(7), "end ".repeat(7));
    let script = pixel(&nested).replace("burst = 1,", "burst = 1, update = function(p) p.vx = escape(p.age) end,");
    let screen = parking_lot::Mutex::new(Screen::on(gpu, moonspark::wgpu30::wgpu::TextureFormat::Rgba8Unorm, 1));
    on_small_stacks(|| {
        let (mut screen, mut scene) = (screen.lock(), Scene::new(&script));
        scene.runtime.set_simulator(Some(screen.gpu.simulator()));
        scene.instance().teleport([32.0; 2]);
        assert!(screen.draw(&scene.run(2).frame())[(32, 32)][0] > 0);
    });
}
