//! The `lua` tier. Particles are copied to rows of a buffer, and the loop over them is in Lua.

use std::{io::Read, ops::Range};

use mlua::{Buffer, Function, Table, Value};

use super::{Turn, Vm, sandbox, sources};
use crate::{
    Diagnostic,
    compile::{Names, Rule},
    effect::FunctionId,
    ir::{Column, column::*},
    simd::{Clock, LANES, Outcome, Pool},
};

/// Rows for each call into Lua.
const BATCH: usize = 256;
/// A row holds these, then two flags, then the attributes.
const HEAD: [Column; 5] = [ID, INDEX, U, STRAND, DELAY];
const KILLED: usize = HEAD.len();
const TELEPORTED: usize = KILLED + 1;
const FIRST_ATTRIBUTE: usize = TELEPORTED + 1;

/// The byte offsets that `host.lua` needs.
pub const OFFSETS: [(&str, usize); 6] =
    [("ID", 0), ("INDEX", 4), ("U", 8), ("STRAND", 12), ("KILLED", 4 * KILLED), ("TELEPORTED", 4 * TELEPORTED)];

/// A rule to run on some of a pool.
pub struct Rows<'a> {
    pub emitter: usize,
    pub rule: Rule,
    pub function: FunctionId,
    pub pool: &'a mut Pool,
    pub groups: Range<usize>,
    pub newborn: bool,
    pub clock: Clock,
    /// The key of the emitter's step.
    pub key: u64,
    /// The bits of those that the rule kills move here from the pool's.
    pub killed: &'a mut [u16],
}

/// A loop over rows, and the table that it hands to the rule.
struct Loop {
    each_row: Function,
    particle: Table,
    /// The attributes that it copies to plain fields, and those that the rule has used besides.
    plain: Table,
    wanted: Table,
}

/// One rule's loop, and the memory that it uses.
pub struct Runner {
    current: Loop,
    buffer: Buffer,
    columns: Vec<Column>,
    /// The batch, before the rule and after it.
    rows: [Vec<f32>; 2],
    places: Vec<usize>,
}

impl Loop {
    fn new(vm: &Vm, names: &Names, plain: Table) -> mlua::Result<Self> {
        let (mut load, mut save) = (String::new(), String::new());
        let (kinds, offsets, wanted) = (vm.lua.create_table()?, vm.lua.create_table()?, vm.lua.create_table()?);
        for ((name, _, is_bool), slot) in names.attributes().zip(FIRST_ATTRIBUTE..) {
            kinds.raw_set(name, if is_bool { "boolean" } else { "number" })?;
            offsets.raw_set(name, 4 * slot)?;
            if plain.contains_key(name)? {
                let (field, at) = (format!("p['{name}']"), format!("rows, row + {}", 4 * slot));
                load += &format!("{field} = read({at}){} ", if is_bool { " ~= 0" } else { "" });
                save += &format!("write({at}, {}) ", if is_bool { format!("flags[{field}]") } else { field });
            }
        }
        let (stride, delay) = (4 * (FIRST_ATTRIBUTE + names.attributes().count()), 4 * (KILLED - 1));
        let source = format!(include_str!("lua/rows.lua"), stride = stride, delay = delay, load = load, save = save);
        let chunk = sandbox::own_chunk(&vm.lua, "=[rows]", &sources::compile(&source)?, &vm.parts.environment)?;
        let particle: Function = vm.parts.host.raw_get("particle")?;
        Ok(Self {
            each_row: chunk.call(vm.parts.host.raw_get::<Table>("now")?)?,
            particle: particle.call((kinds, offsets, &vm.parts.particle_methods, names.is_beam, &plain, &wanted))?,
            plain,
            wanted,
        })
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
        vm.keep_references(5)?;
        let columns: Vec<Column> = names.attributes().map(|attribute| attribute.1).collect();
        let buffer = vm.lua.create_buffer_with_capacity(4 * BATCH * (FIRST_ATTRIBUTE + columns.len()))?;
        Ok(Self {
            current: Loop::new(vm, names, vm.lua.create_table()?)?,
            buffer,
            columns,
            rows: Default::default(),
            places: Vec::new(),
        })
    }

    fn width(&self) -> usize {
        FIRST_ATTRIBUTE + self.columns.len()
    }

    fn fill(&mut self, job: &Rows) {
        let (width, pool, rows) = (self.width(), &*job.pool, &mut self.rows[0]);
        rows.resize(width * self.places.len(), 0.0);
        for (slot, &column) in HEAD.iter().enumerate().chain((FIRST_ATTRIBUTE..).zip(&self.columns)) {
            let cells = rows[slot..].iter_mut().step_by(width).zip(&self.places);
            match pool.shared(column) {
                _ if column == AGE => {
                    cells.for_each(|(cell, &at)| *cell = job.clock.age(pool.get(BORN, at), pool.get(AGE, at)))
                }
                Some(value) => cells.for_each(|(cell, _)| *cell = value),
                None => cells.for_each(|(cell, &at)| *cell = pool.get(column, at)),
            }
        }
        self.buffer.write_bytes(0, bytemuck::cast_slice(rows));
    }

    /// Writes back what the rule changed, with what follows from it. Gives how many it killed.
    fn drain(&mut self, job: &mut Rows) -> usize {
        let (width, [before, after]) = (self.width(), &mut self.rows);
        after.resize(before.len(), 0.0);
        let read = self.buffer.clone().cursor().read_exact(bytemuck::cast_slice_mut(after));
        read.expect("the buffer holds a whole batch");
        let (pool, mut killed) = (&mut *job.pool, 0);
        for ((before, row), &at) in before.chunks(width).zip(after.chunks(width)).zip(&self.places) {
            let (old, new) = (&before[FIRST_ATTRIBUTE..], &row[FIRST_ATTRIBUTE..]);
            if job.rule == Rule::Update {
                record_changes(pool, at, [old, new], job.newborn, row[TELEPORTED] != 0.0);
            }
            for ((&column, old), &new) in self.columns.iter().zip(old).zip(new) {
                if old.to_bits() != new.to_bits() {
                    pool.set(column, at, new);
                    if column == AGE {
                        pool.set(BORN, at, f32::from_bits(job.clock.now));
                    }
                }
            }
            if row[KILLED] != 0.0 && job.rule != Rule::OnDeath {
                pool.kill(at);
                job.killed[at / LANES] |= 1 << (at % LANES);
                killed += 1;
            }
        }
        killed
    }
}

/// Adds what `update` did to the changes that motion recorded, as the compiled pass does.
fn record_changes(pool: &mut Pool, at: usize, [old, new]: [&[f32]; 2], newborn: bool, teleported: bool) {
    let mut add = |column: Column, change: f32| {
        if change != 0.0 {
            pool.set(column, at, pool.get(column, at) + change);
        }
    };
    add(MOVED_X, new[X] - old[X]);
    add(MOVED_Y, new[Y] - old[Y]);
    add(JUMPS, teleported.into());
    if !newborn {
        add(TURNED, new[ROTATION] - old[ROTATION]);
        add(GREW_X, new[SIZE] * new[SCALE_X] - old[SIZE] * old[SCALE_X]);
        add(GREW_Y, new[SIZE] * new[SCALE_Y] - old[SIZE] * old[SCALE_Y]);
    }
    if teleported {
        pool.set(MOVED_X, at, 0.0);
        pool.set(MOVED_Y, at, 0.0);
    }
}

impl Vm {
    pub fn rule(&mut self, turn: &mut Turn, mut job: Rows) -> Result<Outcome, Diagnostic> {
        let (schema, place) = (self.shared.lock().schema.clone(), self.place(job.function));
        let names = &schema.emitters[job.emitter];
        let runner = self.runners[job.function.0].take().map_or_else(|| self.own(|| Runner::new(self, names)), Ok);
        let mut runner = runner.map_err(|error| self.failed(&error, place))?;
        self.shared.lock().rule_key = job.rule.phase().key(job.key);
        job.killed[job.groups.clone()].fill(0);
        let mut outcome = Outcome::default();
        let result = job.groups.clone().step_by(BATCH / LANES).try_for_each(|first| {
            let places = first * LANES..job.groups.end.min(first + BATCH / LANES) * LANES;
            runner.places.clear();
            runner.places.extend(places.filter(|&at| job.pool.is_live(at)));
            if runner.places.is_empty() {
                return Ok(());
            }
            runner.fill(&job);
            self.batch(turn, &runner, &job, names)?;
            outcome.died += runner.drain(&mut job);
            self.own(|| runner.current.learn(self, names)).map_err(|error| self.failed(&error, place))
        });
        self.runners[job.function.0] = Some(runner);
        result.map(|()| outcome)
    }

    fn batch(&mut self, turn: &mut Turn, runner: &Runner, job: &Rows, names: &Names) -> Result<(), Diagnostic> {
        let (rule, place) = self.functions[job.function.0].clone();
        let step = (job.rule == Rule::Update).then_some(job.clock.step);
        let mut run = |vm: &mut Self, with: &Loop, first: usize, last: usize| {
            let args = |_: &Self, _: &mut Turn, e| {
                Ok((&rule, &with.particle, e, &runner.buffer, first, last, step, job.rule == Rule::Spawn))
            };
            vm.call_as(turn, (&with.each_row, place), args).map(drop)
        };
        match run(self, &runner.current, 0, 4 * (runner.rows[0].len() - runner.width())) {
            Err(error) if error.message().contains("writef32") => {}
            other => return other,
        }
        // A plain field was given a value of the wrong kind. With none plain, the same row fails at the line at fault.
        let checked = || {
            Ok((
                self.parts.host.raw_get::<Table>("now")?.raw_get("row")?,
                Loop::new(self, names, self.lua.create_table()?)?,
            ))
        };
        let (row, checked) = self.own(checked).map_err(|error| self.failed(&error, place))?;
        runner.buffer.write_bytes(0, bytemuck::cast_slice(&runner.rows[0]));
        run(self, &checked, row, row)?;
        Err(self.diagnostic(place, format!("'{}' gave an attribute a value of the wrong kind", job.rule.name())))
    }
}
