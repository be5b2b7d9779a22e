//! The write barrier, by which a table that compiled code has read costs nothing until it changes.
//!
//! Such a table is *watched*. Each store in a script is [followed](crate::compile::syntax::Chunk::instrument) by a
//! *touch* of its table if that is watched, and the library's functions that write do the same. A touch notes the
//! table and ends the watch. A long list is instead given an *allowance* of stores that are each noted with their key,
//! and that leave it watched.

use std::{
    ffi::{CStr, c_int, c_void},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use mlua::{Function, Lua, Table, ffi, lua_State};
use parking_lot::Mutex;

use super::{Slot, Stack};

/// Clones are the same barrier.
#[derive(Clone)]
pub struct Barrier {
    /// A table is watched while this holds true for it, or what is left of its allowance.
    pub watched: Table,
    slot: Arc<Slot>,
    log: Arc<Log>,
}

/// A write to a watched table.
#[derive(Clone, Copy)]
pub struct Touch {
    /// The table's address.
    pub table: usize,
    /// The only key that was written to, if that is known.
    pub item: Option<i32>,
}

#[derive(Default)]
struct Log {
    has_news: AtomicBool,
    touched: Mutex<Vec<Touch>>,
    /// Luau takes short cuts to the functions of these, which are sound only until one is changed.
    libraries: OnceLock<Vec<usize>>,
    library_has_changed: AtomicBool,
    /// Whether some script can store without a touch.
    is_blind: AtomicBool,
}

impl Barrier {
    pub(super) fn new(lua: &Lua) -> mlua::Result<Self> {
        let watched = lua.create_table()?;
        watched.set_metatable(Some(lua.create_table_from([("__mode", "k")])?))?;
        Ok(Self { slot: Arc::new(Slot::new(lua, &watched)?), watched, log: Arc::default() })
    }

    /// A function that touches its first argument, or its fifth if that is a table, as it is for `table.move`. It then
    /// does what `original` does, which must be one of Luau's own.
    pub fn touching(&self, lua: &Lua, name: &'static CStr, original: Function) -> mlua::Result<Function> {
        unsafe extern "C-unwind" fn enter(state: *mut lua_State) -> c_int {
            // SAFETY: the upvalues are as pushed below, and a function starts with `LUA_MINSTACK` places free.
            unsafe {
                super::checkpoints::checkpoint(state);
                let argument = if ffi::lua_type(state, 5) == ffi::LUA_TTABLE { 5 } else { 1 };
                if ffi::lua_type(state, argument) == ffi::LUA_TTABLE {
                    let log = &*ffi::lua_tolightuserdata(state, ffi::lua_upvalueindex(3)).cast::<Log>();
                    touch(state, ffi::lua_upvalueindex(1), argument, log);
                }
                ffi::lua_tocfunction(state, ffi::lua_upvalueindex(2)).map_or(0, |original| original(state))
            }
        }
        let log: *mut c_void = Arc::as_ptr(&self.log).cast_mut().cast();
        // SAFETY: the closure takes the arguments and the address, which the stack keeps good while Lua can be run.
        unsafe {
            lua.exec_raw((&self.watched, original), |state| {
                ffi::lua_pushlightuserdata(state, log);
                ffi::lua_pushcclosurek(state, enter, name.as_ptr(), 3, None);
            })
        }
    }

    /// The function that follows a script's stores. It takes the table, and may take the key as it was before the store
    /// and as it is afterwards.
    pub fn after_store(&self, lua: &Lua) -> mlua::Result<Function> {
        unsafe extern "C-unwind" fn enter(state: *mut lua_State) -> c_int {
            // SAFETY: the upvalues are as pushed below, and a function starts with `LUA_MINSTACK` places free.
            unsafe {
                let log = &*ffi::lua_tolightuserdata(state, ffi::lua_upvalueindex(2)).cast::<Log>();
                let has_key = ffi::lua_type(state, 2) == ffi::LUA_TNUMBER && ffi::lua_rawequal(state, 2, 3) != 0;
                let watched = ffi::lua_upvalueindex(1);
                if ffi::lua_type(state, 1) == ffi::LUA_TTABLE
                    && !(has_key && touch_item(state, watched, 1, ffi::lua_tonumber(state, 2), log))
                {
                    touch(state, watched, 1, log);
                }
            }
            0
        }
        let log: *mut c_void = Arc::as_ptr(&self.log).cast_mut().cast();
        // SAFETY: the closure takes the argument and the address, which the stack keeps good while Lua can be run.
        unsafe {
            lua.exec_raw(&self.watched, |state| {
                ffi::lua_pushlightuserdata(state, log);
                ffi::lua_pushcclosurek(state, enter, c"touch".as_ptr(), 2, None);
            })
        }
    }

    pub fn watch_libraries(&self, libraries: &[Table]) -> mlua::Result<()> {
        self.log.libraries.get_or_init(|| libraries.iter().map(|table| table.to_pointer().addr()).collect());
        libraries.iter().try_for_each(|library| self.watched.raw_set(library, true))
    }

    pub fn library_has_changed(&self) -> bool {
        self.log.library_has_changed.load(Relaxed)
    }

    pub fn note_library_change(&self) {
        self.log.library_has_changed.store(true, Relaxed);
    }

    /// From now on, any table may have changed whenever Lua has run.
    pub fn go_blind(&self) {
        self.log.is_blind.store(true, Relaxed);
    }

    #[inline]
    pub fn is_blind(&self) -> bool {
        self.log.is_blind.load(Relaxed)
    }

    /// Whether a watched table may have changed since this was last asked.
    #[inline]
    pub fn take_news(&self) -> bool {
        self.log.has_news.load(Relaxed) && self.log.has_news.swap(false, Relaxed) || self.is_blind()
    }

    /// Calls `visit` with each touch since this was last called.
    pub fn take_touched(&self, visit: impl FnMut(Touch)) {
        self.log.touched.lock().drain(..).for_each(visit);
    }
}

/// # Safety
/// `watched` is the barrier's table and `table` is a table, by absolute or pseudo indices. There is room for two values.
unsafe fn touch(state: *mut lua_State, watched: c_int, table: c_int, log: &Log) {
    // SAFETY: by this function's contract. The key is there already, so nothing is allocated.
    unsafe {
        ffi::lua_pushvalue(state, table);
        ffi::lua_rawget(state, watched);
        let is_watched = ffi::lua_toboolean(state, -1) != 0;
        ffi::lua_settop(state, -2);
        if !is_watched {
            return;
        }
        ffi::lua_pushvalue(state, table);
        ffi::lua_pushboolean(state, 0);
        ffi::lua_rawset(state, watched);
        let address = ffi::lua_topointer(state, table).addr();
        log.touched.lock().push(Touch { table: address, item: None });
        log.has_news.store(true, Relaxed);
        if log.libraries.get().is_some_and(|libraries| libraries.contains(&address)) {
            log.library_has_changed.store(true, Relaxed);
            ffi::lua_setsafeenv(state, ffi::LUA_GLOBALSINDEX, 0);
        }
    }
}

/// Notes a store at one key, out of the table's allowance. False if none is left, or if the key is not an item's.
///
/// # Safety
/// As for [`touch`].
unsafe fn touch_item(state: *mut lua_State, watched: c_int, table: c_int, key: f64, log: &Log) -> bool {
    // SAFETY: by this function's contract. The table is a key of `watched` already, so nothing is allocated.
    unsafe {
        ffi::lua_pushvalue(state, table);
        ffi::lua_rawget(state, watched);
        let allowance = ffi::lua_tonumber(state, -1);
        ffi::lua_settop(state, -2);
        if allowance < 1.0 || f64::from(key as i32) != key {
            return false;
        }
        ffi::lua_pushvalue(state, table);
        ffi::lua_pushnumber(state, allowance - 1.0);
        ffi::lua_rawset(state, watched);
        log.touched.lock().push(Touch { table: ffi::lua_topointer(state, table).addr(), item: Some(key as i32) });
    }
    log.has_news.store(true, Relaxed);
    true
}

impl Stack {
    pub(super) fn push_watched(&mut self) {
        // SAFETY: there is room, and any index of the registry can be read.
        unsafe { ffi::lua_rawgeti_(self.state, ffi::LUA_REGISTRYINDEX, self.barrier.slot.0.id()) };
    }

    /// Watches what a slot holds, if that is a table.
    pub fn watch(&mut self, table: &Slot) {
        let state = self.state;
        self.push_watched();
        // SAFETY: a key that is there can be set with no allocation. It pops what it pushes.
        let is_new = unsafe {
            let is_table = self.push_slot(table) == ffi::LUA_TTABLE;
            let found = ffi::lua_rawget(state, -2);
            if found == ffi::LUA_TBOOLEAN && ffi::lua_toboolean(state, -1) == 0 {
                self.push_slot(table);
                ffi::lua_pushboolean(state, 1);
                ffi::lua_rawset(state, -4);
            }
            ffi::lua_settop(state, -3);
            is_table && found == ffi::LUA_TNIL
        };
        if is_new {
            self.explore(table, |cursor| cursor.watch());
        }
    }

    /// Touches what a slot holds, because the runtime itself has written to it.
    pub fn touch(&mut self, table: &Slot) {
        self.push_watched();
        // SAFETY: the value is checked to be a table. It pops what it pushes.
        unsafe {
            let watched = ffi::lua_gettop(self.state);
            if self.push_slot(table) == ffi::LUA_TTABLE {
                touch(self.state, watched, watched + 1, &self.barrier.log);
            }
            ffi::lua_settop(self.state, -3);
        }
    }
}
