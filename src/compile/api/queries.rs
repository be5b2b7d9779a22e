//! What a rule reads of the world: colliders, fields and its particle's neighbours.

use std::sync::Arc;

use super::{Api, share_of_life};
use crate::compile::builder::{Builder, Flow};
use crate::compile::interface::{Key, Rule};
use crate::compile::outside::Outside;
use crate::compile::values::{Host, Val, arg};
use crate::ir::{Id, Query, column};

/// Stands for the iterator that `p:neighbors()` returns.
pub const NEXT_NEIGHBOR: &str = "the iterator of p:neighbors()";

/// The second argument of `on_collide`.
pub fn hit(ir: &mut Builder) -> Val {
    let hit = ir.new_object();
    for (name, column) in column::HIT.into_iter().zip(column::FIRST_HIT..) {
        let value = ir.state().particle.values[column];
        ir.set(hit, Key::from(name), Val::Num(value));
    }
    Val::Local(hit)
}

/// Asks a query of the first `takes` arguments, and gives the first `gives` answers.
fn ask(ir: &mut Builder, query: Query, args: &[Val], takes: usize, gives: usize) -> Flow<Vec<Val>> {
    let (operands, when) = (ir.as_numbers(args, takes)?, ir.reached());
    let asked = ir.graph().ask(query, when, &operands);
    Ok((0..gives).map(|number| Val::Num(ir.graph().answer(asked, number))).collect())
}

/// `e:raycast` or `e:nearest`. Each takes some numbers and then a group, and returns nothing if it finds nothing.
pub fn ask_colliders(ir: &mut Builder, outside: &mut Outside, method: &str, args: &[Val]) -> Flow<Vec<Val>> {
    let [Val::Host(Host::Instance), args @ ..] = args else { return ir.trap() };
    let (query, takes, gives): (fn(_) -> _, _, _) =
        if method == "raycast" { (Query::Raycast, 4, 5) } else { (Query::Nearest, 3, 3) };
    let group = outside.text_cases(ir, arg(args, takes))?;
    ir.each(&group, |ir, group| {
        let group = match group {
            Val::Nil => None,
            Val::Text(name) => Some(Arc::clone(name)),
            _ => return ir.trap(),
        };
        let answers = ask(ir, query(group), args, takes, 1 + gives)?;
        let is_found = ir.as_number(&answers[0])?;
        ir.branch(is_found, |_, is_found| Ok(if is_found { answers[1..].to_vec() } else { Vec::new() }))
    })
}

/// Samples a shared field. The arguments are the field's number, `x` and `y`.
pub fn sample_field(ir: &mut Builder, args: &[Val]) -> Flow<Vec<Val>> {
    ask(ir, Query::Field, args, 3, 4)
}

impl Api<'_> {
    /// `p:neighbors()`: the iterator, and how many neighbours there are.
    pub fn neighbors(&self, ir: &mut Builder, p: &Val) -> Flow<Vec<Val>> {
        if !(ir.rule() == Some(Rule::Update) && self.names().has_neighbors && matches!(p, Val::Host(Host::Particle))) {
            return ir.trap();
        }
        let row = ir.graph().column(column::NEIGHBOR_ROW);
        let asked = ir.graph().ask(Query::NeighborCount, Id::TRUE, &[row]);
        Ok(vec![Val::Native(NEXT_NEIGHBOR.into()), Val::Num(ir.graph().answer(asked, 0))])
    }

    pub fn neighbor_field(&self, ir: &mut Builder, neighbor: Id, name: &str) -> Flow<Val> {
        let row = ir.graph().column(column::NEIGHBOR_ROW);
        let asked = ir.graph().ask(Query::Neighbor, Id::TRUE, &[row, neighbor]);
        let mut answer = |column| ir.graph().answer(asked, column);
        match (self.names().attribute(name), name) {
            (Some(attribute), _) => Ok(self.attribute_value(attribute.kind, answer(attribute.column))),
            (None, "t") => {
                let times = [column::AGE, column::LIFETIME].map(answer);
                Ok(share_of_life(ir, times))
            }
            (None, "id") => Ok(Val::Num(answer(column::ID))),
            _ => ir.trap(),
        }
    }
}
