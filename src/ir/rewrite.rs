//! Finds what depends on a leaf, and what that would be if the leaf were something else.

use super::{
    graph::{Graph, Id, Node},
    op::Ternary,
};

impl Graph {
    /// By id, whether a node's value can change with `leaf`. A loop's does if its passes can.
    pub fn dependents(&self, leaf: Id) -> Vec<bool> {
        let mut depends = vec![false; self.size()];
        depends[leaf.index()] = true;
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for id in self.ids().skip(leaf.index()) {
                let any = |depends: &[bool], ids: &[Id]| ids.iter().any(|id| depends[id.index()]);
                let Some(the_loop) = self.node(id).as_loop() else {
                    depends[id.index()] |= any(&depends, self.node(id).operands());
                    continue;
                };
                depends[id.index()] = any(&depends, &[the_loop.entered, the_loop.again]);
                for variable in the_loop.variables() {
                    if any(&depends, &[variable.initial, variable.next]) {
                        is_settled &= std::mem::replace(&mut depends[variable.carried.index()], true);
                    }
                }
            }
        }
        depends
    }

    /// By id, what each node becomes with `value` in place of `leaf`. `None` unless only plain operations lie between.
    pub fn substitute(&mut self, leaf: Id, value: Id) -> Vec<Option<Id>> {
        let depends = self.dependents(leaf);
        let mut new: Vec<Option<Id>> = Vec::with_capacity(depends.len());
        for id in self.ids() {
            let mut rebuilt = || {
                let of = |id: Id| new[id.index()];
                Some(match *self.node(id) {
                    _ if !depends[id.index()] => id,
                    _ if id == leaf => value,
                    Node::Unary(op, [a]) => self.unary(op, of(a)?),
                    Node::Binary(op, [a, b]) => self.binary(op, of(a)?, of(b)?),
                    Node::Ternary(Ternary::Select, [when, yes, no]) => match of(when)? {
                        Id::TRUE => of(yes)?,
                        Id::FALSE => of(no)?,
                        when => self.select(when, of(yes)?, of(no)?),
                    },
                    _ => return None,
                })
            };
            let rebuilt = rebuilt();
            new.push(rebuilt);
        }
        new
    }
}
