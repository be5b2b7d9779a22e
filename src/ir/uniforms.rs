//! Computes a program's uniform values, in doubles. From one instance to the next, only what has changed is redone.

use std::sync::Arc;

use super::{
    array::Array,
    graph::{Graph, Id, Node},
    input::{Input, Inputs},
};

/// A set of inputs. Captured values share a bit, and so may some others.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Changes(u64);

impl Changes {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    const CAPTURED: Self = Self(1 << 63);

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// A node that is an input, with where its number is among those of its kind.
struct Source {
    id: Id,
    index: u32,
    bit: Changes,
}

struct Operation {
    id: Id,
    node: Node,
    depends_on: Changes,
}

#[derive(Default)]
pub struct Uniforms {
    instance: Vec<Source>,
    params: Vec<Source>,
    keys: Vec<Source>,
    captured: Vec<Source>,
    /// Each with its number among the inputs'.
    arrays: Vec<(u32, Arc<Array>)>,
    captured_version: Option<u64>,
    operations: Vec<Operation>,
    /// These two are by id.
    values: Vec<f64>,
    depends_on: Vec<Changes>,
}

impl Uniforms {
    /// Prepares to compute `wanted`, starting from the values that the graph was built with.
    pub fn new(graph: &Graph, wanted: impl IntoIterator<Item = Id>) -> Self {
        let mut needed = vec![false; graph.size()];
        wanted.into_iter().for_each(|id| needed[id.index()] = true);
        for id in graph.ids().rev() {
            if needed[id.index()] {
                graph.node(id).operands().iter().for_each(|operand| needed[operand.index()] = true);
            }
        }
        let mut uniforms = Self {
            values: graph.ids().map(|id| graph.sample(id).unwrap_or_default()).collect(),
            depends_on: vec![Changes::NONE; graph.size()],
            ..Self::default()
        };
        for id in graph.ids().filter(|id| needed[id.index()]) {
            uniforms.depends_on[id.index()] = match graph.node(id) {
                Node::Const(_) => Changes::NONE,
                &Node::Input(input) => uniforms.add_source(id, input),
                node => {
                    let depends_on = uniforms.inputs_of(node.operands());
                    uniforms.operations.push(Operation { id, node: node.clone(), depends_on });
                    depends_on
                }
            };
        }
        uniforms
    }

    fn add_source(&mut self, id: Id, input: Input) -> Changes {
        let next = Changes(1 << ((self.instance.len() + self.params.len() + self.keys.len()) % 63));
        let (sources, index, bit) = match input {
            Input::Instance(field) => (&mut self.instance, field as u32, next),
            Input::Param(index) => (&mut self.params, index, next),
            Input::Key(index) => (&mut self.keys, index, next),
            Input::Captured(index) => (&mut self.captured, index, Changes::CAPTURED),
            Input::Placeholder(_) => unreachable!("a placeholder has no value"),
        };
        sources.push(Source { id, index, bit });
        bit
    }

    /// Makes it follow some of the inputs' arrays, too.
    pub fn follow_arrays(&mut self, numbers: &[u32]) {
        self.arrays = numbers.iter().map(|&number| (number, Arc::default())).collect();
    }

    pub fn arrays(&self) -> impl Iterator<Item = &Arc<Array>> {
        self.arrays.iter().map(|array| &array.1)
    }

    /// A bit for each of [`Field::OF_INSTANCE`](super::Field::OF_INSTANCE) that it reads.
    pub fn fields(&self) -> u16 {
        self.instance.iter().fold(0, |bits, source| bits | 1u16.unbounded_shl(source.index))
    }

    /// The inputs that some of the wanted values depend on.
    pub fn inputs_of(&self, ids: &[Id]) -> Changes {
        Changes(ids.iter().fold(0, |bits, id| bits | self.depends_on[id.index()].0))
    }

    /// Brings the values up to date. Gives the inputs that had changed.
    #[inline(always)]
    pub fn update(&mut self, inputs: &Inputs) -> Changes {
        let mut changed = take(&mut self.values, &self.instance, inputs.instance)
            | take(&mut self.values, &self.params, inputs.params)
            | take(&mut self.values, &self.keys, inputs.keys);
        if self.captured_version.replace(inputs.captured_version) != Some(inputs.captured_version) {
            changed |= take(&mut self.values, &self.captured, inputs.captured);
            for (number, array) in &mut self.arrays {
                let latest = &inputs.arrays[*number as usize];
                if !Arc::ptr_eq(array, latest) {
                    *array = latest.clone();
                    changed |= Changes::CAPTURED.0;
                }
            }
        }
        if changed != 0 {
            self.compute(Changes(changed));
        }
        Changes(changed)
    }

    fn compute(&mut self, changed: Changes) {
        for Operation { id, node, .. } in self.operations.iter().filter(|each| each.depends_on.overlaps(changed)) {
            self.values[id.index()] = node.evaluate(|id| self.values[id.index()]).unwrap_or_default();
        }
    }

    #[inline]
    pub fn get(&self, id: Id) -> f64 {
        self.values[id.index()]
    }
}

/// Copies the numbers that `sources` name. Gives the bits of those that differ.
#[inline(always)]
fn take(values: &mut [f64], sources: &[Source], numbers: &[f64]) -> u64 {
    sources.iter().fold(0, |changed, source| {
        let number = numbers[source.index as usize];
        let before = std::mem::replace(&mut values[source.id.index()], number);
        changed | if before.to_bits() == number.to_bits() { 0 } else { source.bit.0 }
    })
}
