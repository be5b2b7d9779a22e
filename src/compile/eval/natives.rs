//! The functions that are not written in Lua: Luau's library, and the primitives under `fx`.

use super::{Evaluator, NEXT_ITEM, builtins, math, metamethods::vector};
use crate::compile::builder::{Builder, Flow};
use crate::compile::values::{self, Host, Member, Val};
use crate::compile::{api, requests::DEFERRED};
use crate::ir::{Binary, Id, Particle};

impl Evaluator<'_, '_> {
    pub(super) fn native(&mut self, ir: &mut Builder, name: &str, args: &[Val]) -> Flow<Vec<Val>> {
        if let Some(pixel) = &mut self.pixel
            && let Some(values) = pixel.call(ir, self.tables.outside(), name, args)?
        {
            return Ok(values);
        }
        let (arg, nothing) = (|at: usize| values::arg(args, at), |()| Vec::new());
        let (tables, is_rule) = (&mut *self.tables, ir.rule().is_some());
        match name {
            "math.randomseed" => Ok(Vec::new()),
            "hash" | "noise" => math::call(ir, name, args),
            _ if name.starts_with("math.") => math::call(ir, name, args),
            "error" => ir.trap(),
            "assert" => {
                let truth = arg(0).truth(ir.graph());
                ir.assert(truth).map(|()| args.to_vec())
            }
            "type" | "typeof" => ir.each(arg(0), |_, value| Ok(vec![Val::text(value.type_name())])),
            "tonumber" if matches!(args, [Val::Num(_)]) => Ok(args.to_vec()),
            "rawget" => Ok(vec![tables.get(ir, arg(0), arg(1))?]),
            "getmetatable" if matches!(tables.metamethod(ir, arg(0), "__metatable")?, Val::Nil) => {
                Ok(vec![tables.metatable(ir, arg(0))?])
            }
            "setmetatable" if let (&Val::Local(object), true) = (arg(0), arg(1).is_table()) => {
                ir.set(object, Member::Metatable, arg(1).clone());
                Ok(vec![arg(0).clone()])
            }
            "rawset" => self.raw_set(ir, arg(0), arg(1), arg(2)).map(|()| vec![arg(0).clone()]),
            "rawequal" if args.len() > 1 => Ok(vec![Val::Bool(tables.outside().raw_equal(ir, arg(0), arg(1))?)]),
            "rawlen" => Ok(vec![Val::Num(tables.length(ir, arg(0))?)]),
            "ipairs" | "pairs" => {
                let table = ir.each(arg(0), |ir, it| if it.is_table() { Ok(it.clone()) } else { ir.trap() })?;
                let (next, start) = if name == "ipairs" { (NEXT_ITEM, Val::Num(Id::ZERO)) } else { ("next", Val::Nil) };
                Ok(vec![Val::Native(next.into()), table, start])
            }
            "select" if matches!(arg(0), Val::Text(it) if &**it == "#") => Ok(vec![ir.number(args.len() as f64 - 1.0)]),
            "select" => {
                let from = ir.as_number(arg(0))?;
                let from = ir.specialise(from, "the first argument of select")?.trunc();
                let from = if from < 0.0 { args.len() as f64 + from } else { from };
                if from >= 1.0 { Ok(args[args.len().min(from as usize)..].to_vec()) } else { ir.trap() }
            }
            "unpack" | "table.unpack" => tables.unpack(ir, arg(0), arg(1), arg(2)),
            "table.insert" => match args {
                [table, item] => tables.insert(ir, table, &Val::Nil, item),
                [table, at, item] if !matches!(at, Val::Nil) => tables.insert(ir, table, at, item),
                _ => ir.trap(),
            },
            "table.remove" => tables.remove(ir, arg(0), arg(1)),
            "table.clear" => tables.clear(ir, arg(0)).map(nothing),
            "tostring" if !args.is_empty() => Ok(vec![self.tostring(ir, arg(0), false)?]),
            _ if DEFERRED.contains(&name) => Ok(vec![self.requests.defer(ir, tables, name, args, 0)?]),
            "print" if is_rule => {
                let texts = args.iter().map(|arg| self.tostring(ir, arg, true)).collect::<Flow<_>>()?;
                self.requests.print(ir, self.tables, texts).map(nothing)
            }
            "bit32.band" => math::bitwise(ir, Binary::BitAnd, u32::MAX, args),
            "bit32.bor" => math::bitwise(ir, Binary::BitOr, 0, args),
            "bit32.bxor" => math::bitwise(ir, Binary::BitXor, 0, args),
            "shift_left" | "shift_right" => {
                let op = if name == "shift_left" { Binary::ShiftLeft } else { Binary::ShiftRight };
                ir.as_numbers(args, 2).map(|numbers| vec![Val::Num(ir.graph().binary(op, numbers[0], numbers[1]))])
            }
            "vector.create" => {
                let z = args.get(2).unwrap_or(&Val::Num(Id::ZERO));
                let parts = [ir.as_number(arg(0))?, ir.as_number(arg(1))?, ir.as_number(z)?];
                Ok(vec![Val::Vector(vector(ir.graph(), parts))])
            }
            "as_vector" => ir.each(arg(0), |ir, value| match value {
                Val::Vector(_) => Ok(vec![value.clone()]),
                _ => ir.fail_on(&[value], || format!("a vector is needed here, not {}", value.kind())),
            }),
            "parse_color" => api::parse_color(ir, tables, arg(0)),
            "draw" if is_rule => {
                let (draws, graph) = (ir.state().draws, ir.graph());
                let drawn = Particle::draw(graph, draws);
                ir.state().draws = graph.add(draws, Id::ONE);
                Ok(vec![Val::Num(drawn), ir.number(f32::EPSILON.into())])
            }
            "kill" | "teleport" if !matches!(arg(0), Val::Host(Host::Particle)) => ir.trap(),
            "kill" => {
                ir.state().particle.killed = Id::TRUE;
                Ok(Vec::new())
            }
            "teleport" => {
                self.api.set_attribute(ir, tables, "x", arg(1))?;
                self.api.set_attribute(ir, tables, "y", arg(2))?;
                ir.state().particle.teleported = Id::TRUE;
                Ok(Vec::new())
            }
            "emit" | "play" | "signal" | "stop" if is_rule => self.requests.call(ir, tables, name, args).map(nothing),
            "raycast" | "nearest" if is_rule => api::ask_colliders(ir, tables.outside(), name, args),
            "field" if is_rule => api::sample_field(ir, args),
            "neighbors" => self.api.neighbors(ir, arg(0)),
            _ if let Some(definition) = builtins::definition(name) => self.call(ir, &definition, args.to_vec()),
            _ => ir.refuse(format!("it calls {name}")),
        }
    }
}
