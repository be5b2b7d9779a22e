//! Puts in a frame each instance's uniforms, which its shaders read.

use std::sync::Arc;

use crate::{
    Frame, ShaderInput,
    backend::shader::{Interval, RowInputs},
    frame::MOST_UNIFORMS,
    ir::{Array, Fields},
    sim::code::Captured,
};

/// Arrays that are looked through to find an array that is in the frame already.
const RECENT_ARRAYS: usize = 16;

#[derive(Default)]
pub struct UniformWriter {
    /// The uniform values of the last row, by id.
    memory: Vec<f64>,
    intervals: Vec<Interval>,
    /// The last reach in this frame, with the address of its rule and the values that it came from. Instances often agree in those values.
    reach: Option<(usize, f32)>,
    reach_inputs: Vec<f64>,
    /// By its address, where each array of this frame starts.
    written: Vec<(usize, usize)>,
    starts: Vec<usize>,
}

impl UniformWriter {
    pub fn begin_frame(&mut self) {
        self.written.clear();
        self.reach = None;
    }

    /// Adds an instance's row, and gives the part of each input that all its particles share. `None` if the frame is
    /// full.
    pub fn add(
        &mut self,
        captured: &Captured,
        (fields, params): (&Fields, &[f64]),
        fade: f32,
        frame: &mut Frame,
    ) -> Option<ShaderInput> {
        let uniforms = &mut frame.uniforms;
        let row = &captured.program.row;
        let most_words = captured.arrays.iter().map(|array| array.words.len() + 4).sum::<usize>() + row.width();
        if uniforms.len() + most_words > 4 * MOST_UNIFORMS {
            return None;
        }
        self.starts.clear();
        for array in &captured.arrays {
            let start = self.start_of(array, uniforms);
            self.starts.push(start);
        }
        let first = uniforms.len() / 4;
        let inputs =
            RowInputs { fields, params, captured: &captured.numbers, arrays: &captured.arrays, starts: &self.starts };
        row.write(inputs, &mut self.memory, uniforms);
        uniforms.resize(uniforms.len().next_multiple_of(4), 0.0);
        Some(ShaderInput { fade, uniforms: first as f32, ..ShaderInput::default() })
    }

    /// How far from its pixels the rule whose row was added last reads the scene, in the host's units.
    pub fn scene_reach(&mut self, captured: &Captured) -> f32 {
        let rule = &captured.program.reach;
        let (address, inputs) = (std::ptr::from_ref(rule).addr(), rule.inputs(&self.memory));
        if let Some((_, reach)) =
            self.reach.filter(|last| last.0 == address && inputs.clone().eq(self.reach_inputs.iter().copied()))
        {
            return reach;
        }
        self.reach_inputs.splice(.., inputs);
        self.reach.insert((address, rule.greatest(&self.memory, &mut self.intervals) as f32)).1
    }

    fn start_of(&mut self, array: &Arc<Array>, uniforms: &mut Vec<f32>) -> usize {
        let address = Arc::as_ptr(array).addr();
        if let Some(known) = self.written.iter().rev().take(RECENT_ARRAYS).find(|known| known.0 == address) {
            return known.1;
        }
        let start = uniforms.len();
        uniforms.extend_from_slice(bytemuck::cast_slice(&array.words));
        uniforms.resize(uniforms.len().next_multiple_of(4), 0.0);
        self.written.push((address, start));
        start
    }
}
