//! Stands in for the machine code on processors that it is not written for.

use super::{
    Kernel, Lanes, Machine, Pool, Scratch,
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

/// It is never set.
#[derive(Default)]
pub struct Press<'a, const GIVEN: usize>(Option<&'a Native>);

impl<const GIVEN: usize> Press<'_, GIVEN> {
    pub fn set(&mut self, _: &Kernel, _: &Pool, _: &Machine, _: [f32; GIVEN], _: u32) -> bool {
        false
    }

    pub fn suits(&self, _: &Pool) -> bool {
        false
    }

    pub fn pack(&mut self, _: [&Pool; 2], _: u32, _: &mut Scratch, _: (f32, &mut [crate::Sprite])) {
        unreachable!("it suits no pool")
    }
}

impl Native {
    pub unsafe fn run(&self, _: &Pass, _: Job, _: *mut Lanes) -> Option<Losses> {
        match self.never {}
    }
}
