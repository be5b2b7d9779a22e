//! Makes a program fit to run on the particles of many instances at once.

use super::{Column, Id, Node, Phase, Program};

/// What each particle must be given in a column of its own, in place of what a whole pass shared.
#[derive(Clone, Copy)]
pub enum Share {
    /// A uniform value of the original program.
    Uniform(Id),
    /// Its stream of draws.
    Stream(Phase),
}

impl Program {
    /// The same stores, with the same roundings, from a column for each [`Share`], numbered from `first`. The
    /// program must do nothing but store, and must not read the clock.
    pub fn pooled(&self, first: Column) -> (Program, Vec<Share>) {
        let graph = &self.graph;
        let (mut needed, mut varies) = (vec![false; graph.size()], vec![false; graph.size()]);
        for id in graph.ids() {
            let node = graph.node(id);
            varies[id.index()] = matches!(node, Node::Input(_)) || node.operands().iter().any(|id| varies[id.index()]);
        }
        self.stores.iter().for_each(|store| needed[store.1.index()] = true);
        for id in graph.ids().rev().filter(|&id| !graph.is_uniform(id)) {
            if needed[id.index()] {
                graph.node(id).operands().iter().for_each(|operand| needed[operand.index()] = true);
            }
        }

        let (mut pooled, mut shares, mut new) = (Program::new(), Vec::new(), vec![Id::ZERO; graph.size()]);
        for id in graph.ids().filter(|id| needed[id.index()]) {
            let mut column = |share| {
                shares.push(share);
                Node::Column(first + shares.len() - 1)
            };
            let mut node = match (graph.node(id), graph.sample(id)) {
                (_, Some(_)) if varies[id.index()] => column(Share::Uniform(id)),
                (_, Some(value)) => Node::Const(value.to_bits()),
                (&Node::Stream(phase, _), _) => column(Share::Stream(phase)),
                (node, _) => node.clone(),
            };
            node.operands_mut().iter_mut().for_each(|operand| *operand = new[operand.index()]);
            new[id.index()] = pooled.graph.add_node(node);
        }
        pooled.stores = self.stores.iter().map(|&(column, id)| (column, new[id.index()])).collect();
        (pooled, shares)
    }
}
