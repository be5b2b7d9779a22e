//! Computes a program's uniform values, in doubles.

use super::{Graph, Id, Input, Inputs, Node};

pub struct Uniforms {
    inputs: Vec<(Id, Input)>,
    steps: Vec<(Id, Node)>,
    /// By id.
    values: Vec<f64>,
}

impl Uniforms {
    /// Prepares to compute `wanted`, starting from the values that the graph was built with.
    pub fn new(graph: &Graph, wanted: impl IntoIterator<Item = Id>) -> Self {
        let mut needed = vec![false; graph.size()];
        wanted.into_iter().for_each(|id| needed[id.index()] = true);
        let (mut inputs, mut steps) = (Vec::new(), Vec::new());
        for id in graph.ids().rev() {
            match graph.node(id) {
                _ if !needed[id.index()] => {}
                Node::Const(_) => {}
                Node::Input(input) => inputs.push((id, *input)),
                node => {
                    node.operands().iter().for_each(|operand| needed[operand.index()] = true);
                    steps.push((id, node.clone()));
                }
            }
        }
        steps.reverse();
        Self { inputs, steps, values: graph.ids().map(|id| graph.sample(id).unwrap_or_default()).collect() }
    }

    /// Brings the values up to date. Says whether any input had changed.
    #[inline]
    pub fn update(&mut self, inputs: &Inputs) -> bool {
        let mut changed = false;
        for &(id, input) in &self.inputs {
            let value = inputs.get(input);
            changed |= std::mem::replace(&mut self.values[id.index()], value).to_bits() != value.to_bits();
        }
        if changed {
            for (id, node) in &self.steps {
                self.values[id.index()] = node.evaluate(|id| self.values[id.index()]).unwrap_or_default();
            }
        }
        changed
    }

    #[inline]
    pub fn get(&self, id: Id) -> f64 {
        self.values[id.index()]
    }
}
