//! Writes a frame from a simulation, which it only reads.
//!
//! [`order`] lists what is drawn, and [`drawing`] goes through that list. Sprites are queued and then packed all at
//! once. [Ribbons](ribbon) and [`trails`] become [strips](strip) of triangles as they come.

mod drawing;
mod order;
mod ribbon;
mod sprite_order;
mod strip;
mod trails;
mod uniforms;

pub use self::{
    drawing::Drawing,
    order::{DrawOrder, Framing},
};
