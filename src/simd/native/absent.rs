//! Stands in for the machine code on processors that it is not written for.

use super::{
    Lanes, Machine,
    pass::{Ending, Job, Losses, Pass},
    pool::Raw,
    tape::Tape,
};

pub struct Variants;

/// There is never one.
pub struct Native {
    pub memory: usize,
    pub streams: bool,
    never: std::convert::Infallible,
}

impl Variants {
    pub fn new(_: &Tape) -> Self {
        Self
    }

    pub fn find(&self, _: &Tape, _: Raw, _: &Machine, _: Ending) -> Option<&Native> {
        None
    }
}

impl Native {
    pub unsafe fn run(&self, _: &Pass, _: Job, _: *mut Lanes) -> Option<Losses> {
        match self.never {}
    }
}
