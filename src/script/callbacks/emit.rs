//! The native behind `e:emit` and `p:emit`: a fast path, and a slow path that explains why the fast path refused a call.
//!
//! Its arguments are an emitter's name, a count and a table of values. `p:emit` adds the particle's `x`, `y`, `u` and
//! `strand`, and the offset of its row in the buffer.

use mlua::{Lua, Table, Value};

use super::CallbackState;
use crate::{
    compile::{self, AttributeKind, Schema},
    effect::{EmitValue, Key, Keys, Origin},
    ir::{Column, column::COLOR},
    parse_color,
    script::{
        data::{self, SEALED, describe, values},
        row::CELL_BYTES,
        stack::{Arg, Args, RawValue, Slot, TableValue},
    },
};

/// The names that `emit` can be given. Lua has one copy of each string, so they are found by their addresses.
pub struct EmitNames {
    emitters: Vec<Target>,
    /// The string `kind`. In an `fx.range`, that field holds the string whose address is `range`.
    kind: Slot,
    /// The string `__metatable`. For `p` and `e`, that field holds the string whose address is `sealed`.
    metatable: Slot,
    range: usize,
    sealed: usize,
    /// The keys of a colour param.
    channels: [Slot; 4],
    /// Keeps the strings alive, so that their addresses stay valid.
    _kept: Slot,
}

struct Target {
    /// The address of the emitter's name, or `None` for a beam.
    name: Option<usize>,
    attributes: Vec<Attribute>,
}

struct Attribute {
    name: usize,
    column: Column,
    kind: AttributeKind,
}

impl EmitNames {
    pub fn new(lua: &Lua, schema: &Schema) -> mlua::Result<Self> {
        let kept = lua.create_table()?;
        let address = |name: &str| {
            let text = lua.create_string(name)?;
            kept.raw_set(&text, true)?;
            mlua::Result::Ok(text.to_pointer().addr())
        };
        let mut emitters = Vec::new();
        for names in &schema.emitters {
            let attribute =
                |compile::Attribute { name, column, kind }| Ok(Attribute { name: address(name)?, column, kind });
            let attributes = names.birth_values().map(attribute).collect::<mlua::Result<_>>()?;
            emitters.push(Target { name: Some(address(&names.name)?).filter(|_| !names.is_beam), attributes });
        }
        Ok(Self {
            emitters,
            kind: Slot::new(lua, "kind")?,
            metatable: Slot::new(lua, "__metatable")?,
            range: address("range")?,
            sealed: address(SEALED)?,
            channels: [Slot::new(lua, "r")?, Slot::new(lua, "g")?, Slot::new(lua, "b")?, Slot::new(lua, "a")?],
            _kept: Slot::new(lua, &kept)?,
        })
    }

    /// Adds a call's births to the outbox. Returns `None`, and adds nothing, if an argument is wrong.
    pub fn emit(args: Args, state: &mut CallbackState) -> Option<()> {
        let names = state.emit_names.as_ref()?;
        let RawValue::Text(name) = args.get(1) else { return None };
        let mut own = state.schema.scopes.get(state.scope)?.emitters.clone();
        let emitter = own.find(|&emitter| names.emitters[emitter].name == Some(name))?;
        let count = args.get(2).number()?;
        state.outbox.particle = args.get(8).number()? as u32 / CELL_BYTES as u32;
        let origin = match args.get(4) {
            RawValue::Nil => Origin::Instance,
            x => {
                let [x, y, u, strand] =
                    [x, args.get(5), args.get(6), args.get(7)].map(|arg| arg.number().map(|n| n as f32));
                Origin::Particle { position: [x?, y?], u: u?, strand: strand? }
            }
        };
        let values = &mut state.outbox.values;
        let first_value = values.len();
        let read = match args.get(3) {
            RawValue::Nil => Some(()),
            _ if args.is_marked(3, &names.metatable, names.sealed) => None,
            _ => args.each(3, |key, entry| {
                let RawValue::Text(name) = key else { return None };
                let attribute = names.emitters[emitter].attributes.iter().find(|attribute| attribute.name == name)?;
                match attribute.column {
                    COLOR => names.colors(entry).map(|colors| values.extend(colors)),
                    _ => names.value(&state.schema, emitter, attribute, entry).map(|value| values.push(value)),
                }
            }),
        };
        match read {
            Some(()) => state.outbox.emit(emitter, count, origin, first_value, &state.limits),
            None => values.truncate(first_value),
        }
        read
    }

    #[inline(always)]
    fn value(&self, schema: &Schema, emitter: usize, attribute: &Attribute, entry: TableValue) -> Option<EmitValue> {
        let ends = match (entry.value, attribute.kind) {
            (RawValue::Number(number), AttributeKind::Number) => [number; 2],
            (RawValue::Bool(holds), AttributeKind::Bool) => [holds.into(); 2],
            (_, AttributeKind::Text) => [entry.with_text(|text| schema.strings.hold(emitter, text))?.ok()?.into(); 2],
            (_, AttributeKind::Number) if self.is_range(entry) => {
                [entry.field(Arg::Number(1.0)).number()?, entry.field(Arg::Number(2.0)).number()?]
            }
            _ => return None,
        };
        Some(EmitValue { column: attribute.column, ends: ends.map(|end| end as f32) })
    }

    #[inline(always)]
    fn is_range(&self, entry: TableValue) -> bool {
        entry.field(Arg::Slot(&self.kind)).is(RawValue::Text(self.range))
    }

    /// A colour or a range of two colours, as a value for each channel.
    fn colors(&self, entry: TableValue) -> Option<[EmitValue; 4]> {
        let end = |number: u8| entry.with_item(number, |end| self.color(end));
        let ends = if self.is_range(entry) { [end(1)?, end(2)?] } else { [self.color(entry)?; 2] };
        let value = |channel: usize| EmitValue { column: COLOR + channel, ends: ends.map(|end| end[channel] as f32) };
        Some([0, 1, 2, 3].map(value))
    }

    fn color(&self, entry: TableValue) -> Option<[f64; 4]> {
        if let RawValue::Text(_) = entry.value {
            return entry.with_text(parse_color)?;
        }
        let mut parts = [1.0, 2.0, 3.0, 4.0].map(|number| entry.field(Arg::Number(number)));
        if let RawValue::Nil = parts[0] {
            parts = self.channels.each_ref().map(|channel| entry.field(Arg::Slot(channel)));
        }
        let alpha = if let RawValue::Nil = parts[3] { 1.0 } else { parts[3].number()? };
        let color = [parts[0].number()?, parts[1].number()?, parts[2].number()?, alpha];
        color.iter().all(|part| (0.0..=1.0).contains(part)).then_some(color)
    }
}

/// Says what is wrong with a call that [`EmitNames::emit`] refused.
pub fn explain(schema: &Schema, scope: usize, name: &Value, given: &Value) -> Result<(), String> {
    let emitter = schema.emitter(scope, &data::name(name, "emit")?)?;
    let table = match given {
        Value::Table(table) if data::is_p_or_e(table) => {
            return Err("the values of emit are a table of their own, as in { vx = p.vx }".into());
        }
        Value::Table(table) => Some(table),
        Value::Nil => None,
        other => return Err(format!("the values of emit are a table, not {}", describe(other))),
    };
    for (key, value) in table.into_iter().flat_map(Table::pairs::<Value, Value>).flatten() {
        let name = data::name(&key, "each of emit's values")?;
        let compile::Attribute { kind, column, .. } = schema.emitters[emitter].birth_value(&name)?;
        if column == COLOR {
            values::returned(Key::Color, &value, &mut Keys::default()).map_err(|_| not_a_color(&value))?;
            continue;
        }
        let has_ends =
            |range: &Table| [1, 2].iter().all(|&end| range.raw_get(end).is_ok_and(|end| data::number(&end).is_some()));
        let is_range = data::kind(&value).as_deref() == Some("range") && value.as_table().is_some_and(has_ends);
        let wanted = match kind {
            AttributeKind::Bool if !value.is_boolean() => "a boolean",
            AttributeKind::Number if !is_range && data::number(&value).is_none() => "a number or fx.range",
            AttributeKind::Text if let Err(problem) = hold_text(schema, emitter, &name, &value) => return Err(problem),
            _ => continue,
        };
        return Err(format!("'{name}' must be {wanted}, not {}", describe(&value)));
    }
    Err("emit needs the particle's x and y to be numbers".into())
}

fn not_a_color(value: &Value) -> String {
    let wanted = "\"#rrggbb\", { r, g, b } from 0 to 1, or an fx.range of two of those";
    format!("'color' must be {wanted}, not {}", describe(value))
}

/// The number that an emitter's attribute `name` holds for a string.
pub fn hold_text(schema: &Schema, emitter: usize, name: &str, value: &Value) -> Result<u32, String> {
    let held = match value.as_string().map(|text| text.to_str()) {
        Some(Ok(text)) => schema.strings.hold(emitter, &text),
        Some(Err(_)) => Err("can't hold a string that is not UTF-8".into()),
        None => Err(format!("must be a string, not {}", describe(value))),
    };
    held.map_err(|problem| format!("'{name}' {problem}"))
}
