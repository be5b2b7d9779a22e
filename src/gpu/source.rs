//! Puts passes together with the fixed code round them, as the source of one kernel.

use std::{fmt::Write, sync::Arc};

use super::{
    context::{Gpu, prelude},
    device::Handle,
    layout::{Layout, OF_COLLISION},
    pool::{Memory, Pool},
    requests::value_code,
    shared::LevelView,
};
use crate::{
    backend::{
        Kernel, Queue,
        shader::{LIBRARY, LIBRARY_OF_DOUBLES, PassNeeds, Surroundings},
    },
    compile::{Request, Rule},
    effect::{Emitter, Meaning, look::detail},
    ir::{Column, column::*},
    level::packed,
    words::SharedStruct,
};

const MOST_LINKED: usize = 32;

/// The columns that the fixed code knows by name, besides the [`ATTRIBUTES`].
const NAMED: [(Column, &str); 23] = [
    (BORN, "born"),
    (ID, "id"),
    (MOVED_X, "moved_x"),
    (MOVED_Y, "moved_y"),
    (TURNED, "turned"),
    (JUMPS, "jumps"),
    (START_AGE, "start_age"),
    (PREVIOUS_X, "previous_x"),
    (PREVIOUS_Y, "previous_y"),
    (RESIDUAL_X, "residual_x"),
    (RESIDUAL_Y, "residual_y"),
    (RADIUS, "radius"),
    (BOUNCE, "bounce"),
    (FRICTION, "friction"),
    (RESTS_UNTIL, "rests_until"),
    (SQUEEZED, "squeezed"),
    (DELAY, "delay"),
    (LEAD, "lead"),
    (INDEX, "index"),
    (AIM, "aim"),
    (PICKED_X, "picked_x"),
    (PICKED_Y, "picked_y"),
    (DIRECTION, "direction"),
];
/// What taking a particle back to its death changes; and what that, collision and tracing a path read besides.
const OF_REWINDING: [Column; 6] = [X, Y, ROTATION, MOVED_X, MOVED_Y, TURNED];
const OF_AGEING: [Column; 5] = [BORN, AGE, LIFETIME, VX, VY];
const OF_FLIGHT: [Column; 6] = [PREVIOUS_Y, START_AGE, RADIUS, BOUNCE, FRICTION, JUMPS];

/// The function that the fixed code calls a pass as. These are in the order that they run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Keys,
    Spawn,
    Update,
    /// It exports [`detail`]s. Collision's own faults are put down to it.
    Measure,
    OnCollide,
    OnDeath,
    /// These two export a sprite, and what its shader reads.
    Look,
    Shading,
}

impl Role {
    pub const ALL: [Self; 8] = [
        Self::Keys,
        Self::Spawn,
        Self::Update,
        Self::Measure,
        Self::OnCollide,
        Self::OnDeath,
        Self::Look,
        Self::Shading,
    ];

    fn name(self) -> &'static str {
        ["keys", "spawn", "update", "measure", "on_collide", "on_death", "look", "shading"][self as usize]
    }
}

/// One pass of a kernel. Its queue has a segment for each of the dispatch's.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub role: Role,
    pub queue: &'a Queue,
    pub meanings: &'a [Meaning],
}

impl<'a> Stage<'a> {
    pub(super) fn kernel(&self) -> &'a Arc<Kernel> {
        self.queue.kernel().expect("a stage is not empty")
    }

    pub(super) fn needs(&self) -> &'a PassNeeds {
        self.kernel().shader_needs().expect("only what suits a device is queued for one")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    Advance,
    GiveBirth,
    Pack,
}

#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub entry: Entry,
    pub stages: &'a [Stage<'a>],
    /// Without this, nothing follows its passes: no collision, and no more than that a life ends.
    pub owner: Option<Owner<'a>>,
    /// Whether the living stop after their motion, and are copied for their neighbours to see.
    pub defers: bool,
}

#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub emitters: &'a [Emitter],
    pub index: usize,
}

impl<'a> Recipe<'a> {
    fn emitter(&self) -> Option<&'a Emitter> {
        self.owner.map(|owner| &owner.emitters[owner.index])
    }

    pub fn collides(&self) -> bool {
        self.emitter().is_some_and(|emitter| emitter.collision.is_some())
    }

    pub fn reads_level(&self) -> bool {
        self.collides() || self.stages.iter().map(Stage::needs).any(|it| it.has_fields || !it.groups.is_empty())
    }

    /// The role and the values of each `emit` call.
    fn emit_calls(&self) -> impl Iterator<Item = (Role, &'a [Column])> {
        self.stages.iter().flat_map(|&Stage { role, meanings, .. }| {
            meanings.iter().filter_map(move |meaning| match meaning {
                Meaning::Request(Request::Emit { values, .. }) => Some((role, &values[..])),
                _ => None,
            })
        })
    }

    fn has_paths(&self) -> bool {
        self.emit_calls().any(|(_, values)| values.contains(&ON_PATH))
    }

    fn has(&self, role: Role) -> bool {
        self.stages.iter().any(|stage| stage.role == role)
    }
}

/// A pipeline, and what it was made for.
pub struct Linked {
    pipeline: Handle,
    entry: Entry,
    kernels: Vec<Arc<Kernel>>,
    version: u64,
    /// The pool's slots, and those in each bank.
    slots: [usize; 2],
}

impl Pool {
    pub(super) fn link(&self, gpu: &mut Gpu, recipe: Recipe) -> Option<Handle> {
        let memory = self.memory.as_ref()?;
        let slots = [memory.slots.len(), memory.shape.slots_per_bank];
        let version = self.layout.version();
        let kernels = || recipe.stages.iter().map(Stage::kernel);
        let mut all = self.linked.lock();
        all.retain(|linked| linked.version == version && linked.slots == slots);
        let is_same = |linked: &&Linked| {
            linked.entry == recipe.entry && linked.kernels.iter().map(Arc::as_ptr).eq(kernels().map(Arc::as_ptr))
        };
        if let Some(linked) = all.iter().find(is_same) {
            return Some(linked.pipeline.clone());
        }
        let entry = ["advance", "give_birth", "pack"][recipe.entry as usize];
        let pipeline = gpu.pipeline(Assembly { recipe, layout: &self.layout, memory }.source(), entry)?;
        all.truncate(MOST_LINKED);
        let kernels = kernels().cloned().collect();
        all.insert(0, Linked { pipeline: pipeline.clone(), entry: recipe.entry, kernels, version, slots });
        Some(pipeline)
    }
}

struct Assembly<'a> {
    recipe: Recipe<'a>,
    layout: &'a Layout,
    memory: &'a Memory,
}

/// The columns that a kernel takes from the pool, and puts back.
#[derive(Default)]
struct Traffic {
    loaded: Vec<Column>,
    written: Vec<Column>,
}

impl Traffic {
    fn read(&mut self, columns: &[Column]) {
        for &column in columns {
            if !self.loaded.contains(&column) && !self.written.contains(&column) {
                self.loaded.push(column);
            }
        }
    }

    /// For columns that are written only in some particles.
    fn change(&mut self, columns: &[Column]) {
        self.read(columns);
        self.written.extend(columns);
    }
}

fn variable(column: Column) -> String {
    let name = ATTRIBUTES.get(column).or(NAMED.iter().find(|named| named.0 == column).map(|named| &named.1));
    name.map_or(format!("p_{column}"), |name| format!("p_{name}"))
}

/// A word as a value of a column's type.
fn typed(column: Column, word: &str) -> String {
    if is_integer(column) { word.into() } else { format!("ms_number({word})") }
}

impl Assembly<'_> {
    fn source(&self) -> String {
        let Recipe { entry, stages, .. } = self.recipe;
        let has_doubles = stages.iter().any(|stage| stage.needs().has_doubles);
        let has_neighbors = stages.iter().any(|stage| stage.needs().has_neighbors);
        let parts = [
            (true, LIBRARY),
            (has_doubles, LIBRARY_OF_DOUBLES),
            (true, include_str!("wgsl/entries.wgsl")),
            (true, include_str!("wgsl/requests.wgsl")),
            (true, concat!(include_str!("wgsl/update.wgsl"), include_str!("wgsl/deaths.wgsl"))),
            (true, include_str!("wgsl/emit.wgsl")),
            (entry == Entry::GiveBirth, concat!(include_str!("wgsl/births.wgsl"), include_str!("wgsl/spawn.wgsl"))),
            (entry == Entry::Pack, include_str!("wgsl/pack.wgsl")),
            (self.recipe.reads_level(), include_str!("wgsl/level.wgsl")),
            (!self.recipe.reads_level(), "fn load_level() {}\n"),
            (self.recipe.collides(), concat!(include_str!("wgsl/collision.wgsl"), include_str!("wgsl/contacts.wgsl"))),
            (self.recipe.collides(), include_str!("wgsl/birth_side.wgsl")),
            (!self.recipe.collides(), include_str!("wgsl/no_collision.wgsl")),
            (has_neighbors, include_str!("wgsl/neighbors.wgsl")),
        ];
        let mut source = prelude();
        source.extend(parts.into_iter().filter_map(|(is_needed, part)| is_needed.then_some(part)));
        if self.recipe.reads_level() {
            source += &(packed::wgsl() + &LevelView::loader("uploaded_word"));
        }
        [source, self.constants(), self.passes(), self.columns(), self.transfers()].concat()
    }

    fn constants(&self) -> String {
        let emitter = self.recipe.emitter();
        let holds = |test: fn(&Emitter) -> bool| emitter.is_some_and(test).to_string();
        let neighbors = emitter.and_then(|emitter| emitter.neighbors);
        let emits_in = |role| self.recipe.emit_calls().any(|call| call.0 == role).to_string();
        let constants = [
            ("EMITTER", format!("{}u", self.recipe.owner.map_or(0, |owner| owner.index))),
            ("IS_LOCAL", holds(|emitter| emitter.local)),
            ("IS_OUTWARD", holds(|emitter| emitter.outward)),
            ("HAS_REGION", self.layout.varies(PICKED_Y).to_string()),
            ("HAS_UPDATE", holds(|emitter| emitter.rule(Rule::Update).is_some())),
            ("HAS_ON_COLLIDE", self.recipe.has(Role::OnCollide).to_string()),
            ("HAS_ON_DEATH", self.recipe.has(Role::OnDeath).to_string()),
            ("HAS_PATHS", self.recipe.has_paths().to_string()),
            ("EMITS_IN_UPDATE", emits_in(Role::Update)),
            ("EMITS_ON_COLLIDE", emits_in(Role::OnCollide)),
            ("COLLIDES", self.recipe.collides().to_string()),
            ("MEASURES", self.recipe.has(Role::Measure).to_string()),
            ("IS_SHADED", self.recipe.has(Role::Shading).to_string()),
            ("KILLS", holds(|emitter| emitter.collision.as_ref().is_some_and(|collision| collision.kills))),
            ("DEFERS", self.recipe.defers.to_string()),
            ("MOST_NEIGHBORS", format!("{}u", neighbors.map_or(1, |neighbors| neighbors.most.max(1)))),
            ("NEIGHBOR_RADIUS", format!("{:?}f", neighbors.map_or(1.0, |neighbors| neighbors.radius.min(1e18)))),
            ("EXPORTED_WIDTH", detail::SIZE.to_string()),
        ];
        let roles = Role::ALL.map(|role| format!("const {} = {}u;\n", role.name().to_uppercase(), role as u32));
        constants.map(|(name, value)| format!("const {name} = {value};\n")).concat() + &roles.concat()
    }

    fn passes(&self) -> String {
        let mut source = String::new();
        let mut loads = String::new();
        for (number, stage) in self.recipe.stages.iter().enumerate() {
            let name = stage.role.name();
            let width = stage.kernel().row_width_on_device(stage.needs());
            source += &stage.kernel().function(name, &InKernel { assembly: self, meanings: stage.meanings });
            _ = writeln!(loads, "    {name}_load(words[launch.stages + {number}u] + work.segment * {width}u);");
        }
        let absent = Role::ALL.into_iter().filter(|&role| !self.recipe.has(role));
        source.extend(absent.map(|role| format!("fn {}() {{}}\n", role.name())));
        source + &format!("fn load_rows() {{\n{loads}}}\n")
    }

    /// Their variables, and the functions that reach them by number.
    fn columns(&self) -> String {
        let own = 0..self.layout.count();
        let declaration = |column| {
            format!("var<private> {}: {};\n", variable(column), if is_integer(column) { "u32" } else { "f32" })
        };
        let case = |column| format!("        case {column}u: {{ {} = value; }}\n", variable(column));
        let cases: String = own.clone().filter(|&it| self.layout.varies(it) && !is_integer(it)).map(case).collect();
        let hit = (FIRST_HIT..FIRST_HIT + HIT.len()).map(variable);
        let set_hit: String = hit.clone().enumerate().map(|(at, name)| format!("{name} = numbers[{at}]; ")).collect();
        let [x, y] = [X, Y].map(|axis| self.of_neighbor(axis, "other"));
        own.map(declaration).collect::<String>()
            + &format!(
                "fn set_column(column: u32, value: f32) {{\n    switch column {{\n{cases}        default: {{}}\n    }}\n}}\n\
                 fn is_early(column: u32) -> bool {{ return column <= {Y}u || (column >= {SPREAD}u && column <= {SPEED}u); }}\n\
                 fn is_velocity(column: u32) -> bool {{ return column == {VX}u || column == {VY}u; }}\n\
                 fn set_hit(numbers: array<f32, 6>) {{ {set_hit}}}\n\
                 fn hit_numbers() -> array<f32, 6> {{ return array({}); }}\n\
                 fn copied_position(other: u32) -> vec2f {{ return vec2f({x}, {y}); }}\n",
                hit.collect::<Vec<_>>().join(", ")
            )
    }

    /// A column's word at a place of the pool, if it is stored.
    fn in_bank(&self, column: Column, place: &str) -> Option<String> {
        let slot = self.memory.slots.iter().position(|&stored| stored == column)?;
        let per_bank = self.memory.shape.slots_per_bank;
        Some(format!("bank_{}[{}u * launch.stride + {place}]", slot / per_bank, slot % per_bank))
    }

    fn usual(&self, column: Column) -> String {
        let word = self.layout.usual(column);
        let is_finite = is_integer(column) || f32::from_bits(word).is_finite();
        typed(column, &format!("{word}u{}", if is_finite { "" } else { " | ms_zero_bits()" }))
    }

    fn of_neighbor(&self, column: Column, place: &str) -> String {
        self.in_bank(self.layout.copy_of(column), place).map_or("0.0".into(), |word| format!("ms_number({word})"))
    }

    /// The columns that have a copy.
    fn copied(&self) -> Vec<Column> {
        let copies = self.memory.slots.iter().filter_map(|slot| slot.checked_sub(self.layout.count()));
        copies.filter(|_| self.recipe.defers).collect()
    }

    /// That of everything but `on_death`.
    fn traffic(&self) -> Traffic {
        let mut traffic = Traffic::default();
        if self.recipe.entry == Entry::GiveBirth {
            traffic.written.extend(0..self.layout.count());
        }
        let stores = |stage: &Stage| stage.kernel().program().stores.iter().map(|store| store.0).collect::<Vec<_>>();
        for stage in self.recipe.stages.iter().filter(|stage| stage.role != Role::OnDeath) {
            traffic.read(&stage.needs().reads);
            traffic.read(stage.needs().has_neighbors.then_some(ID).as_slice());
            // One that runs out of fuel writes nothing.
            let is_certain =
                stage.role == Role::Update && stage.needs().work_in_loops == 0 && !self.recipe.reads_level();
            if is_certain { traffic.written.extend(stores(stage)) } else { traffic.change(&stores(stage)) }
        }
        if self.recipe.has(Role::OnDeath) || self.recipe.collides() || self.recipe.has_paths() {
            traffic.read(&OF_AGEING);
            traffic.change(&OF_REWINDING);
        }
        if self.recipe.collides() {
            traffic.read(&OF_FLIGHT);
            traffic.change(&OF_COLLISION);
            traffic.written.extend(self.recipe.has(Role::Measure).then_some(RADIUS));
        }
        if self.recipe.defers {
            traffic.read(&[&self.copied()[..], &OF_AGEING].concat());
        }
        traffic
    }

    /// The functions that take a particle from the pool and put it back.
    fn transfers(&self) -> String {
        let mut traffic = self.traffic();
        let load = |column: Column, is_loaded: bool| {
            let stored = self.in_bank(column, "place").filter(|_| is_loaded).map(|word| typed(column, &word));
            format!("    {} = {};\n", variable(column), stored.unwrap_or_else(|| self.usual(column)))
        };
        let loads: String = (0..self.layout.count()).map(|it| load(it, traffic.loaded.contains(&it))).collect();
        let already = traffic.loaded.len();
        let on_death = self.recipe.stages.iter().filter(|stage| stage.role == Role::OnDeath);
        on_death.for_each(|stage| traffic.read(&stage.needs().reads));
        let late_loads: String = traffic.loaded[already..].iter().map(|&column| load(column, true)).collect();

        let store = |column: Column, word: String| Some(format!("    {} = {word};\n", self.in_bank(column, "place")?));
        let word = |it: Column| if is_integer(it) { variable(it) } else { format!("ms_word({})", variable(it)) };
        let own = (0..self.layout.count()).filter(|column| traffic.written.contains(column));
        let copies = self.copied().into_iter().map(|column| match column {
            AGE => store(self.layout.copy_of(AGE), "ms_word(age_now())".into()),
            ID => store(self.layout.copy_of(ID), "ms_word(f32(p_id & 0xffffffu))".into()),
            _ => store(self.layout.copy_of(column), word(column)),
        });
        let stores: String = own.map(|column| store(column, word(column))).chain(copies).flatten().collect();
        format!("fn load() {{\n{loads}}}\nfn load_for_death() {{\n{late_loads}}}\nfn store() {{\n{stores}}}\n")
    }
}

struct InKernel<'a> {
    assembly: &'a Assembly<'a>,
    meanings: &'a [Meaning],
}

impl InKernel<'_> {
    /// See [`Request::Emit`] for its operands.
    fn emit(&self, request: &Request, order: usize, operands: &[String]) -> String {
        let (Request::Emit { emitter, at_particle, values }, Some(owner)) = (request, self.assembly.recipe.owner)
        else {
            unreachable!("a device is given no other request")
        };
        let conversion = match [owner.index, *emitter].map(|index| owner.emitters[index].local) {
            [true, false] => "TO_WORLD",
            [false, true] => "TO_LOCAL",
            _ => "SAME_SPACE",
        };
        let ranges = || values.iter().zip(operands[5..].as_chunks::<2>().0);
        let on_path =
            ranges().find(|value| *value.0 == ON_PATH).map_or("false".into(), |it| format!("{} != 0.0", it.1[0]));
        let [count, x, y] = [0, 1, 2].map(|operand| &operands[operand]);
        let has_point = *at_particle || values.iter().any(|&column| column < X + 2);
        let place = format!("{at_particle}, {has_point}, vec2f({x}, {y}), {conversion}, {on_path}");
        let asking = format!("{emitter}u, {order}u, {count}, {place}");
        let value = |(number, (&column, [low, high])): (usize, (&Column, &[String; 2]))| {
            format!(" add_value(at, {number}u, {}u, vec2f({low}, {high}));", value_code(column))
        };
        format!("let at = ask_for_births(Asking({asking}, {}u));", values.len())
            + &ranges().enumerate().map(value).collect::<String>()
    }
}

impl Surroundings for InKernel<'_> {
    fn column(&self, column: Column) -> String {
        variable(column)
    }

    fn varies(&self, column: Column) -> bool {
        self.assembly.layout.varies(column)
    }

    fn of_neighbor(&self, column: Column, place: &str) -> String {
        self.assembly.of_neighbor(column, place)
    }

    fn act(&self, action: usize, order: usize, operands: &[String]) -> String {
        match &self.meanings[action] {
            Meaning::Request(request) => self.emit(request, order, operands),
            Meaning::Fallback(_) | Meaning::Trapped => format!("fault({action}u);"),
            Meaning::Broken => "is_broken = true;".into(),
            Meaning::NearOverflow => "raise_flag(IS_NEAR_OVERFLOW);".into(),
            Meaning::Far => "raise_flag(IS_FAR);".into(),
        }
    }
}
