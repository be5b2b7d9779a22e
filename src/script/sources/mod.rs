//! Finds, parses and compiles an effect's Lua files, and maps Lua's stack frames to lines in those files.

mod built_ins;
pub mod messages;

use std::sync::{Arc, LazyLock};

use mlua::{
    Function, Lua, Table,
    chunk::{ChunkMode, Compiler},
};

use self::built_ins::BuiltInUse;
pub use self::{built_ins::BUILT_INS, messages::Fault};
use super::stack::{Barrier, spent_budget};
use crate::{
    Diagnostic, Limits,
    compile::{
        self, Place,
        syntax::{self, Chunk, with_room_to_parse},
    },
    diagnostic,
    interner::{Interned, Interner},
    source::{Files, decode_script, fold, text::READS_LEGACY_ENCODINGS},
};

pub const PRELUDE_NAME: &str = "=[fx]";

/// The prelude's syntax and compiled code.
pub static PRELUDE: LazyLock<(Arc<Chunk>, Vec<u8>)> = LazyLock::new(|| {
    let source = concat!(
        "local function make_bit()\n",
        include_str!("../lua/bit.lua"),
        "end\nlocal function make_compose(...)\n",
        include_str!("../lua/compose.lua"),
        "end\n",
        include_str!("../lua/prelude.lua")
    );
    let chunk = Chunk::parse_own(source).expect("the prelude parses");
    let code = compile(&chunk.instrument(source, 0, true)).expect("the prelude compiles");
    (Arc::new(chunk), code)
});

/// The syntax of each text that is loaded, and so is known to be valid.
static SYNTAX: Interner<String, Arc<Chunk>> = Interner::new();
/// The code of each file that is loaded.
static TRANSLATIONS: Interner<TranslationKey, Translation> = Interner::new();

/// A file's text, the number of its first function and the limit on nesting.
type TranslationKey = (String, usize, usize);

/// A file's instrumented code, and its syntax.
struct Translation {
    code: Vec<u8>,
    syntax: Arc<Interned<String, Arc<Chunk>>>,
}

/// Why a file has no translation.
enum Untranslated {
    /// Its code, which is not instrumented. Our parser has refused the file, or the time has run out.
    Plain(Vec<u8>),
    /// A line and a message.
    Error((u32, String)),
}

pub struct File {
    /// The path from the effect's root folder.
    pub path: String,
    pub text: String,
    /// Empty if Luau accepts the file and our parser doesn't; its functions then run only in the VM.
    pub syntax: Arc<Chunk>,
    /// Lets other files with the same text have its syntax and its code, with no parsing or compiling.
    translation: Option<Arc<Interned<TranslationKey, Translation>>>,
    /// The number that its first function reports when probed.
    first_function: usize,
    pub body: Option<Function>,
    /// Set if the file is a copy of a built-in behavior.
    built_in: Option<BuiltInUse>,
}

pub struct Sources {
    files: Files,
    /// The files by number, with the prelude first.
    pub loaded: Vec<File>,
}

/// Compiles a script. Its `next` and `rawget` are the runtime's own versions too, which know about `e.shared`. So
/// are `tonumber` and `string.sub`, which check the time limit.
pub fn compile(source: &str) -> mlua::Result<Vec<u8>> {
    own_compiler()
        .add_mutable_global("next")
        .add_disabled_builtin("rawget")
        .add_disabled_builtin("tonumber")
        .add_disabled_builtin("string.sub")
        .compile(source)
}

/// The compiler for the runtime's own Lua.
pub fn own_compiler() -> Compiler {
    // Luau would take a short cut past the runtime's own versions of these.
    const REPLACED: [&str; 4] = ["table.insert", "rawset", "setmetatable", "math.atan"];
    Compiler::new().set_optimization_level(1).set_disabled_builtins(REPLACED)
}

/// Calls `read` with the syntax tree of a script, unless the script has a syntax error or is nested too deeply.
///
/// `text` has the file's own line endings. Each token of the tree starts at the same byte as it does in `text`.
#[cfg(feature = "editor")]
pub fn with_syntax_tree(text: &str, read: impl FnOnce(&full_moon::ast::Ast)) {
    let text = text.replace("\r\n", "\n ").replace('\r', "\n");
    let source = syntax::plain_spelling(&text.strip_prefix("#!").map_or(text.clone(), |rest| format!("--{rest}")));
    _ = with_room_to_parse(&source, &Limits::default(), |may_compile| {
        // Luau refuses a chain of operators that is long enough to overflow full_moon's stack.
        if may_compile && compile(&source).is_ok() {
            _ = full_moon::parse_fallible(&source, full_moon::LuaVersion::luau()).into_result().map(|tree| read(&tree));
        }
    });
}

/// Loads compiled code of the runtime's own, under globals that no script can change.
pub fn own_chunk(lua: &Lua, name: &str, code: &[u8], environment: &Table) -> mlua::Result<Function> {
    lua.load(code).set_name(name).set_mode(ChunkMode::Binary).set_environment(environment.clone()).into_function()
}

/// The values that [instrumented](Chunk::instrument) code is given, through which the runtime observes it.
#[derive(Clone)]
pub struct Hooks {
    /// While the first item of this table is set, a function reports its number and upvalues, and doesn't run.
    pub probe: Table,
    pub barrier: Barrier,
    pub touch: Function,
    /// The globals as they were before any script ran, for the runtime's own chunks.
    pub environment: Table,
}

impl Hooks {
    /// The body of a chunk that has been [instrumented](Chunk::instrument).
    pub fn body(&self, lua: &Lua, chunk: Function) -> mlua::Result<Function> {
        chunk.call((&self.probe, &self.barrier.watched, &self.touch, lua.globals()))
    }
}

impl Sources {
    pub fn new(files: Files) -> Self {
        let prelude = File { syntax: PRELUDE.0.clone(), ..File::new("[fx]".into(), String::new()) };
        Self { files, loaded: vec![prelude] }
    }

    /// Loads the first of `paths` that exists, unless it is loaded already. Returns the file's number and body.
    pub fn open(
        &mut self,
        lua: &Lua,
        hooks: &Hooks,
        paths: &[String],
        limits: &Limits,
    ) -> Result<(usize, Function), Fault> {
        let known = |loaded: &[File], path: &str| {
            loaded
                .iter()
                .enumerate()
                .find_map(|(index, file)| Some((index, file.body.clone().filter(|_| file.path == path)?)))
        };
        if let Some(known) = known(&self.loaded, &paths[0]) {
            return Ok(known);
        }
        let unplaced = Fault::unplaced;
        let (path, bytes) = self.files.read(paths).map_err(unplaced)?;
        if let Some(known) = known(&self.loaded, &path) {
            return Ok(known);
        }
        if bytes.len() > limits.source_bytes {
            let limit = diagnostic::bytes(limits.source_bytes);
            return Err(unplaced(format!("'{path}' is larger than the limit of {limit} (source_bytes)")));
        }
        self.check_room(bytes.len(), limits)?;
        let mut text = decode_script(&bytes);
        if text.contains('\0') {
            return Err(unplaced(format!("'{path}': this is not a text file; save it as UTF-8")));
        }
        if !READS_LEGACY_ENCODINGS
            && str::from_utf8(&bytes).is_err()
            && let Some(line) = syntax::first_line_with(&text, char::REPLACEMENT_CHARACTER)
        {
            return Err(unplaced(format!("'{path}' is not UTF-8 at line {line}; save it as UTF-8 for the browser")));
        }
        if text.starts_with("#!") {
            text.replace_range(..2, "--");
        }
        // A source that ignores letter case gives the same file for each spelling.
        let twin = self.loaded.iter().find(|file| file.text == text && fold(&file.path) == fold(&path));
        if let Some(known) = twin.and_then(|twin| known(&self.loaded, &twin.path)) {
            return Ok(known);
        }
        if text.trim().is_empty() {
            return Err(unplaced(format!(
                "'{path}' is empty; a script ends by returning its effect, as in: return fx.emitter {{ rate = 10 }}"
            )));
        }
        self.add(lua, hooks, File::new(path, text), limits)
    }

    /// Loads the copy of one of the [`BUILT_INS`] that belongs to the line which is calling it, unless that copy is loaded
    /// already. Returns the copy's number and body.
    pub fn open_built_in(
        &mut self,
        lua: &Lua,
        hooks: &Hooks,
        number: usize,
        limits: &Limits,
    ) -> Result<(usize, Function), Fault> {
        let built_in = Some(BuiltInUse { number, place: self.caller(lua).unwrap_or_default() });
        let mut known = self.loaded.iter().enumerate().filter(|(_, file)| file.built_in == built_in);
        if let Some(known) = known.find_map(|(index, file)| Some((index, file.body.clone()?))) {
            return Ok(known);
        }
        let (name, text) = BUILT_INS[number];
        self.check_room(text.len(), limits)?;
        let path = format!("[fx.{name} {}]", self.loaded.len());
        self.add(lua, hooks, File { built_in, ..File::new(path, text.replace('\r', "")) }, limits)
    }

    /// Fails unless there is room for one more file of this many bytes.
    fn check_room(&self, bytes: usize, limits: &Limits) -> Result<(), Fault> {
        if bytes + self.loaded.iter().map(|file| file.text.len() + 1024).sum::<usize>() > limits.lua_memory / 4 {
            let limit = diagnostic::bytes(limits.lua_memory / 4);
            let message = format!("the effect's scripts together are larger than the limit of {limit} (lua_memory)");
            return Err(Fault::unplaced(message));
        }
        Ok(())
    }

    /// Compiles a file, and gives its number and body.
    fn add(&mut self, lua: &Lua, hooks: &Hooks, file: File, limits: &Limits) -> Result<(usize, Function), Fault> {
        let unplaced = Fault::unplaced;
        let first_function = self.loaded.last().map_or(0, |file| file.first_function + file.syntax.functions.len());
        self.loaded.push(File { first_function, ..file });
        let index = self.loaded.len() - 1;
        let file = &mut self.loaded[index];
        let at = |(line, message)| Fault::at(Some(Place { file: index, line }), message);
        let (code, instrumented) = file.translate(limits).map_err(at)?;
        if let Some(budget) = spent_budget() {
            return Err(Fault { cause: diagnostic::Cause::TimeLimit, ..at((1, budget.message())) });
        }
        let body =
            self.load(lua, hooks, &code, instrumented).map_err(|error| unplaced(messages::plain(&error, limits)))?;
        self.loaded[index].body = Some(body.clone());
        Ok((index, body))
    }

    /// Loads the code of the last file.
    ///
    /// In a *safe environment*, Luau calls built-ins without looking them up, and remembers the globals that a chunk
    /// finds as it loads. The environment therefore stops being safe when a built-in may have changed, and a chunk is
    /// not loaded in a safe environment once a script has set a global.
    fn load(&self, lua: &Lua, hooks: &Hooks, code: &[u8], instrumented: bool) -> mlua::Result<Function> {
        let (file, earlier) = self.loaded.split_last().expect("a file has been added");
        let is_built_in = |name: &syntax::Name| hooks.environment.contains_key(&**name).unwrap_or(true);
        if !instrumented || syntax::may_redirect_stores(&file.text) {
            hooks.barrier.go_blind();
        }
        if !instrumented || file.syntax.changed_globals.iter().any(is_built_in) {
            hooks.barrier.note_library_change();
        }
        let is_safe = !hooks.barrier.library_has_changed();
        lua.globals().set_safeenv(is_safe && earlier.iter().all(|file| file.syntax.changed_globals.is_empty()));
        let chunk = lua.load(code).set_name(format!("={}", file.path)).set_mode(ChunkMode::Binary).into_function();
        lua.globals().set_safeenv(is_safe);
        if instrumented { hooks.body(lua, chunk?) } else { chunk }
    }

    /// Whether any of `paths` exists, even as a file that can't be read.
    pub fn has_any(&self, paths: &[String]) -> bool {
        !matches!(self.files.find(paths), Ok(None))
    }

    /// The file that a function's or a stack frame's source name refers to.
    pub fn named(&self, source: &str) -> Option<usize> {
        self.loaded.iter().rposition(|file| source.strip_prefix('=') == Some(&file.path))
    }

    /// The syntax of the function that reports `number` when probed.
    pub fn function(&self, file: usize, number: usize) -> Option<Arc<syntax::Function>> {
        let file = &self.loaded[file];
        file.syntax.functions.get(number.checked_sub(file.first_function)?).cloned()
    }

    /// The places on the stack that are in scripts, innermost first, each with whether it is a file's own body.
    pub fn stack<'a>(&'a self, lua: &'a Lua) -> impl Iterator<Item = (Place, bool)> + 'a {
        let frame = move |level| {
            lua.inspect_stack(level, |frame| {
                let file = self.named(&frame.source().source?).filter(|&file| file != compile::PRELUDE)?;
                let is_body = self.loaded[file].body.as_ref() == Some(&frame.function());
                Some((Place { file, line: frame.current_line()? as u32 }, is_body))
            })
        };
        (0..).map_while(frame).flatten()
    }

    /// The innermost line of a script on the stack.
    pub fn caller(&self, lua: &Lua) -> Option<Place> {
        self.stack(lua).next().map(|frame| frame.0)
    }

    pub fn line(&self, place: Place) -> &str {
        self.loaded[place.file].text.lines().nth((place.line as usize).wrapping_sub(1)).unwrap_or_default()
    }

    pub fn diagnostic(&self, place: Place, message: &str) -> Diagnostic {
        if let Some(BuiltInUse { number, place }) = self.loaded[place.file].built_in {
            return self.diagnostic(place, &format!("{message} (in fx.{})", BUILT_INS[number].0));
        }
        // An error in the runtime's own Lua, with no script on the stack, is put down to the main script.
        let (file, line) = match place.file {
            compile::PRELUDE => (&self.loaded[1.min(self.loaded.len() - 1)], None),
            file => (&self.loaded[file], Some(place.line)),
        };
        Diagnostic::new(&self.files.describe(&file.path), line, message).with_source(&file.text)
    }
}

impl File {
    fn new(path: String, text: String) -> Self {
        Self { path, text, syntax: Arc::default(), translation: None, first_function: 0, body: None, built_in: None }
    }

    /// Checks and parses the text. Gives its compiled code and whether that is instrumented, or a line and message.
    /// The code is left uninstrumented if the time runs out.
    fn translate(&mut self, limits: &Limits) -> Result<(Vec<u8>, bool), (u32, String)> {
        let translated = TRANSLATIONS.get_or_make((self.text.clone(), self.first_function, limits.nesting), || {
            let source = syntax::plain_spelling(&self.text);
            let translate = |may_compile| match may_compile {
                true => self.parse_and_compile(&source),
                false => Err(Untranslated::Error(self.first_syntax_error())),
            };
            with_room_to_parse(&source, limits, translate).map_err(Untranslated::Error)?
        });
        match translated {
            Ok(translation) => {
                self.syntax = Arc::<Chunk>::clone(&translation.syntax);
                Ok((self.translation.insert(translation).code.clone(), true))
            }
            Err(Untranslated::Plain(code)) => Ok((code, false)),
            Err(Untranslated::Error(error)) => Err(error),
        }
    }

    /// A stray character at the end keeps Luau from going on to compile the text.
    fn first_syntax_error(&self) -> (u32, String) {
        let error = compile(&format!("{}\n$", self.text)).expect_err("no Lua ends in a dollar sign");
        match messages::syntax(&error, &self.text) {
            (line, _) if line as usize > self.text.split('\n').count() => {
                (1, "the file has a kind of string or number that Moonspark can't read in a browser".into())
            }
            error => error,
        }
    }

    /// `source` is the text in its plain spelling.
    fn parse_and_compile(&self, source: &str) -> Result<Translation, Untranslated> {
        let plain = || compile(&self.text).map_err(|error| Untranslated::Error(messages::syntax(&error, &self.text)));
        let is_out_of_time = || spent_budget().is_some();
        let syntax = SYNTAX.get_or_make(self.text.clone(), || {
            let code = plain()?;
            let chunk = (!is_out_of_time()).then(|| Chunk::parse(source, is_out_of_time).ok()).flatten();
            chunk.filter(|_| !is_out_of_time()).map(Arc::new).ok_or(Untranslated::Plain(code))
        })?;
        // A checkpoint keeps Luau from folding constants, so a vast formula may no longer fit in its registers.
        let instrumented =
            |has_checkpoints| compile(&syntax.instrument(source, self.first_function, has_checkpoints)).ok();
        match instrumented(true).or_else(|| instrumented(false)) {
            Some(code) => Ok(Translation { code, syntax }),
            None => Err(Untranslated::Plain(plain()?)),
        }
    }
}
