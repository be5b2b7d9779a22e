//! The smallest wgpu host: one effect, in the host's own render pass, reloading when its script is saved.
//!
//! `cargo run --example minimal [SCRIPT]`

mod window;

use moonspark::{
    Event, Frame, Play, Runtime,
    wgpu30::{Renderer, Target, orthographic},
};
use window::{Gpu, SIZE, Turn};

fn main() {
    window::run("Minimal host", |Gpu { device, queue, format, .. }| {
        let (mut runtime, mut frame) = (Runtime::default(), Frame::new());
        let effect = runtime.load(window::argument_or("scripts/fountain.lua"))?;
        runtime.play(effect, Play::at(SIZE.map(|side| side / 2.0)).bounds([0.0, 0.0], SIZE))?;

        let mut renderer = Renderer::new(&device, &queue);
        let mut view = renderer.view(&device, Target::new(format));

        Ok(move |turn: Turn| {
            runtime.update(turn.dt);
            for event in runtime.take_events() {
                if let Event::Error { error, .. } = event {
                    eprintln!("{error:#}");
                }
            }
            runtime.write_frame(&mut frame);

            renderer.prepare(&device, &queue, turn.encoder, &frame);
            view.set_camera(&queue, orthographic([0.0, 0.0], turn.size));
            renderer.draw(&mut window::begin_pass(turn.encoder, turn.output), &view, ..);
            Ok(())
        })
    });
}
