//! An instance's side of the VM: its `e`, and what Lua changes on its behalf.

use std::{ffi::CStr, ops::Deref, sync::Arc};

use mlua::{Function, Table, Value};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

use super::{Arg, Slot, Vm, data};
use crate::{
    Diagnostic,
    clock::Budget,
    compile::Place,
    effect::{Outbox, SignalQuota},
    ir::{Field, Fields},
};

/// The names of the first of the [`Fields`], in order.
const FIELD_NAMES: [&CStr; 11] =
    [c"time", c"x", c"y", c"rotation", c"scale", c"vx", c"vy", c"seed", c"facing", c"quality", c"gpu"];

/// An instance's `e`. It is made when Lua first needs it, so an instance that runs only compiled code has none.
#[derive(Clone, Default)]
pub struct Handle(pub(in crate::script) Option<Box<InstanceTables>>);

/// The Lua tables of one instance.
pub(in crate::script) struct OwnTables {
    /// Identifies the instance within the VM, counting from 1.
    pub serial: u64,
    pub e: Slot,
    /// The table that holds the fields which scripts read through `e`.
    pub fields: Slot,
    pub bounds: Slot,
    params: Slot,
}

/// An instance's tables, with what is known of them.
pub(in crate::script) struct InstanceTables {
    /// A snapshot of the instance shares them.
    own: Arc<OwnTables>,
    /// The `host` that its preview is given.
    pub preview: Option<Slot>,
    /// The values that the tables hold now, so that only changes are written.
    shown_fields: Fields,
    shown_params: Vec<f64>,
}

impl InstanceTables {
    fn new(own: Arc<OwnTables>) -> Self {
        Self { own, preview: None, shown_fields: [f64::NAN; _], shown_params: vec![f64::NAN] }
    }
}

/// A clone has the same tables. It knows nothing of what they hold, since the original may change them.
impl Clone for InstanceTables {
    fn clone(&self) -> Self {
        Self::new(self.own.clone())
    }
}

impl Deref for InstanceTables {
    type Target = OwnTables;

    #[inline]
    fn deref(&self) -> &OwnTables {
        &self.own
    }
}

/// The part of an instance that Lua changes.
#[derive(Clone)]
pub struct ScriptState {
    pub outbox: Outbox,
    pub handle: Handle,
    pub rng: Xoshiro256PlusPlus,
}

impl Default for ScriptState {
    fn default() -> Self {
        Self::new(0)
    }
}

/// An instance during its step.
pub struct InstanceContext<'a> {
    pub script: &'a mut ScriptState,
    pub scope: usize,
    pub fields: Fields,
    pub params: &'a [f64],
    /// `quota` and `budget` are shared by all instances of the effect.
    pub quota: &'a mut SignalQuota,
    pub budget: &'a mut Budget,
}

impl InstanceContext<'_> {
    pub fn has_started(&self) -> bool {
        self.fields[Field::Time as usize] > 0.0
    }
}

impl ScriptState {
    pub fn new(seed: u64) -> Self {
        Self { outbox: Outbox::default(), handle: Handle::default(), rng: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }
}

impl Handle {
    #[inline]
    pub fn serial(&self) -> u64 {
        self.0.as_ref().map_or(0, |tables| tables.serial)
    }

    pub(in crate::script) fn tables(&self) -> &InstanceTables {
        self.0.as_ref().expect("an instance is entered before Lua runs for it")
    }
}

impl Vm {
    fn new_handle(&mut self, state: Option<Table>) -> mlua::Result<Handle> {
        let make: Function = self.internals.host.raw_get("instance")?;
        let (e, fields, bounds, params) =
            self.uninterrupted(|| make.call((state, &self.internals.instance_methods)))?;
        Table::set_readonly(&e, true);
        let slot = |table: Table| Slot::new(&self.lua, table);
        let tables = OwnTables {
            serial: self.handles + 1,
            e: slot(e)?,
            fields: slot(fields)?,
            bounds: slot(bounds)?,
            params: slot(params)?,
        };
        self.handles += 1;
        Ok(Handle(Some(Box::new(InstanceTables::new(Arc::new(tables))))))
    }

    /// For a reload: makes a new handle for each of the `old` VM's `handles`, with the plain data of its `e.state`.
    pub fn adopt<'a>(
        &mut self,
        old: &Vm,
        handles: impl Iterator<Item = &'a Handle>,
        place: Place,
    ) -> Result<Vec<Handle>, Diagnostic> {
        let lua = self.lua.clone();
        // The old VM must hold a list of its tables for a while, however full it is.
        let limit = old.lua.set_memory_limit(0);
        let adopted = data::Transfer::new(&old.lua, &lua).and_then(|mut transfer| {
            let adopt = |handle: &Handle| {
                let Some(tables) = &handle.0 else { return Ok(Handle::default()) };
                self.new_handle(transfer.table(&tables.fields.get::<Table>(&old.lua)?.raw_get("state")?)?)
            };
            handles.map(adopt).collect()
        });
        limit.and_then(|limit| old.lua.set_memory_limit(limit)).and(adopted).map_err(|error| self.failed(&error, place))
    }

    /// Makes the instance current and brings its `e` up to date.
    #[inline]
    pub(in crate::script) fn enter(&mut self, context: &mut InstanceContext) -> mlua::Result<()> {
        let handle = &mut context.script.handle;
        if handle.0.is_none() {
            *handle = self.new_handle(None)?;
        }
        let tables = handle.0.as_mut().expect("it was just made");
        let sides = Field::Left as usize..=Field::Bottom as usize;
        if tables.shown_fields[sides.clone()] != context.fields[sides] {
            let mut sides = Field::OF_BOUNDS.iter().map(|&(name, side)| (name, context.fields[side as usize]));
            let bounds = tables.bounds.get(&self.lua)?;
            data::edit_frozen(&bounds, |bounds| sides.try_for_each(|(name, side)| bounds.raw_set(name, side)))?;
        }
        if tables.shown_params != context.params {
            let params = tables.params.get(&self.lua)?;
            data::edit_frozen(&params, |params| self.show_params(params, context.scope, context.params))?;
            context.params.clone_into(&mut tables.shown_params);
        }
        let changed = (0..FIELD_NAMES.len()).filter(|&field| tables.shown_fields[field] != context.fields[field]);
        let value = |field: usize| match context.fields[field] {
            flag if field == Field::Gpu as usize => Arg::Bool(flag != 0.0),
            number => Arg::Number(number),
        };
        self.stack.set_fields(&tables.fields, changed.map(|field| (FIELD_NAMES[field], value(field))));
        tables.shown_fields = context.fields;
        if std::mem::replace(&mut self.entered, tables.serial) != tables.serial {
            self.stack.set_fields(&self.internals.now, [(c"e", Arg::Slot(&tables.e))].into_iter());
        }
        Ok(())
    }

    fn show_params(&self, table: &Table, scope: usize, numbers: &[f64]) -> mlua::Result<()> {
        let schema = self.state.lock().schema.clone();
        for param in &schema.scopes[scope].params {
            if let Some(written) = param.table(numbers, &|slot| numbers[slot]) {
                table.raw_set(&*param.name, self.param_table(&written)?)?;
                continue;
            }
            let value = data::to_lua(&self.lua, &param.read(numbers))?;
            // A colour is changed in place, in case the script has kept it.
            match (&value, table.raw_get(&*param.name)?) {
                (Value::Table(new), Value::Table(color)) => {
                    data::edit_frozen(&color, |color| {
                        new.for_each(|channel: Value, amount: f64| color.raw_set(channel, amount))
                    })?;
                    continue;
                }
                (Value::Table(color), _) => {
                    data::edit_frozen(color, |color| color.set_metatable(self.internals.host.raw_get("sealed")?))?
                }
                _ => {}
            }
            table.raw_set(&*param.name, value)?;
        }
        Ok(())
    }

    /// What [`Param::table`](crate::Param::table) describes, frozen.
    fn param_table(&self, written: &crate::Value) -> mlua::Result<Value> {
        let crate::Value::Map(fields) = written else { return data::to_frozen_lua(&self.lua, written) };
        let table = self.lua.create_table()?;
        for (name, field) in fields {
            let field = data::to_frozen_lua(&self.lua, field)?;
            match name.parse::<usize>() {
                Ok(number) => table.raw_seti(number, field)?,
                Err(_) => table.raw_set(&**name, field)?,
            }
        }
        table.set_metatable(self.internals.metatables.raw_get(table.raw_get::<Value>("kind")?)?)?;
        table.set_readonly(true);
        Ok(Value::Table(table))
    }
}
