//! Wraps a tape's function in a module, has the browser compile that module, and calls the function.

use std::sync::{Arc, LazyLock};

use js_sys::{Function, Object, Reflect, Uint8Array, WebAssembly};
use parking_lot::Mutex;
use wasm_bindgen::prelude::*;
use wasm_encoder::{
    CodeSection, EntityType, ExportKind, ExportSection, FunctionSection, ImportSection, MemoryType, TypeSection,
    ValType::I32,
};

use super::{assembler::Context, function::function, fusing::has_fused_multiply_add};
use crate::backend::{
    context::{CodeData, LONGEST_TAPE},
    program::Program,
    routine::{Backend, Block, Buffers, Memory, Routine, Supervisor},
    tape::Tape,
};
use crate::interner::{Encoding, Interned, Interner};

/// Modules that are alive at once. Each reserves address space, and a browser allows only so much.
const MOST_MODULES: u32 = 8192;

/// The places in the runtime's table that have been added for modules.
struct Places {
    added: u32,
    free: Vec<u32>,
}

static PLACES: Mutex<Places> = Mutex::new(Places { added: 0, free: Vec::new() });
static CODE: Interner<(Wasm, Encoding), Code> = Interner::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wasm {
    /// Whether a multiply-add is one instruction. If not, it is worked out in doubles.
    can_fuse: bool,
}

impl Wasm {
    /// Each kind of code that the browser can run, the best last.
    pub fn supported() -> impl DoubleEndedIterator<Item = Self> {
        static CAN_FUSE: LazyLock<bool> = LazyLock::new(has_fused_multiply_add);
        [false].into_iter().chain(CAN_FUSE.then_some(true)).map(|can_fuse| Self { can_fuse })
    }
}

impl Backend for Wasm {
    fn compile(&self, tape: &Tape) -> Option<Box<dyn Routine>> {
        if tape.instructions.len() > LONGEST_TAPE {
            return None;
        }
        let code = CODE.get_or_make((*self, tape.shape()), || Code::new(tape, self.can_fuse).ok_or(())).ok()?;
        Some(Box::new(Compiled { code, data: CodeData::new(tape, tape.constants.clone(), tape.exports) }))
    }
}

/// The function of all tapes of one shape.
struct Code {
    /// Where the function is in the runtime's table.
    place: u32,
}

impl Code {
    fn new(tape: &Tape, can_fuse: bool) -> Option<Self> {
        let mut places = PLACES.lock();
        if places.free.is_empty() && places.added == MOST_MODULES {
            return None;
        }
        let run = instantiate(&module(&function(&Program::new(tape), can_fuse)?)).ok()?;
        let place = match places.free.pop() {
            Some(place) => place,
            None => table().grow(1).inspect(|_| places.added += 1).ok()?,
        };
        table().set(place, &run).expect("the table has this place");
        Some(Self { place })
    }
}

fn table() -> WebAssembly::Table {
    wasm_bindgen::function_table().unchecked_into()
}

/// A module that imports the memory and [`pause`], which is its function 0, and exports `function`.
fn module(function: &wasm_encoder::Function) -> Vec<u8> {
    let mut types = TypeSection::new();
    types.ty().function([I32, I32], [I32]);
    types.ty().function([I32], []);
    let memory = MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None };
    let mut module = wasm_encoder::Module::new();
    module
        .section(&types)
        .section(ImportSection::new().import("", "memory", memory).import("", "pause", EntityType::Function(0)))
        .section(FunctionSection::new().function(1))
        .section(ExportSection::new().export("run", ExportKind::Func, 1))
        .section(CodeSection::new().function(function));
    module.finish()
}

/// Compiles a module, and gives its export `run`.
pub fn instantiate(bytes: &[u8]) -> Result<Function, JsValue> {
    let (imports, runtime) = (Object::new(), Object::new());
    Reflect::set(&runtime, &"memory".into(), &wasm_bindgen::memory())?;
    // A pointer to a function is its place in the table.
    Reflect::set(&runtime, &"pause".into(), &table().get((pause as *const ()).addr() as u32)?.into())?;
    Reflect::set(&imports, &"".into(), &runtime)?;
    let module = WebAssembly::Module::new(&Uint8Array::from(bytes))?;
    Ok(Reflect::get(&WebAssembly::Instance::new(&module, &imports)?.exports(), &"run".into())?.unchecked_into())
}

/// # Safety
/// As for [`Context::pause`].
unsafe extern "C" fn pause(context: &mut Context, reason: u32) -> bool {
    // SAFETY: by this function's contract.
    unsafe { context.pause(reason) }
}

struct Compiled {
    code: Arc<Interned<(Wasm, Encoding), Code>>,
    data: CodeData,
}

impl Routine for Compiled {
    unsafe fn run(
        &self,
        memory: &Memory,
        blocks: &mut [Block],
        buffers: &mut Buffers,
        supervisor: &mut dyn Supervisor,
    ) -> usize {
        let mut context = self.data.context(memory, blocks, buffers, supervisor);
        // SAFETY: the table has a function of this type at this place. The function touches the context's own memory and
        // what this function's contract covers.
        unsafe { std::mem::transmute::<u32, unsafe extern "C" fn(&mut Context)>(self.code.place)(&mut context) };
        context.filled()
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        table().set(self.place, JsValue::NULL.unchecked_ref()).expect("the table has this place");
        PLACES.lock().free.push(self.place);
    }
}
