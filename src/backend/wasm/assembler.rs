//! The function that is being written, its locals, and the ways to reach its values and memory.

use wasm_encoder::{BlockType, Function, InstructionSink, MemArg, MemArgTarget, ValType};

use crate::{
    backend::{
        context,
        program::{Program, Slot},
        tape::Test,
    },
    store::Lanes,
};

pub type Context<'a> = context::Context<'a, ()>;

pub const VECTOR_LANES: usize = 4;
pub const VECTOR_BYTES: usize = 16;
pub const WORD_BYTES: usize = size_of::<u32>();
pub const GROUP_BYTES: usize = size_of::<Lanes>();
pub const EMPTY: BlockType = BlockType::Empty;

/// The function's argument.
pub const CONTEXT: u32 = 0;
// These locals are addresses.
pub const BLOCK: u32 = 1;
pub const CONSTANTS: u32 = 2;
pub const COLUMNS: u32 = 3;
pub const ROW: u32 = 4;
/// Where the next sprite goes.
pub const SPRITE: u32 = 5;
/// The number of the group, the slice's first lane, and the bytes from the start of a column to the slice.
pub const GROUP: u32 = 6;
pub const LANE: u32 = 7;
pub const OFFSET: u32 = 8;
// These locals have a bit for each lane of the group.
pub const SELECTED: u32 = 9;
pub const ENDS: u32 = 10;
pub const RECORDED: u32 = 11;
/// Two words that any operation may use.
pub const WORD: u32 = 12;
pub const ADDRESS: u32 = 13;
/// The first of [`TEMPORARIES`] vectors that any operation may use. The registers come after those vectors.
pub const TEMPORARY: u32 = 14;
const TEMPORARIES: u32 = 8;

/// The place `offset` bytes after the address that an instruction is given.
pub fn at(offset: usize) -> MemArg {
    MemArg { offset: offset as u64, align: 0, target: MemArgTarget::Memory(0), ordering: None }
}

/// The place of a field of the context.
macro_rules! field {
    ($($name:ident).+) => {
        at(std::mem::offset_of!(Context, $($name).+))
    };
}
pub(super) use field;

/// The bytes for a shuffle that picks words from two vectors, of which the second has words 4 to 7.
pub fn words(picks: [u8; VECTOR_LANES]) -> [u8; VECTOR_BYTES] {
    std::array::from_fn(|byte| picks[byte / WORD_BYTES] * WORD_BYTES as u8 + (byte % WORD_BYTES) as u8)
}

pub fn splat(word: u32) -> i128 {
    bytemuck::cast([word; VECTOR_LANES])
}

pub struct Assembler<'a> {
    pub program: &'a Program,
    pub function: Function,
    /// The vectors in a slice. Each operation is written once for each of these *parts*.
    pub parts: usize,
    /// The part that is being written.
    pub part: usize,
    /// Whether the relaxed multiply-add rounds only once.
    pub can_fuse: bool,
}

impl<'a> Assembler<'a> {
    pub fn new(program: &'a Program, parts: usize, can_fuse: bool) -> Self {
        let vectors = TEMPORARIES + (program.registers * parts) as u32;
        let function = Function::new([(TEMPORARY - 1, ValType::I32), (vectors, ValType::V128)]);
        Self { program, function, parts, part: 0, can_fuse }
    }

    pub fn code(&mut self) -> InstructionSink<'_> {
        self.function.instructions()
    }

    pub fn each_part(&mut self, mut write: impl FnMut(&mut Self)) {
        for part in 0..self.parts {
            self.part = part;
            write(self);
        }
    }

    /// The bytes from the start of the slice to the part.
    pub fn part_offset(&self) -> usize {
        self.part * VECTOR_BYTES
    }

    /// The local of a register's part. `None` for a constant.
    fn local(&self, slot: Slot) -> Option<u32> {
        let register = (slot as usize).checked_sub(self.program.constants.len())?;
        Some(TEMPORARY + TEMPORARIES + (register * self.parts + self.part) as u32)
    }

    pub fn get(&mut self, slot: Slot) -> InstructionSink<'_> {
        match self.local(slot) {
            Some(local) => _ = self.code().local_get(local),
            None => _ = self.code().local_get(CONSTANTS).v128_load(at(slot as usize * GROUP_BYTES)),
        }
        self.code()
    }

    pub fn set(&mut self, slot: Slot) {
        let local = self.local(slot).expect("a constant is never a result");
        self.code().local_set(local);
    }

    /// Pushes a word of the context.
    pub fn load(&mut self, field: MemArg) -> InstructionSink<'_> {
        self.code().local_get(CONTEXT).i32_load(field);
        self.code()
    }

    /// Pushes the address of the slice within the first group of a buffer, whose address is a field of the context.
    pub fn slice_of(&mut self, buffer: MemArg) -> InstructionSink<'_> {
        self.load(buffer).local_get(LANE).i32_const(WORD_BYTES as i32).i32_mul().i32_add();
        self.code()
    }

    /// Writes the slice of each value to a group of its own in a buffer, from the group `first` on.
    pub fn write_to(&mut self, buffer: MemArg, first: usize, values: &[Slot]) {
        self.slice_of(buffer).local_set(ADDRESS);
        for (group, &value) in (first..).zip(values) {
            self.each_part(|this| {
                let place = at(group * GROUP_BYTES + this.part_offset());
                this.code().local_get(ADDRESS);
                this.get(value).v128_store(place);
            });
        }
    }

    /// Pushes the address of the slice in one of the tape's columns.
    pub fn column(&mut self, number: u32) -> InstructionSink<'_> {
        self.code().local_get(COLUMNS).i32_load(at(number as usize * size_of::<usize>())).local_get(OFFSET).i32_add();
        self.code()
    }

    /// Pushes a vector that has all the bits of each lane where `a test b` holds.
    pub fn compare(&mut self, test: Test, a: Slot, b: Slot) -> InstructionSink<'_> {
        self.get(a);
        let mut code = self.get(b);
        match test {
            Test::Equal => code.f32x4_eq(),
            Test::Less => code.f32x4_lt(),
            Test::LessEqual => code.f32x4_le(),
        };
        code
    }

    /// The bits of the lanes of a slice that starts its group.
    pub fn slice_mask(&self) -> i32 {
        (1 << (self.parts * VECTOR_LANES)) - 1
    }

    /// Pushes the bits of the group's selected lanes in this slice for which a test of the first two operands is `wanted`.
    pub fn lanes_where(&mut self, test: Test, wanted: bool, [a, b, ..]: [Slot; 4]) -> InstructionSink<'_> {
        let inversion = if wanted { 0 } else { self.slice_mask() };
        self.code().i32_const(inversion);
        self.each_part(|this| {
            let first = (this.part * VECTOR_LANES) as i32;
            this.compare(test, a, b).i32x4_bitmask().i32_const(first).i32_shl().i32_xor();
        });
        self.code().local_get(LANE).i32_shl().local_get(SELECTED).i32_and();
        self.code()
    }
}
