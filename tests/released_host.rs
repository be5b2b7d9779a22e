//! The frozen Rust host of the first release.
//!
//! All of it must compile, and all but one of its tests must pass. `an_effect_says_how_its_rules_run` expects `print` to
//! keep a rule in the VM, and such a rule compiles. So `make test` leaves that one out, and `suite/language.rs` makes its
//! checks with a rule that does stay there.

#[allow(clippy::all, deprecated, reason = "it is frozen, so it cannot follow later advice")]
#[path = "release/rust/mod.rs"]
mod rust_api;
