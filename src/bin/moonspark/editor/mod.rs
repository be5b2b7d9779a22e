//! The editor's model, in which the document is the Lua file itself.
//!
//! An [`Outline`] finds a file's [`Literal`]s. A [`Document`](document::Document) keeps edits to some of them, and makes the
//! edited file by [rewriting](rewrite) only those. The [`Workspace`] gives that to the runtime in place of the saved one.

mod document;
mod encoded;
mod keyframes;
mod literal;
mod outline;
mod parser;
mod replace;
mod rewrite;
mod saving;
#[cfg(test)]
mod tests;
mod workspace;

pub use self::{
    document::Edit,
    keyframes::{Keyframe, Keyframes},
    literal::{Entry, Literal},
    outline::{Address, Field, Form, Held, Node, Outline, Root},
    workspace::{Key, Workspace},
};
