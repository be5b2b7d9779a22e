//! The three ways to give up.
//!
//! - A *trap* hands a particle to the VM, because Lua raises an error for that particle.
//! - A *fallback* is a trap for something that is no error, but that only the VM can do. Its reason is kept.
//! - A *refusal* leaves the whole function to the VM.

use super::{Builder, Flow, Stop};
use crate::compile::{interface::Refusal, values::Val};
use crate::ir::Id;

impl Builder<'_> {
    pub fn refusal(&self, reason: impl Into<String>) -> Refusal {
        Refusal { place: self.place, reason: reason.into() }
    }

    pub fn refuse<T>(&self, reason: impl Into<String>) -> Flow<T> {
        Err(Stop::Refused(self.refusal(reason)))
    }

    /// Traps the particles that reach this code and for which `when` holds. The path goes on for the others.
    pub fn trap_if(&mut self, when: Id) {
        let trapped = self.reached_and(when);
        self.program.trap = self.program.graph.or(self.program.trap, trapped);
        if self.pixel_errors.is_some() && trapped != Id::FALSE {
            self.note_pixel_error(trapped, when == Id::TRUE);
        }
    }

    /// Lua raises an error here. The VM will say which.
    pub fn trap<T>(&mut self) -> Flow<T> {
        self.trap_if(Id::TRUE);
        Err(Stop::Ended)
    }

    /// Goes on only where a condition holds, and traps elsewhere.
    pub fn assert(&mut self, holds: Id) -> Flow<()> {
        self.branch(holds, |ir, holds| if holds { Ok(()) } else { ir.trap() })
    }

    /// Like [`Builder::trap`], with a reason for a pixel rule, which has no VM to give one. If one of `operands` is
    /// nil, an earlier hint that names the nil value says more, and is kept.
    pub fn fail_on<T>(&mut self, operands: &[&Val], reason: impl FnOnce() -> String) -> Flow<T> {
        let has_hint = self.pixel_errors.as_ref().is_some_and(|errors| errors.has_hint_at(self.place));
        if !(has_hint && operands.iter().any(|operand| matches!(operand, Val::Nil))) {
            self.hint(reason);
        }
        self.trap()
    }

    /// Notes the likely cause of an error, in case a pixel rule traps on this line.
    pub fn hint(&mut self, cause: impl FnOnce() -> String) {
        if let Some(errors) = &mut self.pixel_errors {
            errors.set_hint(Some((self.place, cause())));
        }
    }

    /// Like [`Builder::trap_if`], with a hint for this trap alone.
    pub fn fail_if(&mut self, when: Id, cause: &str) {
        self.hint(|| cause.into());
        self.trap_if(when);
        self.pixel_errors.iter_mut().for_each(|errors| errors.set_hint(None));
    }

    pub fn fall_back_if(&mut self, when: Id, reason: impl Into<String>) {
        let here = self.reached_and(when);
        self.note_fallback(here, self.refusal(reason));
        self.trap_if(when);
    }

    /// A pixel rule has no VM to fall back on, and is refused.
    pub fn fall_back<T>(&mut self, reason: impl Into<String>) -> Flow<T> {
        if self.pixel_errors.is_some() {
            return self.refuse(reason);
        }
        self.fall_back_if(Id::TRUE, reason);
        Err(Stop::Ended)
    }

    pub(super) fn note_fallback(&mut self, when: Id, reason: Refusal) {
        match self.fallbacks.iter_mut().find(|known| known.1.place == reason.place) {
            Some(known) => known.0 = self.program.graph.or(known.0, when),
            None => self.fallbacks.extend((when != Id::FALSE).then_some((when, reason))),
        }
    }

    /// Lua would raise an error here for the pixels that are `trapped`. It `is_certain` if all that come here trap.
    fn note_pixel_error(&mut self, trapped: Id, is_certain: bool) {
        let is_uniform = self.enclosing.scope.is_none() && self.graph().is_uniform(trapped);
        let is_for_all = is_uniform && self.specialise(trapped, "this").is_ok_and(|holds| holds != 0.0);
        let is_certain = is_certain && !self.is_in_runtime_branch();
        let Some(errors) = &mut self.pixel_errors else { return };
        let (graph, left) = (&self.program.graph, self.targets.iter().map(|target| target.left));
        let is_ruled_out = self.conditions.iter().any(|&condition| graph.sample(condition) == Some(0.0))
            || left.clone().any(|left| graph.sample(left) == Some(1.0));
        let conditions = left.chain(self.conditions.iter().copied());
        let is_likely = is_certain && !is_ruled_out && !errors.tests_an_index(graph, conditions.collect());
        errors.add(self.place, is_for_all, is_likely);
    }

    /// A pixel rule's error for every pixel, if it has one, and its warnings. `always_fails` says that no path returns.
    pub fn take_pixel_errors(&mut self, always_fails: bool) -> (Option<Refusal>, Vec<Refusal>) {
        self.pixel_errors.take().unwrap_or_default().finish(always_fails.then_some(self.place))
    }
}
