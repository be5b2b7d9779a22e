//! The editor's model, in which the document is the Lua file itself.
//!
//! A [`Script`] is one version of a file: its bytes, and an [`Outline`] that says where each table and each [`Literal`] is
//! written. An [`Address`] leads to a value in an outline. Every change is a few splices of the bytes, so all else in the
//! file stays as its author saved it: `rewrite` changes a value, `structure` adds, moves and removes emitters and behaviors,
//! and `layout` fits the new text to the file's own indentation and commas.
//!
//! A [`Document`] is a saved script with the edits that are not saved yet. If another program saves the file meanwhile, the
//! edits are applied again to the new text. The [`Workspace`] holds the documents and their history, and is the source of
//! files that the runtime plays from.

mod address;
mod edits;
mod encoded;
mod keyframes;
mod layout;
mod literal;
mod merge;
mod outline;
mod parser;
mod rename;
mod rewrite;
mod script;
mod structure;
#[cfg(test)]
mod tests;
mod workspace;

pub use self::{
    address::{Address, Root, Step},
    edits::Document,
    keyframes::{Keyframe, Keyframes},
    literal::{Entry, Literal, lua_color, lua_number, lua_text},
    outline::{Field, Form, Held, Invocation, IsBehavior, Node, Outline, Slot},
    script::Script,
    structure::{lua_name, unused_name},
    workspace::{Key, Unsaved, Workspace},
};
