//! Saves a script's variables, and puts them back in the same VM: its globals, its functions' upvalues, each instance's
//! `e.state`, and the tables and buffers that those lead to. `lua/variables.lua` does the work.
//!
//! Objects are restored in place, so whatever points to them stays right. A coroutine can't be saved, and is left as it
//! is.

use std::{
    sync::{
        Arc, LazyLock, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use mlua::{Function, Table};

use super::{
    calls::Handle,
    data::SEALED,
    sources::{self, own_chunk},
    stack::Slot,
    vm::Vm,
};
use crate::clock::{Activity, Budget};

/// One save. The copies are in the VM, until the last clone of the save is dropped.
#[derive(Clone)]
pub struct SavedVariables {
    copies: Arc<Copies>,
    /// False if the script has something whose state can't be saved.
    pub is_whole: bool,
}

struct Copies {
    table: Slot,
    bytes: usize,
    held: Arc<AtomicUsize>,
}

impl Drop for Copies {
    fn drop(&mut self) {
        self.held.fetch_sub(self.bytes, Relaxed);
    }
}

/// What one VM keeps for saving its variables.
#[derive(Default)]
pub struct Variables {
    /// The functions that save and restore, which are loaded on first use.
    functions: Option<[Function; 2]>,
    last: Weak<Copies>,
    /// About the bytes in all the saves that are still kept, and the most that there have been.
    held: Arc<AtomicUsize>,
    most_held: usize,
}

impl Variables {
    /// `None` if the variables take more than `most_bytes`, or if all the saves would take more than `lua_memory`.
    pub fn save<'a>(
        &mut self,
        vm: &mut Vm,
        handles: impl Iterator<Item = &'a Handle>,
        most_bytes: usize,
    ) -> Option<SavedVariables> {
        let room = vm.state.lock().limits.lua_memory.saturating_sub(self.held.load(Relaxed));
        vm.release_handles();
        self.unlimited(vm, |this, vm| {
            let [save, _] = this.functions(vm)?;
            let lua = &vm.lua;
            let functions = vm.functions.iter().map(|function| function.slot.get(lua));
            let others = [Ok(mlua::Value::Table(lua.globals())), vm.internals.host.raw_get("modules")];
            let roots = lua.create_sequence_from(functions.chain(others).collect::<mlua::Result<Vec<_>>>()?)?;
            let fields = lua.create_table()?;
            for tables in handles.filter_map(|handle| handle.0.as_ref()) {
                fields.raw_push(tables.fields.get::<Table>(lua)?)?;
            }
            let last = this.last.upgrade().map(|last| last.table.get::<Table>(lua)).transpose()?;
            let saved: (Option<Table>, Option<usize>, bool) =
                save.call((roots, fields, skipped(vm)?, last, most_bytes.min(room)))?;
            let (Some(table), Some(bytes), is_whole) = saved else { return Ok(None) };
            let copies = Arc::new(Copies { table: Slot::new(lua, table)?, bytes, held: this.held.clone() });
            this.most_held = this.most_held.max(this.held.fetch_add(bytes, Relaxed) + bytes);
            this.last = Arc::downgrade(&copies);
            Ok(Some(SavedVariables { copies, is_whole }))
        })?
    }

    /// `saved` must be from this VM.
    pub fn restore(&mut self, vm: &mut Vm, saved: &SavedVariables) {
        self.unlimited(vm, |this, vm| this.functions(vm)?[1].call::<()>(saved.copies.table.get::<Table>(&vm.lua)?));
    }

    /// Runs the runtime's own Lua with no limit on time or memory. The VM's limit on memory is then raised to make room
    /// for the saves, and for the garbage that Luau lets build up in proportion to them.
    fn unlimited<T>(&mut self, vm: &mut Vm, work: impl FnOnce(&mut Self, &Vm) -> mlua::Result<T>) -> Option<T> {
        vm.watchdog.hold_to(Budget::new(Duration::MAX, Activity::Loading));
        _ = vm.lua.set_memory_limit(0);
        let result = work(self, vm);
        let limit = vm.state.lock().limits.lua_memory.max(1);
        _ = vm.lua.set_memory_limit(limit.saturating_add(2 * self.most_held));
        vm.note_change();
        result.ok()
    }

    /// Frees what the saves and the scripts have let go of, and takes back the room that was made for saves. None may be
    /// kept.
    pub fn tidy(self, vm: &mut Vm) {
        drop(self);
        vm.release_handles();
        Self::default().unlimited(vm, |_, vm| vm.lua.gc_collect());
    }

    fn functions(&mut self, vm: &Vm) -> mlua::Result<[Function; 2]> {
        static CODE: LazyLock<Vec<u8>> = LazyLock::new(|| {
            sources::compile(include_str!("lua/variables.lua")).expect("the runtime's own Lua compiles")
        });
        if let Some(functions) = &self.functions {
            return Ok(functions.clone());
        }
        let state = vm.state.clone();
        let classify = vm.lua.create_function(move |_, function: Function| {
            let (source, state) = (function.info().source.unwrap_or_default(), state.lock());
            Ok(match state.sources.named(&source) {
                Some(file) => (!state.sources.loaded[file].syntax.functions.is_empty()).then_some(true),
                None => (source == "=[host]").then_some(false),
            })
        })?;
        let hooks = &vm.internals.hooks;
        let chunk = own_chunk(&vm.lua, "=[variables]", &CODE, &hooks.environment)?;
        let (save, restore) = chunk.call((&hooks.probe, classify, SEALED, &vm.internals.natives))?;
        Ok(self.functions.insert([save, restore]).clone())
    }
}

/// The tables that are the runtime's own: `e.shared`, and the libraries unless the script has written to any.
fn skipped(vm: &Vm) -> mlua::Result<Table> {
    let skipped = vm.lua.create_sequence_from([&vm.shared.table])?;
    if !vm.stack.barrier.library_has_changed() {
        vm.internals.hooks.environment.for_each(|_: mlua::Value, value: mlua::Value| match value.as_table() {
            Some(library) if *library != vm.lua.globals() => skipped.raw_push(library),
            _ => Ok(()),
        })?;
    }
    Ok(skipped)
}
