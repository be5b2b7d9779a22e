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

/// There is never one of these either.
pub struct Press<'a, const GIVEN: usize>(&'a Native);
pub struct Pressing<'a>(&'a Native);

impl<const GIVEN: usize> Press<'_, GIVEN> {
    pub fn new(_: &Kernel, _: &Pool, _: &Machine, _: [f32; GIVEN], _: u32) -> Option<Self> {
        None
    }

    pub fn start(&mut self, _: &mut Scratch) -> Pressing<'_> {
        Pressing(self.0)
    }
}

impl Pressing<'_> {
    pub fn suits(&self, _: &Pool) -> bool {
        match self.0.never {}
    }

    pub fn pack(&mut self, _: [&Pool; 2], _: u32, _: f32, _: &mut [crate::Sprite]) {
        match self.0.never {}
    }
}

impl Native {
    pub unsafe fn run(&self, _: &Pass, _: Job, _: *mut Lanes) -> Option<Losses> {
        match self.never {}
    }
}

pub fn can_be_wide() -> bool {
    false
}
