//! The `lua` tier. Particles are copied to rows of a buffer, and the loop over them is in Lua.

use std::io::Read;

use mlua::{Buffer, Function, Table, Value};

use super::{
    handle::InstanceContext,
    row::{self, FIRST_ATTRIBUTE, HEAD, KILLED, TELEPORTED},
    sources,
    stack::{Arg, Slot},
    vm::Vm,
};
use crate::{
    Diagnostic,
    compile::{Names, Rule},
    diagnostic::Cause,
    effect::FunctionId,
    ir::{Clock, Column, column::*},
    store::Columns,
};

/// A rule to run on some particles of one instance.
pub struct Batch<'a> {
    pub names: &'a Names,
    pub rule: Rule,
    pub function: FunctionId,
    pub columns: &'a mut Columns,
    /// No more than [`Batch::MOST`].
    pub places: &'a [usize],
    pub newborn: bool,
    pub clock: Clock,
    /// Decides the rule's draws.
    pub key: u64,
}

impl Batch<'_> {
    pub const MOST: usize = 256;
}

/// A loop over rows, and the table that it hands to the rule.
struct Loop {
    each_row: Slot,
    particle: Slot,
    /// The attributes that it copies to plain fields, and those that the rule has used besides.
    plain: Table,
    wanted: Table,
}

/// One rule's loop, and the memory that it uses.
pub struct Runner {
    current: Loop,
    buffer: Buffer,
    buffer_slot: Slot,
    columns: Vec<Column>,
    /// The last batch, before the rule and after it.
    before: Vec<f32>,
    after: Vec<f32>,
}

impl Loop {
    fn new(vm: &Vm, names: &Names, plain: Table) -> mlua::Result<Self> {
        let [mut load, mut save] = [String::new(), String::new()];
        let [kinds, offsets, wanted] = [vm.lua.create_table()?, vm.lua.create_table()?, vm.lua.create_table()?];
        for ((name, _, is_bool), slot) in names.attributes().zip(FIRST_ATTRIBUTE..) {
            kinds.raw_set(name, if is_bool { "boolean" } else { "number" })?;
            offsets.raw_set(name, 4 * slot)?;
            if plain.contains_key(name)? {
                let field = format!("p['{name}']");
                let at = format!("rows, row + {}", 4 * slot);
                load += &format!("{field} = read({at}){} ", if is_bool { " ~= 0" } else { "" });
                save += &format!("write({at}, {}) ", if is_bool { format!("flags[{field}]") } else { field });
            }
        }
        let stride = 4 * (FIRST_ATTRIBUTE + names.attributes().count());
        let source =
            format!(include_str!("lua/rows.lua"), stride = stride, delay = 4 * (KILLED - 1), load = load, save = save);
        let chunk = sources::own_chunk(&vm.lua, row::CHUNK_NAME, &sources::compile(&source)?, &vm.parts.environment)?;
        let each_row: Function = chunk.call(vm.parts.now.get::<Table>(&vm.lua)?)?;
        let make: Function = vm.parts.host.raw_get("particle")?;
        let particle: Table =
            make.call((kinds, offsets, &vm.parts.particle_methods, names.is_beam, &plain, &wanted))?;
        Ok(Self { each_row: Slot::new(&vm.lua, each_row)?, particle: Slot::new(&vm.lua, particle)?, plain, wanted })
    }

    /// Copying every attribute would take longer than most rules do, so a loop starts with none and is made again
    /// whenever its rule turns out to use more.
    fn learn(&mut self, vm: &Vm, names: &Names) -> mlua::Result<()> {
        if !self.wanted.is_empty() {
            let used =
                self.plain.pairs::<Value, bool>().chain(self.wanted.pairs()).collect::<mlua::Result<Vec<_>>>()?;
            *self = Self::new(vm, names, vm.lua.create_table_from(used)?)?;
        }
        Ok(())
    }
}

impl Runner {
    fn new(vm: &Vm, names: &Names) -> mlua::Result<Self> {
        let columns: Vec<Column> = names.attributes().map(|attribute| attribute.1).collect();
        let buffer = vm.lua.create_buffer_with_capacity(4 * Batch::MOST * (FIRST_ATTRIBUTE + columns.len()))?;
        Ok(Self {
            current: Loop::new(vm, names, vm.lua.create_table()?)?,
            buffer_slot: Slot::new(&vm.lua, &buffer)?,
            buffer,
            columns,
            before: Vec::new(),
            after: Vec::new(),
        })
    }

    fn width(&self) -> usize {
        FIRST_ATTRIBUTE + self.columns.len()
    }

    /// For each particle of the last batch, whether the rule killed it.
    pub fn killed(&self) -> impl Iterator<Item = bool> {
        self.after.chunks(self.width()).map(|row| row[KILLED] != 0.0)
    }

    fn fill(&mut self, batch: &Batch) {
        let width = self.width();
        let columns = &*batch.columns;
        self.before.resize(width * batch.places.len(), 0.0);
        for (slot, &column) in HEAD.iter().enumerate().chain((FIRST_ATTRIBUTE..).zip(&self.columns)) {
            let cells = self.before[slot..].iter_mut().step_by(width).zip(batch.places);
            match columns.constant(column) {
                _ if column == AGE => {
                    cells.for_each(|(cell, &at)| *cell = batch.clock.age(columns.word(BORN, at), columns.get(AGE, at)))
                }
                Some(word) => cells.for_each(|(cell, _)| *cell = f32::from_bits(word)),
                None => cells.for_each(|(cell, &at)| *cell = f32::from_bits(columns.word(column, at))),
            }
        }
        self.buffer.write_bytes(0, bytemuck::cast_slice(&self.before));
    }

    /// Writes back what the rule changed, with what follows from it.
    fn drain(&mut self, batch: &mut Batch) {
        let width = self.width();
        self.after.resize(self.before.len(), 0.0);
        let read = self.buffer.clone().cursor().read_exact(bytemuck::cast_slice_mut(&mut self.after));
        read.expect("the buffer holds a whole batch");
        if batch.rule == Rule::OnDeath {
            return;
        }
        for ((before, after), &place) in self.before.chunks(width).zip(self.after.chunks(width)).zip(batch.places) {
            let [old, new] = [before, after].map(|row| &row[FIRST_ATTRIBUTE..]);
            if batch.rule == Rule::Update {
                record_changes(batch, place, [old, new], after[TELEPORTED] != 0.0);
            }
            for ((&column, old), &new) in self.columns.iter().zip(old).zip(new) {
                if old.to_bits() != new.to_bits() {
                    batch.columns.set(column, place, new);
                }
            }
            if old[AGE].to_bits() != new[AGE].to_bits() {
                let dt = batch.clock.step as f32 - batch.columns.get(DELAY, place);
                batch.columns.set_word(BORN, place, batch.clock.now);
                batch.columns.set(START_AGE, place, new[AGE] - dt);
            }
        }
    }
}

/// Adds what `update` did to the changes that motion recorded, as the compiled pass does.
fn record_changes(batch: &mut Batch, place: usize, [old, new]: [&[f32]; 2], teleported: bool) {
    let columns = &mut *batch.columns;
    let mut add = |column: Column, change: f32| {
        if change != 0.0 {
            columns.set(column, place, columns.get(column, place) + change);
        }
    };
    add(MOVED_X, new[X] - old[X]);
    add(MOVED_Y, new[Y] - old[Y]);
    add(JUMPS, teleported.into());
    if !batch.newborn {
        add(TURNED, new[ROTATION] - old[ROTATION]);
        add(GREW_X, new[SIZE] * new[SCALE_X] - old[SIZE] * old[SCALE_X]);
        add(GREW_Y, new[SIZE] * new[SCALE_Y] - old[SIZE] * old[SCALE_Y]);
    }
    if teleported {
        columns.set(MOVED_X, place, 0.0);
        columns.set(MOVED_Y, place, 0.0);
    }
}

impl Vm {
    /// Runs a rule on a batch. `runner` is that rule's, and is made the first time.
    pub fn rule<'a>(
        &mut self,
        runner: &'a mut Option<Runner>,
        context: &mut InstanceContext,
        mut batch: Batch,
    ) -> Result<&'a Runner, Diagnostic> {
        let place = self.place(batch.function);
        let made = runner.take().map_or_else(|| self.own(|| Runner::new(self, batch.names)), Ok);
        let runner = runner.insert(made.map_err(|error| self.failed(&error, place))?);
        self.state.lock().rule_key = batch.key;
        runner.fill(&batch);
        match self.run_rows(context, runner, &runner.current, &batch, 0..batch.places.len()) {
            Err(error) if error.cause() == Cause::UnsavedAttribute => {
                return Err(self.find_wrong_write(context, runner, &batch));
            }
            other => other?,
        }
        runner.drain(&mut batch);
        self.own(|| runner.current.learn(self, batch.names)).map_err(|error| self.failed(&error, place))?;
        Ok(runner)
    }

    fn run_rows(
        &mut self,
        context: &mut InstanceContext,
        runner: &Runner,
        with: &Loop,
        batch: &Batch,
        rows: std::ops::Range<usize>,
    ) -> Result<(), Diagnostic> {
        let [first, last] = [rows.start, rows.end - 1].map(|row| Arg::Number((4 * runner.width() * row) as f64));
        let step = if batch.rule == Rule::Update { Arg::Number(batch.clock.step) } else { Arg::Nil };
        let called = self.call_for(context, self.place(batch.function), |vm, e| {
            let [rule, particle, e, buffer] =
                [&vm.functions[batch.function.0].slot, &with.particle, e, &runner.buffer_slot].map(Arg::Slot);
            let args = [rule, particle, e, buffer, first, last, step, Arg::Bool(batch.rule == Rule::Spawn)];
            vm.stack.call(&with.each_row, &vm.parts.on_error, &args)
        });
        called.map(drop)
    }

    /// A plain field was given a value of the wrong kind. With none plain, the same row fails at the line at fault.
    fn find_wrong_write(&mut self, context: &mut InstanceContext, runner: &Runner, batch: &Batch) -> Diagnostic {
        let place = self.place(batch.function);
        let checked = self.own(|| {
            let offset: usize = self.parts.now.get::<Table>(&self.lua)?.raw_get("row")?;
            Ok((offset / (4 * runner.width()), Loop::new(self, batch.names, self.lua.create_table()?)?))
        });
        runner.buffer.write_bytes(0, bytemuck::cast_slice(&runner.before));
        let again = checked
            .map_err(|error| self.failed(&error, place))
            .and_then(|(row, checked)| self.run_rows(context, runner, &checked, batch, row..row + 1));
        let vague =
            || self.diagnostic(place, format!("'{}' gave an attribute a value of the wrong kind", batch.rule.name()));
        again.err().unwrap_or_else(vague)
    }
}
