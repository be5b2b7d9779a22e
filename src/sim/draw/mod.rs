//! Writes a frame from a simulation, which it only reads.
//!
//! [`order`] lists what is drawn, and [`drawing`] goes through that list. Sprites are [queued](sprite_queues) and then packed all at
//! once. [Ribbons](ribbon) and [`trails`] are the [`strip_items`], which become [strips](strip) of triangles. Last, [`fill`] leaves out what
//! an effect has no allowance of area for.
//!
//! Three things take a longer way: sprites that must be [`arranged`] one by one, the members of [`canvases`], and pictures
//! that are [`held`] for a `frame_rate`.

mod arranged;
mod canvases;
mod drawing;
mod fill;
mod held;
mod joins;
mod knots;
mod order;
mod padded;
mod preloads;
mod ribbon;
mod sprite_inputs;
mod sprite_order;
mod sprite_queues;
mod strip;
mod strip_items;
mod subject;
mod trails;
mod turns;
mod uniforms;

pub use self::{
    drawing::Drawing,
    held::HeldPictures,
    order::{DrawOrder, Framing},
};
