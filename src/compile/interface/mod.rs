//! The types that the compiler shares with the rest of the runtime: what it is told, what it reads from the VM, and
//! what it gives back. Nothing here compiles anything.

mod heap;
mod requests;
mod results;
mod schema;
mod series;
mod strings;

pub use self::{
    heap::{Access, BUILTINS, Heap, Key, PRELUDE, Path, Place, Root, Script, Seen, TextSource},
    requests::{CONCATENATE, Request, Template},
    results::{CompiledRule, PixelNotes, Refusal, Returned, Signature},
    schema::{Attr, Attribute, AttributeKind, Child, Names, Rule, Schema, Scope},
    series::{Kind, Kinds, Part, Step, Word},
    strings::Strings,
};
