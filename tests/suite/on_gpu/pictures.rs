//! Resident sprites are drawn as the CPU's are.

use moonspark::{Geometry, Placement, Play, wgpu30::wgpu};

use super::{Twins, automatic, placements};
use crate::support::{Scene, gpu::Gpu, likeness::frame_at, screen::Screen};

fn screen() -> Screen {
    let mut screen = Screen::on(Gpu::computing(), wgpu::TextureFormat::Rgba8Unorm, 1);
    screen.look_at([576.0, 296.0], [704.0, 424.0]);
    screen
}

#[track_caller]
fn assert_drawn_alike(twins: &Twins, screen: &mut Screen, what: &str) {
    for blend in [1.0, 0.4] {
        let frames = [&twins.cpu, &twins.gpu].map(|scene| frame_at(&scene.runtime, blend));
        assert!(frames[1].batches().iter().any(|batch| matches!(batch.geometry, Geometry::Resident(_))), "{what}");
        let [wanted, got] = frames.map(|frame| screen.draw(&frame));
        assert!(wanted.pixels().filter(|pixel| pixel.0[..3] != [0; 3]).count() > 100, "{what}");
        let differing = wanted.iter().zip(got.iter()).filter(|(wanted, got)| wanted.abs_diff(**got) > 3).count();
        assert!(differing < 10, "{what}: {differing} bytes differ at {blend}");
    }
}

#[test]
fn in_every_order_between_steps_and_with_pixel_rules() {
    let mut screen = screen();
    let dissolve = "pixel = function(s, p, e)
      if fx.noise(3 * s.u, 3 * s.v, p.id) < p.t - 0.6 then return end
      return s.r, p.heat, e.params.blue, s.alpha
    end";
    let looks = [
        "align = 'velocity', texture = 'line', size = 30".to_owned(),
        "order = 'oldest_in_front', additive = fx.curve(1, 0), size = fx.curve(4, 24)".to_owned(),
        "order = 'lowest_in_front', texture = 'square', size = 14, on_death = function(p) p:emit('main', 0.5) end"
            .to_owned(),
        format!("order = 'lowest_in_front', size = 20, {dissolve}"),
    ];
    for look in looks {
        let script = format!(
            "return fx.effect {{ params = {{ blue = 0.2 }}, fx.emitter {{
               rate = 90, lifetime = fx.range(0.2, 0.5), speed = fx.range(50, 150), color = fx.range('#ff0000', '#00ffff'),
               attrs = {{ heat = 0 }}, spawn = function(p) p.heat = math.random() end, {look} }} }}"
        );
        let mut twins = Twins { cpu: Scene::new(&script), gpu: automatic(&script, &screen.gpu) };
        twins.each(|scene| {
            let other = scene.runtime.play(scene.effect, Play::at([610.0, 340.0]).seed(1)).unwrap();
            scene.runtime.instance(other).unwrap().set("blue", 1.0).unwrap();
        });
        assert_drawn_alike(twins.agree_after(31), &mut screen, &look);
    }
}

#[test]
fn the_gallerys_effects_mix_both_sides_in_one_picture() {
    let mut screen = screen();
    screen.look_at([400.0, 120.0], [880.0, 600.0]);
    for name in ["campfire", "crumble", "blast", "fountain"] {
        let mut twins = Twins { cpu: Scene::shipped(name), gpu: Scene::shipped(name) };
        twins.gpu.runtime.set_simulator(Some(screen.gpu.simulator()));
        twins.agree_after(20);
        assert!(placements(&twins.gpu).contains(&Placement::Gpu), "{name}");
        assert_drawn_alike(&twins, &mut screen, name);
    }
}

#[test]
fn a_copy_of_a_frame_keeps_its_sprites() {
    let mut screen = screen();
    let mut scene = automatic("return fx.emitter { burst = 40, speed = 100, size = 20 }", &screen.gpu);
    let mut frame = scene.run(10).frame();
    let copy = frame.clone();
    let earlier = screen.draw(&copy);
    scene.run(10).runtime.write_frame(&mut frame);
    assert!(screen.draw(&frame) != earlier && screen.draw(&copy) == earlier);
}

#[test]
fn a_new_renderer_leaves_out_the_sprites_on_a_lost_device() {
    let gpu = Gpu::computing();
    let mut scene = automatic("return fx.emitter { burst = 40, speed = 100, size = 20 }", &gpu);
    let earlier = scene.run(10).frame();
    gpu.device.destroy();
    for frame in [scene.frame(), earlier] {
        assert!(screen().draw(&frame).pixels().all(|pixel| pixel.0[..3] == [0; 3]));
    }
}

#[test]
fn a_renderer_on_another_device_brings_the_particles_back_to_the_cpu() {
    // Each device is the first of its own wgpu instance, so the two compare equal.
    let mut screen = screen();
    let mut twins = Twins::automatic("return fx.emitter { burst = 200, lifetime = 9, speed = fx.range(0, 300) }");
    screen.draw(&twins.agree_after(9).gpu.frame());
    twins.agree_after(1);
    assert!(super::warnings(&twins.gpu).contains("the renderer is on another device than the simulator"));
    let [wanted, got] = [&twins.cpu, &twins.gpu].map(|scene| screen.draw(&scene.frame()));
    assert!(got.iter().zip(wanted.iter()).all(|(got, wanted)| got.abs_diff(*wanted) <= 3) && got[(32, 32)][0] > 0);
}
