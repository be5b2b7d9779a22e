//! The functions that are not written in Lua: the base library, and the primitives under `fx`.

use super::{
    Compiler, Flow,
    flow::Member,
    val::{Host, Val},
};
use crate::{
    ir::{Id, Particle},
    parse_color,
};

/// Stands for the iterator that `ipairs` returns.
pub const NEXT_ITEM: &str = "the iterator of ipairs";

impl Compiler<'_, '_> {
    pub(super) fn native(&mut self, name: &str, args: &[Val]) -> Flow<Vec<Val>> {
        let arg = |i: usize| args.get(i).unwrap_or(&Val::Nil);
        match name {
            "math.randomseed" => Ok(Vec::new()),
            "hash" | "noise" => self.math(name, args),
            _ if name.starts_with("math.") => self.math(name, args),
            "error" => self.trap(),
            "assert" => {
                let truth = arg(0).truth(&mut self.program.graph);
                self.branch(truth, &mut |this, holds| if holds { Ok(args.to_vec()) } else { this.trap() })
            }
            "type" | "typeof" => self.each(arg(0), &mut |_, value| Ok(vec![Val::Text(value.type_name().into())])),
            "tonumber" if matches!(args, [Val::Num(_)]) => Ok(args.to_vec()),
            "rawget" => Ok(vec![self.raw_index(arg(0), arg(1))?]),
            "getmetatable" if matches!(self.metamethod(arg(0), "__metatable")?, Val::Nil) => {
                Ok(vec![self.metatable(arg(0))?])
            }
            "setmetatable"
                if let Val::Local(object) = *arg(0)
                    && arg(1).is_table() =>
            {
                self.state.set(object, Member::Metatable, arg(1).clone());
                Ok(vec![arg(0).clone()])
            }
            "ipairs" => self.each(arg(0), &mut |this, table| match table.is_table() {
                true => Ok(vec![Val::Native(NEXT_ITEM.into()), table.clone()]),
                false => this.trap(),
            }),
            "select" if matches!(arg(0), Val::Text(text) if &**text == "#") => {
                Ok(vec![self.number(args.len() as f64 - 1.0)])
            }
            "select" => {
                let from = self.as_number(arg(0))?;
                let from = self.specialise(from, "the first argument of select")?.trunc();
                let from = if from < 0.0 { args.len() as f64 + from } else { from };
                if from >= 1.0 { Ok(args[args.len().min(from as usize)..].to_vec()) } else { self.trap() }
            }
            "unpack" | "table.unpack" if args.len() == 1 => self.each(arg(0), &mut Self::unpack),
            "table.insert" if let [table, item] = args => {
                let (length, one) = (self.length(table)?, Val::Num(Id::ONE));
                let key =
                    self.operate(super::syntax::Operator::Arithmetic(crate::ir::Binary::Add, "__add"), &length, &one)?;
                self.set_index(table, &key, item).map(|()| Vec::new())
            }
            "parse_color" => self.each(arg(0), &mut |this, text| match text {
                Val::Text(text) if let Some(color) = parse_color(text) => Ok(color.map(|c| this.number(c)).into()),
                _ => this.trap(),
            }),
            "draw" if self.rule.is_some() => {
                let graph = &mut self.program.graph;
                let drawn = Particle::draw(graph, self.state.draws);
                self.state.draws = graph.add(self.state.draws, Id::ONE);
                Ok(vec![Val::Num(drawn), self.number(f32::EPSILON.into())])
            }
            "kill" | "teleport" if !matches!(arg(0), Val::Host(Host::Particle)) => self.trap(),
            "kill" => {
                self.state.particle.killed = Id::TRUE;
                Ok(Vec::new())
            }
            "teleport" => {
                self.set_attribute("x", arg(1))?;
                self.set_attribute("y", arg(2))?;
                self.state.particle.teleported = Id::TRUE;
                Ok(Vec::new())
            }
            "emit" | "signal" | "stop" if self.rule.is_some() => self.action(name, args).map(|()| Vec::new()),
            _ => self.refuse(format!("it calls {name}")),
        }
    }

    fn unpack(&mut self, table: &Val) -> Flow<Vec<Val>> {
        let length = self.length(table)?;
        let length = self.as_number(&length)?;
        if matches!(table, Val::Pick(..)) && !self.program.graph.is_uniform(length) {
            let tables = self.unpicked(table)?;
            return self.each(&tables, &mut Self::unpack);
        }
        let item = |this: &mut Self, at: usize| {
            let key = this.number(at as f64);
            this.raw_index(table, &key)
        };
        (1..=self.specialise(length, "the length of this table")? as usize).map(|at| item(self, at)).collect()
    }
}
