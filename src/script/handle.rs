//! An instance's side of the VM, and the calls made for it.

use mlua::{Function, IntoLuaMulti, MultiValue, Table, Value as LuaValue};
use rand::rngs::SmallRng;

use super::{Budget, Command, Vm, data, read};
use crate::{
    Diagnostic, Value,
    compile::Place,
    effect::{FunctionId, Key, Keys, Outbox},
    ir::{Field, Fields},
};

/// An instance's `e`. It is made when Lua first needs it, so an instance that runs only compiled code has none.
#[derive(Default)]
pub struct Handle(Option<Box<Tables>>);

struct Tables {
    /// From 1, unique within the VM.
    serial: u64,
    e: Table,
    fields: Table,
    bounds: Table,
    params: Table,
    preview: Option<Table>,
    /// What the tables hold now.
    shown: (Fields, Vec<f64>),
}

/// An instance during its step.
pub struct Turn<'a> {
    pub handle: &'a mut Handle,
    pub fields: Fields,
    pub params: &'a [f64],
    pub rng: &'a mut SmallRng,
    pub outbox: &'a mut Outbox,
    pub budget: Budget,
}

impl Handle {
    pub(super) fn serial(&self) -> u64 {
        self.0.as_ref().map_or(0, |tables| tables.serial)
    }

    pub(super) fn state(&self) -> LuaValue {
        self.0.as_ref().and_then(|tables| tables.fields.raw_get("state").ok()).unwrap_or_default()
    }
}

/// Changes a table that scripts may only read.
fn unsealed(table: &Table, change: impl FnOnce(&Table) -> mlua::Result<()>) -> mlua::Result<()> {
    table.set_readonly(false);
    let result = change(table);
    table.set_readonly(true);
    result
}

impl Vm {
    /// Runs some of the runtime's own Lua, which no time limit may interrupt.
    pub(super) fn own<T>(&self, work: impl FnOnce() -> T) -> T {
        let _running_no_script = self.shared.lock();
        work()
    }

    fn new_handle(&mut self, state: Option<Table>) -> mlua::Result<Handle> {
        self.keep_references(5)?;
        let make: Function = self.parts.host.raw_get("instance")?;
        let (e, fields, bounds, params) = self.own(|| make.call((state, &self.parts.instance_methods)))?;
        self.handles += 1;
        let shown = ([f64::NAN; 12], vec![f64::NAN]);
        Ok(Handle(Some(Box::new(Tables { serial: self.handles, e, fields, bounds, params, preview: None, shown }))))
    }

    /// Handles in this VM with the plain data of the `e.state` of `handles`, which belong to `old`.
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
            let adopt = |handle: &Handle| match handle.state() {
                LuaValue::Table(state) => self.new_handle(transfer.table(&state)?),
                _ => Ok(Handle::default()),
            };
            handles.map(adopt).collect()
        });
        limit.and_then(|limit| old.lua.set_memory_limit(limit)).and(adopted).map_err(|error| self.failed(&error, place))
    }

    /// Makes the instance current and brings its `e` up to date.
    fn show(&mut self, turn: &mut Turn) -> mlua::Result<Table> {
        if turn.handle.0.is_none() {
            *turn.handle = self.new_handle(None)?;
        }
        let tables = turn.handle.0.as_mut().expect("it was just made");
        let (fields, shown) = (turn.fields, &mut tables.shown);
        if shown.0[Field::Left as usize..] != fields[Field::Left as usize..] {
            let sides = |bounds: &Table| {
                Field::OF_BOUNDS.iter().try_for_each(|(name, side)| bounds.raw_set(*name, fields[*side as usize]))
            };
            unsealed(&tables.bounds, sides)?;
        }
        if shown.1 != turn.params {
            unsealed(&tables.params, |table| self.show_params(table, turn.params))?;
            turn.params.clone_into(&mut shown.1);
        }
        if shown.0 != fields || self.entered != tables.serial {
            let [time, x, y, rotation, scale, vx, vy, seed, ..] = fields;
            self.own(|| {
                self.parts.enter.call::<()>((&tables.e, &tables.fields, time, x, y, rotation, scale, vx, vy, seed))
            })?;
            (shown.0, self.entered) = (fields, tables.serial);
        }
        Ok(tables.e.clone())
    }

    fn show_params(&self, table: &Table, numbers: &[f64]) -> mlua::Result<()> {
        let schema = self.shared.lock().schema.clone();
        for param in &schema.params {
            let value = data::to_lua(&self.lua, &param.read(numbers))?;
            // A colour is changed in place, in case the script has kept it.
            match (&value, table.raw_get(&*param.name)?) {
                (LuaValue::Table(new), LuaValue::Table(color)) => {
                    unsealed(&color, |color| {
                        new.for_each(|channel: LuaValue, amount: f64| color.raw_set(channel, amount))
                    })?;
                    continue;
                }
                (LuaValue::Table(color), _) => {
                    unsealed(color, |color| color.set_metatable(self.parts.host.raw_get("sealed")?))?
                }
                _ => {}
            }
            table.raw_set(&*param.name, value)?;
        }
        Ok(())
    }

    /// Calls `function` on the instance's behalf, with the arguments that `args` makes from its `e`.
    pub(super) fn call_as<A: IntoLuaMulti>(
        &mut self,
        turn: &mut Turn,
        (function, place): (&Function, Place),
        args: impl FnOnce(&Self, &mut Turn, Table) -> mlua::Result<A>,
    ) -> Result<MultiValue, Diagnostic> {
        let args = self.show(turn).and_then(|e| args(self, turn, e)).map_err(|error| self.failed(&error, place))?;
        *self.watchdog.budget.lock() = turn.budget;
        let trade = |vm: &Self, turn: &mut Turn| {
            let mut shared = vm.shared.lock();
            std::mem::swap(&mut shared.outbox, turn.outbox);
            std::mem::swap(&mut shared.rng, turn.rng);
        };
        trade(self, turn);
        let values = self.protected(function, args, place);
        trade(self, turn);
        values
    }

    fn call_script<A: IntoLuaMulti>(
        &mut self,
        turn: &mut Turn,
        id: FunctionId,
        args: impl FnOnce(&Self, &mut Turn, Table) -> mlua::Result<A>,
    ) -> Result<MultiValue, Diagnostic> {
        let (function, place) = self.functions[id.0].clone();
        self.call_as(turn, (&function, place), args)
    }

    /// Calls `start`, or `tick` with its `dt`.
    pub fn run(&mut self, turn: &mut Turn, id: FunctionId, dt: Option<f64>) -> Result<(), Diagnostic> {
        self.call_script(turn, id, |_, _, e| Ok((e, dt))).map(drop)
    }

    pub fn send(&mut self, turn: &mut Turn, id: FunctionId, args: &Value) -> Result<(), Diagnostic> {
        // A handler can always index its arguments, even if the host gave none.
        let empty = Value::Map(Default::default());
        let args = if *args == Value::Nil { &empty } else { args };
        self.call_script(turn, id, |vm, _, e| Ok((e, data::to_lua(&vm.lua, args)?))).map(drop)
    }

    /// Calls a key's `function(e)` and puts what it returns in `keys`.
    pub fn key(&mut self, turn: &mut Turn, id: FunctionId, key: Key, keys: &mut Keys) -> Result<(), Diagnostic> {
        let values = self.call_script(turn, id, |_, _, e| Ok(e))?;
        read::returned(key, values, keys).map_err(|problem| self.key_error(id, key, &problem))
    }

    pub fn key_error(&self, id: FunctionId, key: Key, problem: &str) -> Diagnostic {
        self.diagnostic(self.place(id), format!("'{}' {problem}", key.spec().name))
    }

    /// Calls a beam's `from` or `to`. `None` hides the strand.
    pub fn end(
        &mut self,
        turn: &mut Turn,
        (id, key): (FunctionId, Key),
        strand: usize,
    ) -> Result<Option<[f64; 2]>, Diagnostic> {
        let mut values = self.call_script(turn, id, |_, _, e| Ok((e, strand)))?.into_iter();
        match [(); 2].map(|()| values.next().unwrap_or_default()) {
            [LuaValue::Nil | LuaValue::Boolean(false), _] => Ok(None),
            [x, y] if let (Some(x), Some(y)) = (data::number(&x), data::number(&y)) => Ok(Some([x, y])),
            _ => Err(self.key_error(id, key, "must be a function that returns two numbers, x and y, or nothing")),
        }
    }

    /// Calls a preview's `drive`, and gives what it asked for.
    pub fn drive(&mut self, turn: &mut Turn, id: FunctionId, time: f64) -> Result<Vec<Command>, Diagnostic> {
        let called = self.call_script(turn, id, |vm, turn, _| {
            let tables = turn.handle.0.as_mut().expect("a call makes the tables first");
            if tables.preview.is_none() {
                tables.preview = vm.own(|| vm.parts.host.raw_get::<Function>("preview")?.call(&tables.bounds))?;
            }
            Ok((tables.preview.clone(), time))
        });
        let commands = std::mem::take(&mut self.shared.lock().commands);
        called.map(|_| commands)
    }
}
