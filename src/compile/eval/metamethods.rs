//! The operations that a metamethod can take over: indexing, operators, `#` and `tostring`.

use super::Evaluator;
use crate::compile::builder::{Builder, Flow};
use crate::compile::interface::{BUILTINS, Root};
use crate::compile::requests::{concatenate, formatted};
use crate::compile::values::{Host, Val};
use crate::compile::{outside::refuse_to_write, syntax::Operator};
use crate::ir::{Binary, Graph, Id, Unary};

/// Longest chain of `__index` tables followed.
const DEEPEST_INHERITANCE: usize = 16;

/// Says that the operator with some metamethod doesn't take these operands.
fn undefined(metamethod: &str, left: &Val, right: &Val) -> String {
    let symbol = match metamethod {
        "__unm" => return format!("{} can't be negated", left.kind()),
        "__add" => "+",
        "__sub" => "-",
        "__mul" => "*",
        "__div" => "/",
        "__idiv" => "//",
        "__mod" => "%",
        "__pow" => "^",
        _ => "..",
    };
    let hint = match (symbol, left, right) {
        ("+" | "-", Val::Vector(_), Val::Num(_)) | ("+" | "-", Val::Num(_), Val::Vector(_)) => {
            "; multiply the number by vector.one"
        }
        _ => "",
    };
    format!("'{symbol}' can't be used on {} and {}{hint}", left.kind(), right.kind())
}

/// An arithmetic operator, or `//`, on two numbers.
fn on_numbers(graph: &mut Graph, op: Operator, a: Id, b: Id) -> Id {
    match op {
        Operator::Arithmetic(Binary::Add, _) => graph.add_exactly(a, b),
        Operator::Arithmetic(op, _) => graph.reduced_binary(op, a, b),
        _ => {
            let quotient = graph.div(a, b);
            graph.reduced_unary(Unary::Floor, quotient)
        }
    }
}

/// Rounds numbers to the 32 bits that a vector holds.
pub fn vector(graph: &mut Graph, parts: [Id; 3]) -> [Id; 3] {
    parts.map(|part| graph.unary(Unary::Single, part))
}

impl Evaluator<'_, '_> {
    /// `table[key]`.
    pub(super) fn index(&mut self, ir: &mut Builder, table: &Val, key: &Val) -> Flow<Val> {
        let key = self.tables.outside().text_cases(ir, key)?;
        let value = self.inherit(ir, table, &key, 0)?;
        if let (Val::Nil, Val::Text(name)) = (&value, &key) {
            ir.hint(|| format!("'{name}' is nil"));
        }
        Ok(value)
    }

    /// `table[key]`, where `table` is `depth` steps along a chain of `__index` tables.
    fn inherit(&mut self, ir: &mut Builder, table: &Val, key: &Val, depth: usize) -> Flow<Val> {
        ir.each(table, |ir, table| match table {
            Val::Host(_) | Val::Neighbor(_) | Val::Vector(_) => ir.each(key, |ir, key| self.own_field(ir, table, key)),
            Val::Text(_) | Val::Symbol(..) | Val::Formatted(_) => {
                let methods = self.root(ir, Root::StringMethods)?;
                self.inherit(ir, &methods, key, depth + 1)
            }
            Val::Native(library) if let (Val::Text(name), BUILTINS) = (key, ir.frame().file()) => {
                Ok(Val::Native(format!("{library}.{name}").into()))
            }
            _ if !table.is_table() => ir.fail_on(&[table], || format!("{} can't be indexed", table.kind())),
            _ if depth == DEEPEST_INHERITANCE => ir.refuse("it follows a long chain of __index tables"),
            _ => {
                let own = self.tables.get(ir, table, key)?;
                if own.where_nil() == Id::FALSE {
                    return Ok(own);
                }
                let handler = self.tables.metamethod(ir, table, "__index")?;
                if matches!(handler, Val::Nil) {
                    return Ok(own);
                }
                ir.each(&own, |ir, own| match own {
                    Val::Nil => ir.each(&handler, |ir, handler| match handler.type_name() {
                        "nil" => Ok(Val::Nil),
                        "function" => self.call_for_one(ir, handler, &[table, key]),
                        _ => self.inherit(ir, handler, key, depth + 1),
                    }),
                    found => Ok(found.clone()),
                })
            }
        })
    }

    /// A field of a value whose fields the runtime defines: a rule's argument, a neighbour or a vector.
    fn own_field(&mut self, ir: &mut Builder, value: &Val, key: &Val) -> Flow<Val> {
        let axis = |name: &str| ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(name));
        match (value, key) {
            (&Val::Host(host), Val::Text(name)) => {
                let own = self.pixel.as_mut().map_or(Ok(None), |pixel| pixel.field(ir, host, name))?;
                own.map_or_else(|| self.api.field(ir, self.tables, host, name), Ok)
            }
            (Val::Host(Host::Color(_)), _) => Ok(Val::Nil),
            (&Val::Neighbor(number), Val::Text(name)) => self.api.neighbor_field(ir, number, name),
            (Val::Vector(parts), Val::Text(name)) if let Some(axis) = axis(name) => Ok(Val::Num(parts[axis])),
            (Val::Vector(_), _) => ir.fail_on(&[], || "a vector has only x, y and z".into()),
            _ => ir.trap(),
        }
    }

    /// `table[key] = value`.
    pub(super) fn set_index(&mut self, ir: &mut Builder, table: &Val, key: &Val, value: &Val) -> Flow<()> {
        ir.each(table, |ir, table| match self.tables.metamethod(ir, table, "__newindex")? {
            Val::Nil => self.raw_set(ir, table, key, value),
            _ => ir.refuse("it uses __newindex"),
        })
    }

    /// `rawset(table, key, value)`.
    pub(super) fn raw_set(&mut self, ir: &mut Builder, table: &Val, key: &Val, value: &Val) -> Flow<()> {
        let (key, table) = (self.tables.outside().text_cases(ir, key)?, ir.table_cases(table)?);
        ir.each(&table, |ir, table| {
            ir.each(&key, |ir, key| match (table, key) {
                (Val::Host(_), Val::Text(name)) if self.pixel.is_some() => refuse_to_write(ir, name),
                (Val::Host(Host::Particle), Val::Text(name)) => self.api.set_attribute(ir, self.tables, name, value),
                (Val::Host(Host::Instance), Val::Text(name)) if &**name == "state" => ir.refuse("it replaces e.state"),
                _ => self.tables.set(ir, table, key, value),
            })
        })
    }

    /// `#value`.
    pub(super) fn length(&mut self, ir: &mut Builder, value: &Val) -> Flow<Val> {
        let length = ir.each(value, |ir, value| {
            let handler = self.tables.metamethod(ir, value, "__len")?;
            ir.each(&handler, |ir, handler| match handler {
                Val::Nil => self.tables.length(ir, value),
                handler => self.call_for_one(ir, handler, &[value]).and_then(|length| ir.as_number(&length)),
            })
        });
        length.map(Val::Num)
    }

    /// `tostring(value)`. A table or function with no address in the VM has a text only if that is `for_print`.
    pub(super) fn tostring(&mut self, ir: &mut Builder, value: &Val, for_print: bool) -> Flow<Val> {
        ir.each(value, |ir, value| match (self.tables.metamethod(ir, value, "__tostring")?, value) {
            (Val::Nil, &Val::Num(id)) if ir.graph().as_constant(id).is_some() => concatenate(ir, &[Val::Num(id)]),
            (Val::Nil, _) if value.type_name() == "string" => Ok(value.clone()),
            (Val::Nil, Val::Local(_) | Val::Host(_) | Val::Closure(_) | Val::Native(_)) => match for_print {
                true => Ok(Val::text(value.type_name())),
                false => ir.refuse("it makes a string of a table or a function"),
            },
            (Val::Nil, _) => formatted(ir, "tostring", vec![value.clone()]),
            (handler, _) => {
                let text = self.call_for_one(ir, &handler, &[value])?;
                ir.each(&text, |ir, text| if text.type_name() == "string" { Ok(text.clone()) } else { ir.trap() })
            }
        })
    }

    /// `left op right`, for any operator but `and` and `or`.
    pub(super) fn operate(&mut self, ir: &mut Builder, op: Operator, left: &Val, right: &Val) -> Flow<Val> {
        let joins = |value: &Val| matches!(value.type_name(), "string" | "number");
        ir.each(left, |ir, left| {
            ir.each(right, |ir, right| match op {
                Operator::Greater => self.order(ir, Binary::Less, right, left).map(Val::Bool),
                Operator::GreaterEqual => self.order(ir, Binary::LessEqual, right, left).map(Val::Bool),
                Operator::Less => self.order(ir, Binary::Less, left, right).map(Val::Bool),
                Operator::LessEqual => self.order(ir, Binary::LessEqual, left, right).map(Val::Bool),
                Operator::Equal => self.equal(ir, left, right).map(Val::Bool),
                Operator::NotEqual => self.equal(ir, left, right).map(|equal| Val::Bool(ir.graph().not(equal))),
                Operator::Concat if joins(left) && joins(right) => concatenate(ir, &[left.clone(), right.clone()]),
                Operator::Concat => self.overloaded(ir, "__concat", left, right),
                _ => self.arithmetic(ir, op, left, right),
            })
        })
    }

    fn arithmetic(&mut self, ir: &mut Builder, op: Operator, left: &Val, right: &Val) -> Flow<Val> {
        let metamethod = if let Operator::Arithmetic(_, metamethod) = op { metamethod } else { "__idiv" };
        let (graph, scales) = (ir.graph(), matches!(metamethod, "__mul" | "__div" | "__idiv"));
        let [a, b] = match (left, right) {
            (&Val::Num(a), &Val::Num(b)) => return Ok(Val::Num(on_numbers(graph, op, a, b))),
            (&Val::Vector(a), &Val::Vector(b)) if scales || matches!(metamethod, "__add" | "__sub") => [a, b],
            (&Val::Vector(a), &Val::Num(b)) if scales => [a, vector(graph, [b; 3])],
            (&Val::Num(a), &Val::Vector(b)) if scales => [vector(graph, [a; 3]), b],
            _ => return self.overloaded(ir, metamethod, left, right),
        };
        let parts = [0, 1, 2].map(|axis| on_numbers(graph, op, a[axis], b[axis]));
        Ok(Val::Vector(vector(graph, parts)))
    }

    pub(super) fn negate(&mut self, ir: &mut Builder, value: &Val) -> Flow<Val> {
        ir.each(value, |ir, value| match value {
            Val::Num(_) | Val::Vector(_) => Ok(value.map_ids(&mut |id| ir.graph().unary(Unary::Neg, id))),
            other => self.overloaded(ir, "__unm", other, other),
        })
    }

    /// An operator through a metamethod of either operand.
    fn overloaded(&mut self, ir: &mut Builder, name: &str, left: &Val, right: &Val) -> Flow<Val> {
        let own = self.tables.metamethod(ir, left, name)?;
        let handler = ir.each(&own, |ir, own| match own {
            Val::Nil => self.tables.metamethod(ir, right, name),
            _ => Ok(own.clone()),
        })?;
        if let Val::Nil = handler {
            let suspect = if left.type_name() == "string" { left } else { right };
            return ir.not_a_number(suspect, &[left, right], || undefined(name, left, right));
        }
        self.call_for_one(ir, &handler, &[left, right])
    }

    /// Calls a metamethod where both operands have the same one, and gives its truth. Elsewhere, `otherwise` decides.
    fn compare_through(
        &mut self,
        ir: &mut Builder,
        name: &str,
        [left, right]: [&Val; 2],
        otherwise: &dyn Fn(&mut Self, &mut Builder) -> Flow<Id>,
    ) -> Flow<Id> {
        let own = self.tables.metamethod(ir, left, name)?;
        let holds = ir.each(&own, |ir, own| {
            let theirs =
                if let Val::Nil = own { Val::Bool(Id::FALSE) } else { self.tables.metamethod(ir, right, name)? };
            let is_shared = self.tables.outside().raw_equal(ir, own, &theirs)?;
            ir.branch(is_shared, |ir, is_shared| match is_shared {
                true => Ok(Val::Bool(self.call_for_one(ir, own, &[left, right])?.truth(ir.graph()))),
                false => otherwise(self, ir).map(Val::Bool),
            })
        })?;
        Ok(holds.truth(ir.graph()))
    }

    /// `<` or `<=`.
    fn order(&mut self, ir: &mut Builder, op: Binary, left: &Val, right: &Val) -> Flow<Id> {
        let unordered = |_: &mut Self, ir: &mut Builder| {
            ir.fail_on(&[left, right], || format!("{} can't be compared with {}", left.kind(), right.kind()))
        };
        match (left, right) {
            (&Val::Num(a), &Val::Num(b)) => Ok(ir.graph().binary(op, a, b)),
            (Val::Text(a), Val::Text(b)) => Ok(Id::from(if op == Binary::Less { a < b } else { a <= b })),
            _ if left.type_name() != right.type_name() => unordered(self, ir),
            _ if left.type_name() == "string" => {
                let outside = self.tables.outside();
                let [left, right] = [outside.text_cases(ir, left)?, outside.text_cases(ir, right)?];
                let op = if op == Binary::Less { Operator::Less } else { Operator::LessEqual };
                Ok(self.operate(ir, op, &left, &right)?.truth(ir.graph()))
            }
            _ if op == Binary::Less => self.compare_through(ir, "__lt", [left, right], &unordered),
            _ => self.compare_through(ir, "__le", [left, right], &|this, ir| {
                this.compare_through(ir, "__lt", [right, left], &unordered).map(|is_greater| ir.graph().not(is_greater))
            }),
        }
    }

    fn equal(&mut self, ir: &mut Builder, left: &Val, right: &Val) -> Flow<Id> {
        let raw = |this: &mut Self, ir: &mut Builder| this.tables.outside().raw_equal(ir, left, right);
        match left.is_table() && right.is_table() {
            true => self.compare_through(ir, "__eq", [left, right], &raw),
            false => raw(self, ir),
        }
    }
}
