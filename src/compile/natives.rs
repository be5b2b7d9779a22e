//! The functions that are not written in Lua: Luau's library, and the primitives under `fx`.

use super::{
    Compiler, Flow, builtins,
    flow::Member,
    queries::Arity,
    text::DEFERRED,
    val::{Host, Val},
};
use crate::{
    ir::{Binary, Id, Particle, Query},
    parse_color,
};

/// Stands for the iterator that `ipairs` returns.
pub const NEXT_ITEM: &str = "the iterator of ipairs";

impl Compiler<'_, '_> {
    pub(super) fn native(&mut self, name: &str, args: &[Val]) -> Flow<Vec<Val>> {
        if self.pixel.is_some()
            && let Some(values) = self.pixel_native(name, args)?
        {
            return Ok(values);
        }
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
            "rawset" => self.raw_set(arg(0), arg(1), arg(2)).map(|()| vec![arg(0).clone()]),
            "rawequal" if args.len() > 1 => Ok(vec![Val::Bool(self.raw_equal(arg(0), arg(1))?)]),
            "rawlen" => Ok(vec![Val::Num(self.raw_length(arg(0))?)]),
            "ipairs" | "pairs" => {
                let table =
                    self.each_one(arg(0), &mut |this, it| if it.is_table() { Ok(it.clone()) } else { this.trap() })?;
                Ok(match name {
                    "ipairs" => vec![Val::Native(NEXT_ITEM.into()), table, Val::Num(Id::ZERO)],
                    _ => vec![Val::Native("next".into()), table, Val::Nil],
                })
            }
            "select" if matches!(arg(0), Val::Text(text) if &**text == "#") => {
                Ok(vec![self.number(args.len() as f64 - 1.0)])
            }
            "select" => {
                let from = self.as_number(arg(0))?;
                let from = self.specialise(from, "the first argument of select")?.trunc();
                let from = if from < 0.0 { args.len() as f64 + from } else { from };
                if from >= 1.0 { Ok(args[args.len().min(from as usize)..].to_vec()) } else { self.trap() }
            }
            "unpack" | "table.unpack" => self.unpack(arg(0), args.get(1), args.get(2)),
            "table.insert" => match args {
                [table, item] => self.insert(table, None, item),
                [table, position, item] if !matches!(position, Val::Nil) => self.insert(table, Some(position), item),
                _ => self.trap(),
            },
            "table.remove" => self.remove(arg(0), args.get(1)),
            "table.clear" => self.clear(arg(0)),
            "tostring" if !args.is_empty() => Ok(vec![self.as_text(arg(0), false)?]),
            _ if DEFERRED.contains(&name) => Ok(vec![self.deferred(name, &[], args)?]),
            "print" if self.rule.is_some() => self.print(args).map(|()| Vec::new()),
            "bit32.band" => self.bitwise(Binary::BitAnd, u32::MAX, args),
            "bit32.bor" => self.bitwise(Binary::BitOr, 0, args),
            "bit32.bxor" => self.bitwise(Binary::BitXor, 0, args),
            "shift_left" | "shift_right" => {
                let [bits, by] = [self.as_number(arg(0))?, self.as_number(arg(1))?];
                let op = if name == "shift_left" { Binary::ShiftLeft } else { Binary::ShiftRight };
                Ok(vec![Val::Num(self.program.graph.binary(op, bits, by))])
            }
            "vector.create" => {
                let zero = Val::Num(Id::ZERO);
                let parts =
                    [self.as_number(arg(0))?, self.as_number(arg(1))?, self.as_number(args.get(2).unwrap_or(&zero))?];
                Ok(vec![Val::Vector(self.vector(parts))])
            }
            "as_vector" => self.each(arg(0), &mut |this, value| match value {
                Val::Vector(_) => Ok(vec![value.clone()]),
                _ => this.fail_on(&[value], || format!("a vector is needed here, not {}", value.kind())),
            }),
            "parse_color" => self.spelled(arg(0)).and_then(|text| {
                self.each(&text, &mut |this, text| match text {
                    Val::Text(text) if let Some(color) = parse_color(text) => Ok(color.map(|c| this.number(c)).into()),
                    _ => this.trap(),
                })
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
            "emit" | "play" | "signal" | "stop" if self.rule.is_some() => self.action(name, args).map(|()| Vec::new()),
            "raycast" if self.rule.is_some() => self.ask_colliders(Query::Raycast, Arity::RAYCAST, args),
            "nearest" if self.rule.is_some() => self.ask_colliders(Query::Nearest, Arity::NEAREST, args),
            "field" if self.rule.is_some() => self.sample_field(args),
            "neighbors" => self.neighbors(arg(0)),
            _ if let Some(definition) = builtins::definition(name) => self.call(&definition, args.to_vec()),
            _ => self.refuse(format!("it calls {name}")),
        }
    }

    fn bitwise(&mut self, op: Binary, identity: u32, args: &[Val]) -> Flow<Vec<Val>> {
        let numbers = args.iter().map(|arg| self.as_number(arg)).collect::<Flow<Vec<_>>>()?;
        let graph = &mut self.program.graph;
        // One operand alone must still be cut to 32 bits.
        let identity = (numbers.len() < 2).then(|| graph.constant(identity.into()));
        let bits = numbers.into_iter().chain(identity).reduce(|bits, next| graph.binary(op, bits, next));
        Ok(bits.map(Val::Num).into_iter().collect())
    }
}
