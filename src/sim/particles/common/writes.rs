//! Gathers what a compiled rule has written to variables outside itself, for all of one instance's particles, and then
//! writes it once.

use crate::{
    Diagnostic,
    compile::{Request, Template},
    effect::Meaning,
    sim::code::Script,
};

/// What is to be written for each action, in the order of their first reports.
#[derive(Default)]
pub struct Writes {
    waiting: Vec<Waiting>,
    operands: Vec<f64>,
}

struct Waiting {
    action: usize,
    /// Where its operands start, or for a fold, its value so far.
    start: usize,
    folded: Option<f64>,
}

impl Writes {
    /// Takes a report of a write or a fold.
    pub fn add(&mut self, action: usize, request: &Request, operands: &[f64], script: &mut Script) {
        let place = self.waiting.iter().position(|waiting| waiting.action == action).unwrap_or_else(|| {
            let folded = match *request {
                Request::Fold { target, .. } => script.captured.number_at(target, &mut script.vm),
                _ => None,
            };
            self.waiting.push(Waiting { action, start: self.operands.len(), folded });
            self.operands.extend_from_slice(operands);
            self.waiting.len() - 1
        });
        let Waiting { start, folded, .. } = &mut self.waiting[place];
        let &Request::Fold { op, may_be_nil, .. } = request else {
            return self.operands[*start..][..operands.len()].copy_from_slice(operands);
        };
        for share in operands.chunks(if may_be_nil { 3 } else { 1 }) {
            *folded = match (*folded, share) {
                (Some(so_far), _) => Some(op.apply(so_far, share[0])),
                (None, &[_, writes, first]) => (writes != 0.0).then_some(first),
                (None, _) => None,
            };
        }
    }

    /// Makes the writes. `meanings` say what each action is.
    #[inline]
    pub fn apply(&mut self, meanings: &[Meaning], script: &mut Script) -> Result<(), Diagnostic> {
        let Script { captured, vm, .. } = script;
        let outcome =
            self.waiting.drain(..).try_for_each(|waiting| match (&meanings[waiting.action], waiting.folded) {
                (Meaning::Request(Request::Write { target, value, place }), _) => {
                    captured.write(*target, value, &self.operands[waiting.start..], *place, vm)
                }
                (&Meaning::Request(Request::Fold { target, place, .. }), Some(folded)) => {
                    captured.write(target, &Template::Number, &[folded], place, vm)
                }
                _ => Ok(()),
            });
        self.operands.clear();
        outcome
    }
}
