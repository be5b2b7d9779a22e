//! The `lua` tier. Particles are copied to rows of a buffer, and the loop over them is in Lua.

use std::{fmt::Write, ops::Range};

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

/// One emitter's loop, and the memory that it uses.
pub struct Runner {
    each_row: Function,
    /// The table that stands for a particle, and the one that checks every write.
    particles: [Table; 2],
    buffer: Buffer,
    columns: Vec<Column>,
    rows: Vec<f32>,
    places: Vec<usize>,
}

impl Runner {
    fn new(vm: &Vm, names: &Names) -> mlua::Result<Self> {
        let (mut load, mut check, mut save) = (String::new(), String::from("true"), String::new());
        let kinds = vm.lua.create_table()?;
        for ((name, _, is_bool), slot) in names.attributes().zip(FIRST_ATTRIBUTE..) {
            let (field, at, kind) = (
                format!("p['{name}']"),
                format!("rows, row + {}", 4 * slot),
                if is_bool { "boolean" } else { "number" },
            );
            let (test, number) = if is_bool { (" ~= 0", " and 1 or 0") } else { ("", "") };
            let _ = write!(load, "{field} = read({at}){test} ");
            let _ = write!(check, " and type({field}) == '{kind}'");
            let _ = write!(save, "write({at}, {field}{number}) ");
            kinds.raw_set(name, kind)?;
        }
        let columns: Vec<Column> = names.attributes().map(|attribute| attribute.1).collect();
        let stride = 4 * (FIRST_ATTRIBUTE + columns.len());
        let source = format!(
            include_str!("lua/rows.lua"),
            stride = stride,
            delay = 4 * (KILLED - 1),
            load = load,
            check = check,
            save = save
        );
        let chunk = sandbox::own_chunk(&vm.lua, "=[rows]", &sources::compile(&source)?, &vm.parts.environment)?;
        let particle: Function = vm.parts.host.raw_get("particle")?;
        let particle = |checked: bool| particle.call((&kinds, &vm.parts.particle_methods, names.is_beam, checked));
        Ok(Self {
            each_row: chunk.call(vm.parts.host.raw_get::<Table>("now")?)?,
            particles: [particle(false)?, particle(true)?],
            buffer: vm.lua.create_buffer_with_capacity(BATCH * stride)?,
            columns,
            rows: Vec::new(),
            places: Vec::new(),
        })
    }

    fn width(&self) -> usize {
        FIRST_ATTRIBUTE + self.columns.len()
    }

    fn fill(&mut self, job: &Rows) {
        self.rows.clear();
        for &at in &self.places {
            let start = self.rows.len();
            self.rows.extend(HEAD.iter().map(|&column| job.pool.get(column, at)).chain([0.0; 2]));
            self.rows.extend(self.columns.iter().map(|&column| job.pool.get(column, at)));
            self.rows[start + FIRST_ATTRIBUTE + AGE] = job.clock.age(job.pool.get(BORN, at), job.pool.get(AGE, at));
        }
        self.buffer.write_bytes(0, bytemuck::cast_slice(&self.rows));
    }

    /// Writes back what the rule changed, with what follows from it. Gives how many it killed.
    fn drain(&mut self, job: &mut Rows) -> usize {
        use std::io::Read;
        let read = self.buffer.clone().cursor().read_exact(bytemuck::cast_slice_mut(&mut self.rows));
        read.expect("the buffer holds a whole batch");
        let (pool, mut killed) = (&mut *job.pool, 0);
        for (row, &at) in self.rows.chunks(self.width()).zip(&self.places) {
            let new = &row[FIRST_ATTRIBUTE..];
            if job.rule == Rule::Update {
                record_changes(pool, at, new, job.newborn, row[TELEPORTED] != 0.0);
            }
            if new[AGE] != job.clock.age(pool.get(BORN, at), pool.get(AGE, at)) {
                pool.set(AGE, at, new[AGE]);
                pool.set(BORN, at, f32::from_bits(job.clock.now));
            }
            self.columns
                .iter()
                .zip(new)
                .filter(|c| *c.0 != AGE)
                .for_each(|(&column, &value)| pool.set(column, at, value));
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
fn record_changes(pool: &mut Pool, at: usize, new: &[f32], newborn: bool, teleported: bool) {
    let by_rule = |pool: &Pool, column: Column| new[column] - pool.get(column, at);
    for (column, change) in [(X, MOVED_X), (Y, MOVED_Y)] {
        pool.set(change, at, if teleported { 0.0 } else { pool.get(change, at) + by_rule(pool, column) });
    }
    pool.set(JUMPS, at, pool.get(JUMPS, at) + f32::from(teleported));
    if !newborn {
        pool.set(TURNED, at, pool.get(TURNED, at) + by_rule(pool, ROTATION));
        for (scale, change) in [(SCALE_X, GREW_X), (SCALE_Y, GREW_Y)] {
            pool.set(change, at, new[SIZE] * new[scale] - pool.get(SIZE, at) * pool.get(scale, at));
        }
    }
}

impl Vm {
    pub fn rule(&mut self, turn: &mut Turn, mut job: Rows) -> Result<Outcome, Diagnostic> {
        let schema = self.shared.lock().schema.clone();
        let runner = self.runners[job.emitter]
            .take()
            .map_or_else(|| self.own(|| Runner::new(self, &schema.emitters[job.emitter])), Ok);
        let mut runner = runner.map_err(|error| self.failed(&error, self.place(job.function)))?;
        self.shared.lock().rule_key = job.rule.phase().key(job.key);
        job.killed[job.groups.clone()].fill(0);
        let mut outcome = Outcome::default();
        let result = job.groups.clone().step_by(BATCH / LANES).try_for_each(|first| {
            let places = first * LANES..job.groups.end.min(first + BATCH / LANES) * LANES;
            runner.places.clear();
            runner.places.extend(places.filter(|&at| job.pool.is_live(at)));
            if !runner.places.is_empty() {
                runner.fill(&job);
                self.batch(turn, &runner, &job)?;
                outcome.died += runner.drain(&mut job);
            }
            Ok(())
        });
        self.runners[job.emitter] = Some(runner);
        result.map(|()| outcome)
    }

    fn batch(&mut self, turn: &mut Turn, runner: &Runner, job: &Rows) -> Result<(), Diagnostic> {
        let (rule, place) = self.functions[job.function.0].clone();
        let step = (job.rule == Rule::Update).then_some(job.clock.step);
        let mut run = |vm: &mut Self, particle: &Table, first: usize, last: usize| {
            let args = |_: &Self, _: &mut Turn, e| {
                Ok((&rule, particle, e, &runner.buffer, first, last, step, job.rule == Rule::Spawn))
            };
            Ok(vm.call_as(turn, (&runner.each_row, place), args)?.front().and_then(Value::as_usize))
        };
        let Some(row) = run(self, &runner.particles[0], 0, 4 * (runner.rows.len() - runner.width()))? else {
            return Ok(());
        };
        run(self, &runner.particles[1], row, row)?;
        Err(self.diagnostic(place, format!("'{}' gave an attribute a value of the wrong kind", job.rule.name())))
    }
}
