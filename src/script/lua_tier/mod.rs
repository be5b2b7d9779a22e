//! The `lua` tier, which runs a rule in the VM.
//!
//! A [`Batch`] of particles is copied to the [rows](row) of a buffer. One call then loops over the rows inside Lua, and
//! what the rule changed is copied back.

mod row_loop;

use std::ops::Range;

use mlua::{Buffer, Table};

use self::row_loop::RowLoop;
use super::{
    calls::InstanceContext,
    row::{self, CELL_BYTES, FIRST_ATTRIBUTE, ROWS, SLOT_BYTES},
    stack::{Arg, Slot},
    vm::Vm,
};
use crate::{
    Diagnostic,
    clock::Budget,
    compile::Rule,
    diagnostic::Cause,
    effect::{FAR, FunctionId, MANY_RADIANS},
    ir::{Clock, Column, column::*},
    neighbors::Neighborhood,
    store::Columns,
};

/// A rule to run on some particles of one instance.
pub struct Batch<'a> {
    pub emitter: usize,
    pub rule: Rule,
    pub function: FunctionId,
    pub columns: &'a mut Columns,
    /// The particles' indices in `columns`. There are no more than [`Batch::MOST`].
    pub places: &'a [usize],
    pub newborn: bool,
    /// Whether the emitter collides, so that its particles keep the starts of their paths.
    pub collides: bool,
    pub clock: Clock,
    /// The key of the rule's random draws.
    pub key: u64,
    /// The neighbour grid, for the `update` of an emitter with `neighbors`. It is lent to the VM's callbacks.
    pub neighborhood: Option<&'a mut Option<Box<Neighborhood>>>,
}

impl Batch<'_> {
    pub const MOST: usize = ROWS;

    /// The slots that only some rules have, each with its column.
    fn extras(&self) -> impl Iterator<Item = (usize, Column)> + use<> {
        let hit = (row::FIRST_HIT..FIRST_ATTRIBUTE).zip(FIRST_HIT..);
        let hit = hit.take(if self.rule == Rule::OnCollide { HIT.len() } else { 0 });
        self.neighborhood.is_some().then_some((row::NEIGHBOR_ROW, NEIGHBOR_ROW)).into_iter().chain(hit)
    }

    /// Adds to a column of each particle, by its row.
    fn add(&mut self, column: Column, change: impl Fn(usize) -> f32) {
        if (0..self.places.len()).any(|row| change(row) != 0.0) {
            let words: &mut [f32] = bytemuck::cast_slice_mut(self.columns.make_stored(column));
            self.places.iter().enumerate().for_each(|(row, &place)| words[place] += change(row));
        }
    }

    /// Adds to the residual of each large rotation what rounding takes from the value that the rule wrote.
    fn keep_lost_turns(&mut self, old: &Cells, new: &Cells) {
        for (row, &place) in self.places.iter().enumerate().filter(|&(row, _)| old[row].abs() > MANY_RADIANS) {
            let before = self.columns.get(RESIDUAL_ROTATION, place);
            let lost = (new[row] - f64::from(new[row] as f32)) as f32;
            let residual = if new[row].abs() > MANY_RADIANS { before + lost } else { 0.0 };
            self.columns.set(RESIDUAL_ROTATION, place, residual);
            self.columns.set(TURNED, place, self.columns.get(TURNED, place) + (residual - before));
        }
    }

    /// Makes each particle whose age the rule wrote go on ageing from the new value.
    fn restart_ages(&mut self, old: &[f64], new: &[f64]) {
        for (row, &place) in self.places.iter().enumerate().filter(|&(row, _)| old[row] != new[row]) {
            let dt = self.clock.step as f32 - self.columns.get(DELAY, place);
            self.columns.set(AGE, place, new[row] as f32);
            self.columns.set_word(BORN, place, self.clock.now);
            self.columns.set(START_AGE, place, new[row] as f32 - dt);
        }
    }
}

/// The cells of one slot.
type Cells = [f64; ROWS];

/// One rule's loop, and the memory that it uses.
pub struct Runner {
    current: RowLoop,
    buffer: Buffer,
    buffer_slot: Slot,
    /// The column of each attribute.
    columns: Vec<Column>,
    /// The attributes that the rule may have written, as indices into `columns`.
    used: Vec<usize>,
    /// The last batch by slot, before the rule and after it. `after` has only the flags and the `used` attributes.
    before: Vec<Cells>,
    after: Vec<Cells>,
}

impl Runner {
    fn new(vm: &Vm, emitter: usize, rule: Rule) -> mlua::Result<Self> {
        let columns: Vec<Column> = vm.schema.emitters[emitter].attributes().map(|attribute| attribute.column).collect();
        let slots = FIRST_ATTRIBUTE + columns.len();
        let buffer = vm.lua.create_buffer_with_capacity(slots * SLOT_BYTES)?;
        Ok(Self {
            current: RowLoop::new(vm, emitter, rule, Vec::new())?,
            buffer_slot: Slot::new(&vm.lua, &buffer)?,
            buffer,
            columns,
            used: Vec::new(),
            before: vec![[0.0; ROWS]; slots],
            after: vec![[0.0; ROWS]; slots],
        })
    }

    /// Whether the rule killed a particle of the last batch.
    pub fn has_killed(&self, row: usize) -> bool {
        self.after[row::KILLED][row] != 0.0
    }

    /// Whether the rule asked for births or a child while it ran on a particle of the last batch.
    pub fn has_emitted(&self, row: usize) -> bool {
        self.after[row::EMITTED][row] != 0.0
    }

    /// Turns the loop, and the functions that it may call, into machine code. The time is not charged to `budget`.
    pub fn generate_code(&mut self, vm: &mut Vm, budget: &mut Budget) {
        if !std::mem::replace(&mut self.current.has_machine_code, true) {
            budget.uncharged(|| vm.generate_code(&self.current.each_row));
        }
    }

    fn add_new_attributes(&mut self, vm: &Vm, emitter: usize) -> mlua::Result<()> {
        if self.current.add_new_attributes(vm, emitter)? {
            let attributes = vm.schema.emitters[emitter].attributes().enumerate();
            self.used = attributes.filter(|each| self.current.uses(each.1.name)).map(|each| each.0).collect();
        }
        Ok(())
    }

    /// Copies a batch's particles to Lua's buffer.
    fn fill(&mut self, batch: &Batch) {
        let Batch { columns, places, clock, .. } = batch;
        let number = |word: u32| f64::from(f32::from_bits(word));
        let others = [(row::INDEX, INDEX), (row::U, U), (row::STRAND, STRAND)];
        for (slot, column) in
            others.into_iter().chain(batch.extras()).chain((FIRST_ATTRIBUTE..).zip(self.columns.iter().copied()))
        {
            columns.gather(column, places, &mut self.before[slot], number);
        }
        columns.gather(ID, places, &mut self.before[row::ID], f64::from);
        columns.gather(DELAY, places, &mut self.before[row::DT], |delay| clock.step - number(delay));
        for (age, &place) in self.before[FIRST_ATTRIBUTE + AGE].iter_mut().zip(*places) {
            *age = clock.age_for_rules(columns.word(BORN, place), *age as f32);
        }
        self.write_buffer(batch);
    }

    /// Puts a batch in Lua's buffer, as it was before the rule.
    fn write_buffer(&self, batch: &Batch) {
        let usual = (0..row::NEIGHBOR_ROW).chain(FIRST_ATTRIBUTE..self.before.len());
        for slot in usual.chain(batch.extras().map(|extra| extra.0)) {
            self.buffer.write_bytes(slot * SLOT_BYTES, bytemuck::cast_slice(&self.before[slot][..batch.places.len()]));
        }
    }

    /// Writes back what the rule changed, with what follows from it.
    fn drain(&mut self, batch: &mut Batch) {
        let rows = batch.places.len();
        for slot in (row::KILLED..=row::EMITTED).chain(self.used.iter().map(|number| FIRST_ATTRIBUTE + number)) {
            self.after[slot] = bytemuck::cast(self.buffer.read_bytes::<SLOT_BYTES>(slot * SLOT_BYTES));
        }
        if batch.rule == Rule::OnDeath {
            return;
        }
        for &number in &self.used {
            let column = self.columns[number];
            let [old, new] = [&self.before, &self.after].map(|slots| &slots[FIRST_ATTRIBUTE + number][..rows]);
            if bytemuck::cast_slice::<_, u64>(old) == bytemuck::cast_slice::<_, u64>(new) {
                continue;
            }
            if column == AGE {
                batch.restart_ages(old, new);
                continue;
            }
            let words: &mut [f32] = bytemuck::cast_slice_mut(batch.columns.make_stored(column));
            new.iter().zip(batch.places).for_each(|(&new, &place)| words[place] = new as f32);
        }
        if batch.rule == Rule::Update {
            self.record_changes(batch);
        }
        if matches!(batch.rule, Rule::Update | Rule::OnCollide) {
            self.record_teleports(batch);
        }
    }

    /// Adds what `update` did to the changes that motion recorded, as the compiled pass does.
    fn record_changes(&self, batch: &mut Batch) {
        let old = |column: Column| &self.before[FIRST_ATTRIBUTE + column];
        let is_used = |column: Column| self.used.contains(&column);
        let new = |column: Column| if is_used(column) { &self.after[FIRST_ATTRIBUTE + column] } else { old(column) };
        // A newborn had no look before its first `update` gave it one.
        let turned = (!batch.newborn).then_some((ROTATION, TURNED));
        let raised = (self.columns[Z] == Z).then_some((Z, MOVED_Z));
        let changes = [(X, MOVED_X), (Y, MOVED_Y)].into_iter().chain(turned).chain(raised);
        for (column, change) in changes.filter(|it| is_used(it.0)) {
            let [old, new] = [old(column), new(column)];
            batch.add(change, |row| new[row] as f32 - old[row] as f32);
        }
        // Residuals are stored only once some particle is far from the origin.
        for axis in 0..2 {
            if is_used(X + axis) && !batch.newborn && batch.columns.stored(RESIDUAL_X + axis).is_some() {
                let new = new(X + axis);
                let is_far = |row: usize| old(X)[row].abs() + old(Y)[row].abs() > FAR;
                let lost = |row: usize| (new[row] - f64::from(new[row] as f32)) as f32;
                batch.add(RESIDUAL_X + axis, |row| if is_far(row) { lost(row) } else { 0.0 });
            }
        }
        if is_used(ROTATION) && !batch.newborn && batch.columns.stored(RESIDUAL_ROTATION).is_some() {
            batch.keep_lost_turns(old(ROTATION), new(ROTATION));
        }
        for (scale, change) in [(SCALE_X, GREW_X), (SCALE_Y, GREW_Y)] {
            if !batch.newborn && (is_used(SIZE) || is_used(scale)) {
                let [old, new] = [[old(SIZE), old(scale)], [new(SIZE), new(scale)]];
                let side = |[size, scale]: [&Cells; 2], row: usize| size[row] as f32 * scale[row] as f32;
                batch.add(change, |row| side(new, row) - side(old, row));
            }
        }
    }

    fn record_teleports(&self, batch: &mut Batch) {
        for (&place, _) in batch.places.iter().zip(&self.after[row::TELEPORTED]).filter(|each| *each.1 != 0.0) {
            if batch.collides {
                batch.columns.set(PREVIOUS_X, place, f32::NAN);
            }
            batch.columns.set(JUMPS, place, batch.columns.get(JUMPS, place) + 1.0);
            [MOVED_X, MOVED_Y, MOVED_Z].into_iter().for_each(|change| batch.columns.set(change, place, 0.0));
        }
    }
}

impl Vm {
    /// Runs a rule on a batch. `runner` belongs to that rule, and is made by the first call.
    pub fn rule<'a>(
        &mut self,
        runner: &'a mut Option<Runner>,
        context: &mut InstanceContext,
        mut batch: Batch,
    ) -> Result<&'a Runner, Diagnostic> {
        let place = self.place(batch.function);
        let made =
            runner.take().map_or_else(|| self.uninterrupted(|| Runner::new(self, batch.emitter, batch.rule)), Ok);
        let runner = runner.insert(made.map_err(|error| self.failed(&error, place))?);
        self.state.lock().rule_key = batch.key;
        runner.fill(&batch);
        self.exchange_neighborhood(&mut batch);
        let outcome = match self.run_rows(context, runner, &runner.current, &batch, 0..batch.places.len()) {
            Err(error) if error.cause() == Cause::Script && runner.current.holds_a_wrong_value(self, batch.emitter) => {
                Err(self.find_wrong_write(context, runner, &batch))
            }
            other => other,
        };
        self.exchange_neighborhood(&mut batch);
        outcome?;
        self.uninterrupted(|| runner.add_new_attributes(self, batch.emitter))
            .map_err(|error| self.failed(&error, place))?;
        runner.drain(&mut batch);
        Ok(runner)
    }

    fn exchange_neighborhood(&self, batch: &mut Batch) {
        if let Some(neighborhood) = &mut batch.neighborhood {
            std::mem::swap(*neighborhood, &mut self.state.lock().world.neighborhood);
        }
    }

    fn run_rows(
        &mut self,
        context: &mut InstanceContext,
        runner: &Runner,
        with: &RowLoop,
        batch: &Batch,
        rows: Range<usize>,
    ) -> Result<(), Diagnostic> {
        let [first, last] = [rows.start, rows.end - 1].map(|row| Arg::Number((CELL_BYTES * row) as f64));
        let spawning = Arg::Bool(batch.rule == Rule::Spawn);
        let called = self.call_for(context, self.place(batch.function), |vm, e| {
            let [rule, particle, e, buffer] =
                [&vm.functions[batch.function.0].slot, &with.particle, e, &runner.buffer_slot].map(Arg::Slot);
            let args = [rule, particle, e, buffer, first, last, spawning];
            vm.stack.call(&with.each_row, &vm.internals.on_error, &args)
        });
        called.map(drop)
    }

    /// Finds the line that wrote a value of the wrong type. A write to a plain field of `p` is not checked, so this runs
    /// the row again in a loop that has no plain fields.
    fn find_wrong_write(&mut self, context: &mut InstanceContext, runner: &Runner, batch: &Batch) -> Diagnostic {
        let place = self.place(batch.function);
        let checked = self.uninterrupted(|| {
            let offset: usize = self.internals.now.get::<Table>(&self.lua)?.raw_get("row")?;
            Ok((offset / CELL_BYTES, RowLoop::new(self, batch.emitter, batch.rule, Vec::new())?))
        });
        runner.write_buffer(batch);
        let again = checked
            .map_err(|error| self.failed(&error, place))
            .and_then(|(row, checked)| self.run_rows(context, runner, &checked, batch, row..row + 1));
        let vague =
            || self.diagnostic(place, format!("'{}' gave an attribute a value of the wrong kind", batch.rule.name()));
        again.err().unwrap_or_else(vague)
    }
}
