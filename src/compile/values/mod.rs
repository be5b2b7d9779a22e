//! Symbolic values, and the state that one path through a function has: its tables, its locals and its particle.

mod carried;
mod results;
mod state;
mod val;

pub use self::{
    carried::Carried,
    results::Results,
    state::{Member, State},
    val::{Closure, Formatted, Host, Object, UpvalueHome, Val, arg},
};
