//! The Lua loop that runs one rule over the rows of a buffer.
//!
//! Copying every attribute to `p` would take longer than most rules do. So a loop starts by copying no attributes, and
//! is generated again whenever its rule turns out to use more. A copied attribute is a *plain* field of `p`; any other
//! attribute goes through a metamethod.

use mlua::{Function, Table, Value};

use super::{FIRST_ATTRIBUTE, SLOT_BYTES, Slot, Vm, row};
use crate::{
    compile::{Attribute, AttributeKind, Rule},
    ir::column::{AGE, HIT, LIFETIME},
    script::{callbacks::emit::hold_text, sources},
};

pub struct RowLoop {
    pub each_row: Slot,
    pub has_machine_code: bool,
    /// The `p` that the loop passes to the rule.
    pub particle: Slot,
    rule: Rule,
    /// The attributes that the loop copies before each call of the rule.
    used: Vec<String>,
    /// The other attributes that the rule has used since the loop was generated.
    wanted: Table,
}

/// The Lua for a slot of the current row.
fn cell(slot: usize) -> String {
    format!("rows, row + {}", slot * SLOT_BYTES)
}

/// The Lua that reads a derived field, such as `t`, whose writes must be seen at once. `None` for any other name.
fn derived(name: &str, is_beam: bool) -> Option<String> {
    let read = |slot: usize| format!("read({})", cell(slot));
    let [age, lifetime] = [AGE, LIFETIME].map(|column| read(FIRST_ATTRIBUTE + column));
    Some(match name {
        "age" => age,
        "lifetime" => lifetime,
        "t" => format!("min(max(0, {age} / {lifetime}), 1)"),
        "id" => format!("{} % 2 ^ 24", read(row::ID)),
        "u" if is_beam => read(row::U),
        "strand" if is_beam => read(row::STRAND),
        _ => return None,
    })
}

/// The Lua for a rule's arguments.
fn arguments(rule: Rule) -> String {
    match rule {
        Rule::Update => format!("p, read({}), e", cell(row::DT)),
        Rule::OnCollide => {
            let fields =
                HIT.iter().zip(row::FIRST_HIT..).map(|(name, slot)| format!("{name} = read({}), ", cell(slot)));
            format!("p, {{ {} }}, e", fields.collect::<String>())
        }
        _ => "p, e".into(),
    }
}

impl RowLoop {
    pub fn new(vm: &Vm, emitter: usize, rule: Rule, used: Vec<String>) -> mlua::Result<Self> {
        let names = &vm.schema.emitters[emitter];
        let loads = used.iter().filter_map(|name| Some(format!("derived.{name} = {} ", derived(name, names.is_beam)?)));
        let (mut load, mut save) = (loads.collect::<String>(), String::new());

        let [kinds, offsets, columns, plain, wanted] = [(); 5].map(|()| vm.lua.create_table());
        let [kinds, offsets, columns, plain, wanted] = [kinds?, offsets?, columns?, plain?, wanted?];
        for (Attribute { name, kind, column }, slot) in names.attributes().zip(FIRST_ATTRIBUTE..) {
            kinds.raw_set(name, kind.name())?;
            offsets.raw_set(name, slot * SLOT_BYTES)?;
            columns.raw_set(name, column)?;
            if used.iter().any(|used| used == name) && derived(name, names.is_beam).is_none() {
                let field = format!("p['{name}']");
                let at = cell(slot);
                let [read, written] = match kind {
                    AttributeKind::Number => [format!("read({at})"), field.clone()],
                    AttributeKind::Bool => [format!("read({at}) ~= 0"), format!("flags[{field}]")],
                    AttributeKind::Text => [format!("texts[read({at})]"), format!("numbers[{field}]")],
                };
                load += &format!("{field} = {read} ");
                save += &format!("write({at}, {written}) ");
                plain.raw_set(name, true)?;
            }
        }

        let args = arguments(rule);
        let source =
            format!(include_str!("../lua/rows.lua"), cell = row::CELL_BYTES, args = args, load = load, save = save);
        let chunk =
            sources::own_chunk(&vm.lua, "=[rows]", &sources::compile(&source)?, &vm.internals.hooks.environment)?;
        let make: Function = vm.internals.host.raw_get("particle")?;
        let (particle, derived, texts, numbers): (Table, Table, Table, Table) = make.call((
            emitter,
            kinds,
            offsets,
            columns,
            &vm.internals.particle_methods,
            names.is_beam,
            plain,
            &wanted,
        ))?;
        let now: Table = vm.internals.now.get(&vm.lua)?;
        let each_row: Function = chunk.call((now, &vm.internals.hooks.probe, derived, texts, numbers))?;
        Ok(Self {
            each_row: Slot::new(&vm.lua, each_row)?,
            particle: Slot::new(&vm.lua, particle)?,
            has_machine_code: false,
            rule,
            used,
            wanted,
        })
    }

    /// Generates the loop again if the rule has used more attributes. Returns whether it did so.
    pub fn add_new_attributes(&mut self, vm: &Vm, emitter: usize) -> mlua::Result<bool> {
        let mut used = Vec::new();
        self.wanted.for_each(|name: String, _: bool| {
            used.push(name);
            Ok(())
        })?;
        let has_grown = !used.is_empty();
        if has_grown {
            used.extend_from_slice(&self.used);
            used.sort();
            used.dedup();
            *self = Self::new(vm, emitter, self.rule, used)?;
        }
        Ok(has_grown)
    }

    /// Whether one of the plain fields has been given what its attribute can't hold.
    pub fn holds_a_wrong_value(&self, vm: &Vm, emitter: usize) -> bool {
        let names = &vm.schema.emitters[emitter];
        let Ok(particle) = self.particle.get::<Table>(&vm.lua) else { return false };
        let mut plain = names.attributes().filter(|it| self.uses(it.name) && derived(it.name, names.is_beam).is_none());
        plain.any(|Attribute { name, kind, .. }| match (particle.raw_get(name), kind) {
            (Ok(Value::Number(_) | Value::Integer(_)), AttributeKind::Number) => false,
            (Ok(Value::Boolean(_)), AttributeKind::Bool) => false,
            (Ok(text @ Value::String(_)), AttributeKind::Text) => hold_text(&vm.schema, emitter, name, &text).is_err(),
            (value, _) => value.is_ok(),
        })
    }

    pub fn uses(&self, name: &str) -> bool {
        self.used.iter().any(|used| used == name)
    }
}
