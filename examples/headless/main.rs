//! A host with no GPU. It steps in lockstep, in a world of metres with y up, and draws the frame as text.
//!
//! `cargo run --example headless --no-default-features --features luau`

use moonspark::{Config, Error, Event, Frame, Geometry, Play, Runtime, Value};

const COLUMNS: usize = 61;
const ROWS: usize = 20;
/// The metres that one character covers.
const CELL: [f32; 2] = [0.1, 0.2];

/// The origin is at the middle of the bottom row.
fn draw(frame: &Frame) {
    let mut rows = [[' '; COLUMNS]; ROWS];
    let mut plot = |[x, y]: [f32; 2], mark| {
        let (column, row) = (x / CELL[0] + COLUMNS as f32 / 2.0, y / CELL[1]);
        if (0.0..COLUMNS as f32).contains(&column) && (0.0..ROWS as f32).contains(&row) {
            rows[row as usize][column as usize] = mark;
        }
    };
    for batch in frame.batches() {
        match &batch.geometry {
            Geometry::Sprites(range) => {
                for sprite in &frame.sprites()[range.start as usize..range.end as usize] {
                    plot(sprite.position, '*');
                }
            }
            Geometry::Strips(range) => {
                for &index in &frame.indices()[range.start as usize..range.end as usize] {
                    plot(frame.vertices()[index as usize].position, '|');
                }
            }
            _ => {}
        }
    }
    for row in rows.iter().rev() {
        println!("{}", String::from_iter(row).trim_end());
    }
    println!("{}", "=".repeat(COLUMNS));
}

fn main() -> Result<(), Error> {
    let mut config = Config::default();
    config.seed = Some(1);
    config.pixels_per_unit = 100.0;
    config.y_up = true;
    let mut runtime = Runtime::new(config);
    let rocket = runtime.load_str("rocket.lua", include_str!("rocket.lua"))?;
    runtime.play(rocket, Play::at([0.0, 0.0]))?;

    let (mut frame, mut picture_at) = (Frame::new(), None);
    while runtime.stats().instances > 0 {
        runtime.step();
        for event in runtime.take_events() {
            match event {
                Event::Signal { name, args, step, .. } => {
                    let volume = args.get("volume").and_then(Value::as_number).unwrap_or(1.0);
                    println!("step {step}: {name} at volume {volume}");
                    picture_at = Some(step + 30);
                }
                Event::Finished { .. } => println!("step {}: finished", runtime.stats().steps),
                Event::Error { error, .. } => return Err(error.into()),
                _ => {}
            }
        }
        if picture_at == Some(runtime.stats().steps) {
            runtime.write_frame(&mut frame);
            draw(&frame);
            println!("{} sprites and {} triangles", frame.sprites().len(), frame.indices().len() / 3);
        }
    }
    Ok(())
}
