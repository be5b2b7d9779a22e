//! What sharing draws saves, and what it costs to plan.

use moonspark::{Config, Frame, Play, Runtime, wgpu30::orthographic};

use crate::{drawing::Screen, milliseconds, typical};

/// Between campfires, in pixels.
const APART: f32 = 1500.0;

/// Campfires in rows of 20, with no call from the host but `play`.
fn campfires(count: usize) -> Frame {
    let mut config = Config::default();
    (config.seed, config.threads) = (Some(0), 1);
    let (mut runtime, mut frame) = (Runtime::new(config), Frame::new());
    let effect = runtime.load(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/campfire.lua")).unwrap();
    for number in 0..count {
        runtime.play(effect, Play::at([number % 20, number / 20].map(|cell| APART * (cell as f32 + 0.5)))).unwrap();
    }
    (0..120).for_each(|_| runtime.step());
    runtime.write_frame(&mut frame);
    frame
}

pub fn sharing() {
    println!("\n| campfires | batches | draws | draws out of view | `prepare` |\n|---|---|---|---|---|");
    let mut screen = Screen::software();
    for count in [200, 2000] {
        let (frame, size) = (campfires(count), [20.0 * APART, count as f32 / 20.0 * APART]);
        let [seen, unseen] = [1.0, -1.0]
            .map(|side| screen.draw_calls(&frame, orthographic([side * 2000.0 - 2000.0; 2], size.map(|it| side * it))));
        let time = typical(&mut || {
            screen.submit(screen.device.create_command_encoder(&Default::default()), |_| ());
            milliseconds(|| drop(screen.prepare(&frame)))
        });
        println!(
            "| {count} | {} | {seen} | {unseen} | {time:.2} ms for {} sprites |",
            frame.batches().len(),
            frame.sprites().len()
        );
    }
}
