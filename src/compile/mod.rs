//! Compiles a Lua function to the [IR](crate::ir) by *symbolic execution*: the function is run once, with a node of the
//! graph in place of each number or boolean that is not known yet.
//!
//! ```lua
//! local wind = { x = 30 }
//! local function update(p, dt)
//!   if p.y > 100 then p.vx += wind.x * dt end
//! end
//! ```
//!
//! Reading `p.y` gives the node of a column, and `>` adds a node. The condition is not known, so both sides of the `if`
//! run, each on its own copy of the state, and the copies are merged. All that remains of the function is:
//!
//! ```text
//! vx = select(100 < y, vx + captured * dt, vx)
//! ```
//!
//! Which function is called and which table is indexed are mostly known while compiling, so calls are inlined and the
//! rule's own tables dissolve. `wind.x` is read from the running VM through the [`Heap`], and becomes an input. The
//! heap remembers that `wind` was a table and `x` a number: the number may change freely, but another shape needs
//! another compilation. Where Lua would raise an error, the program *traps*, and the VM takes over that particle.
//! A function that can't be compiled at all gives a [`Refusal`], with its line and the reason.
//!
//! Each part imports only parts above it in this table. To follow a compilation, start at [`rule`], and go upwards.
//!
//! | Part | Its job | Its state |
//! |---|---|---|
//! | `syntax` | Parses a script, and resolves its names. | |
//! | `interface` | The types that the compiler shares with the VM and the simulation. | |
//! | `values` | Symbolic values, and the state on one path through the function. | |
//! | `builder` | Branches, loops, locals and traps. | The program, the current path, the call stack |
//! | `outside` | Reads and writes of the VM's variables and tables. | Arrays read, locations written |
//! | `tables` | Raw access to any table, and lists. | Which tables are frozen |
//! | `api` | The fields of `p`, `e` and `s`, and queries. | What a pixel rule reads of `p` |
//! | `requests` | `emit`, `play`, `signal`, `print`, and values left in the VM. | Which tables have escaped |
//! | `eval` | Expressions, statements, calls and metamethods. | Half-done assignments |
//! | `driver` | [`rule`], [`key`] and [`pixel`], which put the parts together. | What earlier tries found |

mod api;
mod builder;
mod driver;
mod eval;
mod interface;
mod outside;
mod requests;
pub mod syntax;
mod tables;
mod values;

pub use self::{
    api::Surface,
    builder::History,
    driver::{Context, key, most_instructions, pixel, rule},
    interface::*,
};
