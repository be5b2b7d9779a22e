//! The numbers that a shader reads for one instance, and how they are worked out.

use std::sync::Arc;

use foldhash::HashMap;

use super::plan::Plan;
use crate::{
    backend::tape::Part,
    ir::{Array, Fields, Id, Input, Node},
};

/// A row has the uniform values, then the items of each lookup, then for each array where it starts among all the
/// frame's numbers, its width, and the place of its last word. A value or an item that is a double has two parts.
/// If the shader has loops, the row ends with the most passes that they may make for a pixel.
#[derive(Default)]
pub struct Row {
    values: Vec<Part>,
    /// How many of those come before the lookups.
    pub(super) uniform_words: usize,
    /// Where a uniform value is, or where a lookup's items start.
    pub(super) offsets: HashMap<Id, usize>,
    /// Their numbers among the inputs'.
    pub arrays: Vec<u32>,
    /// All that its values are computed from: the constants, and the rest in order.
    constants: Vec<(Id, f64)>,
    steps: Vec<Step>,
    /// One more than the greatest id of a constant or a step.
    memory_size: usize,
    pub(super) most_passes: Option<usize>,
}

struct Step {
    id: Id,
    node: Node,
}

/// What a row is worked out from.
pub struct RowInputs<'a> {
    pub fields: &'a Fields,
    pub params: &'a [f64],
    /// In the order of [`Row::captured`].
    pub captured: &'a [f64],
    /// In the order of [`Row::arrays`]; and where each starts.
    pub arrays: &'a [Arc<Array>],
    pub starts: &'a [usize],
}

impl Row {
    pub(super) fn new(plan: &Plan) -> Self {
        let graph = plan.graph;
        let mut row = Self::default();
        for &id in &plan.uniforms {
            row.offsets.insert(id, row.values.len());
            row.values.extend(Part::of_each(&[id], 1 + usize::from(plan.precision.is_wanted_exactly(graph, id))));
        }
        row.uniform_words = row.values.len();
        for id in plan.varying() {
            match graph.node(id) {
                Node::Lookup(ids) => {
                    row.offsets.insert(id, row.values.len());
                    row.values.extend(Part::of_each(&ids[1..], 1 + usize::from(plan.is_double(id))));
                }
                Node::Item { array, .. } if !row.arrays.contains(array) => row.arrays.push(*array),
                _ => {}
            }
        }
        let mut is_needed = vec![false; graph.size()];
        row.values.iter().for_each(|part| is_needed[part.of.index()] = true);
        for id in graph.ids().rev() {
            if is_needed[id.index()] {
                graph.node(id).operands().iter().for_each(|operand| is_needed[operand.index()] = true);
                match graph.node(id) {
                    &Node::Const(bits) => row.constants.push((id, f64::from_bits(bits))),
                    node => row.steps.push(Step { id, node: node.clone() }),
                }
                row.memory_size = row.memory_size.max(id.index() + 1);
            }
        }
        row.steps.reverse();
        row
    }

    /// Where the three numbers of an array are.
    pub(super) fn array_offset(&self, array: u32) -> usize {
        self.values.len() + 3 * self.arrays.iter().position(|&known| known == array).expect("it is read")
    }

    /// Where the numbers are that follow the lookups.
    pub(super) fn tail(&self) -> std::ops::Range<usize> {
        self.values.len()..self.width()
    }

    pub fn width(&self) -> usize {
        self.values.len() + 3 * self.arrays.len() + usize::from(self.most_passes.is_some())
    }

    /// The captured values that it is computed from, in order.
    pub fn captured(&self) -> impl Iterator<Item = Id> {
        self.steps.iter().filter(|step| matches!(step.node, Node::Input(Input::Captured(_)))).map(|step| step.id)
    }

    /// Adds its numbers to `out`. `memory` is to work in.
    pub fn write(&self, inputs: RowInputs, memory: &mut Vec<f64>, out: &mut Vec<f32>) {
        memory.resize(memory.len().max(self.memory_size), 0.0);
        self.constants.iter().for_each(|&(id, value)| memory[id.index()] = value);
        let mut captured = inputs.captured.iter().copied();
        for Step { id, node } in &self.steps {
            let value = match *node {
                Node::Input(Input::Instance(field)) => Some(inputs.fields[field as usize]),
                Node::Input(Input::Param(slot)) => Some(inputs.params[slot as usize]),
                Node::Input(_) => captured.next(),
                _ => node.evaluate(|operand| memory[operand.index()]),
            };
            memory[id.index()] = value.unwrap_or_default();
        }
        out.extend(self.values.iter().map(|part| part.take(memory[part.of.index()])));
        for (array, start) in inputs.arrays.iter().zip(inputs.starts) {
            out.extend([*start, array.width as usize, array.words.len().saturating_sub(1)].map(|number| number as f32));
        }
        out.extend(self.most_passes.map(|passes| passes as f32));
    }
}
