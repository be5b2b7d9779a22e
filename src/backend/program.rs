//! Turns a tape into operations for the interpreter or for WebAssembly, by giving each value a register and each jump its target.

use crate::{
    backend::tape::{Mask, Mode, Op, Question, Tape},
    ir::column,
    store::Lanes,
};

/// The number of a constant or a register. The constants come first, and then the registers.
pub type Slot = u32;

pub struct Operation {
    pub op: Op,
    pub out: Slot,
    /// Those past the operation's arity are a constant.
    pub args: [Slot; 4],
    /// For a jump, the operation that it goes on at. For a report or a question, the number of its list of arguments.
    pub target: u32,
    /// Whether its result has only one use.
    pub is_read_once: bool,
}

pub struct Program {
    pub mode: Mode,
    pub operations: Vec<Operation>,
    /// There is at least one.
    pub constants: Vec<Lanes>,
    pub registers: usize,
    pub exports: Vec<Slot>,
    pub arguments: Vec<Vec<Slot>>,
    /// Where a question's answers are put.
    pub answers: Vec<Slot>,
    pub record_size: usize,
    pub has_loops: bool,
    pub holds_floats: Vec<bool>,
    pub ends_lives: bool,
    pub records_all: bool,
}

impl Program {
    /// A value's register is free again after the value's last use.
    pub fn new(tape: &Tape) -> Self {
        let mut last_use = vec![0; tape.instructions.len()];
        let mut uses = vec![0; tape.instructions.len()];
        for (at, instruction) in tape.instructions.iter().enumerate() {
            let until = if matches!(instruction.op, Op::Export(_)) { usize::MAX } else { at };
            instruction.args().for_each(|arg| (last_use[arg], uses[arg]) = (last_use[arg].max(until), uses[arg] + 1));
        }
        let mut program = Self {
            mode: tape.mode,
            operations: Vec::new(),
            constants: tape.constants.iter().copied().chain([Lanes::default()]).collect(),
            registers: 0,
            exports: vec![0; tape.exports],
            arguments: Vec::new(),
            answers: Vec::new(),
            record_size: tape.record_size(),
            has_loops: tape.has_loops(),
            holds_floats: tape.columns.iter().map(|&column| !column::is_integer(column)).collect(),
            ends_lives: tape.has_mask(Mask::Ends),
            records_all: !tape.has_mask(Mask::Recorded),
        };
        program.answers = (Question::GIVEN..tape.exchange_size()).map(|_| program.new_register()).collect();
        let mut slots = vec![0; tape.instructions.len()];
        let mut free = Vec::new();
        // The skip and the loops that are open, and the arguments of the next report or question.
        let mut open = Vec::new();
        let mut arguments = Vec::new();
        for (at, instruction) in tape.instructions.iter().enumerate() {
            let mut args = [0; 4];
            for (slot, arg) in args.iter_mut().zip(instruction.args()) {
                *slot = slots[arg];
                if last_use[arg] == at && *slot as usize >= program.constants.len() {
                    free.push(*slot);
                    last_use[arg] = 0;
                }
            }
            match instruction.op {
                Op::Constant(index) => slots[at] = index,
                Op::Export(number) => program.exports[number as usize] = args[0],
                Op::Argument(_) | Op::Operand(_) => arguments.push(args[0]),
                Op::Keep => {}
                Op::Resume => program.land(open.pop()),
                op => {
                    if op.has_result() {
                        slots[at] = free.pop().unwrap_or_else(|| program.new_register());
                    }
                    let (number, target) = (program.operations.len(), program.arguments.len() as u32);
                    let mut operation = Operation { op, out: slots[at], args, target, is_read_once: uses[at] == 1 };
                    match op {
                        Op::Skip { .. } | Op::Enter { .. } => open.push(number),
                        Op::Assign => (operation.out, operation.args) = (args[0], [args[1], 0, 0, 0]),
                        Op::Report { .. } | Op::Ask(_) => program.arguments.push(std::mem::take(&mut arguments)),
                        Op::Answer(place) => operation.args[0] = program.answers[place as usize],
                        Op::Repeat { .. } => operation.target = open[open.len() - 1] as u32 + 1,
                        _ => {}
                    }
                    program.operations.push(operation);
                    if matches!(op, Op::Repeat { .. }) {
                        program.land(open.pop());
                    }
                }
            }
        }
        program
    }

    /// Makes a jump go on at the next operation to be added.
    fn land(&mut self, jump: Option<usize>) {
        self.operations[jump.expect("one is open")].target = self.operations.len() as u32;
    }

    fn new_register(&mut self) -> Slot {
        self.registers += 1;
        (self.constants.len() + self.registers - 1) as Slot
    }
}
