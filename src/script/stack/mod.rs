//! Luau's own stack, for what is done for every instance in every step: calling, setting `e`'s fields, reading captured
//! values and the commonest natives. mlua takes a lock and makes a counted handle for each value that crosses, which
//! costs more than most scripts' own work.
//!
//! Nothing here allocates in Lua or raises a Lua error, except within a protected call or with no memory limit.

#![allow(unsafe_code)]

mod barrier;
mod checkpoints;
pub mod codegen;
mod cursor;
mod interrupts;
mod native;
mod raw_readers;

use std::{
    ffi::{CStr, c_int},
    hash::{DefaultHasher, Hasher},
    ptr::null_mut,
};

use mlua::{FromLua, IntoLua, Lua, RegistryKey, Value, ffi, lua_State};

use self::native::Native;
pub use self::{
    barrier::{Barrier, Touch},
    checkpoints::{add_checkpoint_operator, add_checkpoints},
    cursor::Cursor,
    interrupts::{filter_interrupts, skip_interrupts_within, spent_budget},
    native::{Args, TableValue},
    raw_readers::filling_first,
};

/// Places that are kept free on the main thread's stack. A function has up to 200 upvalues.
const ROOM: c_int = 256;

/// A place in the VM's registry. It holds `false` in place of nil, so that changing it never allocates.
pub struct Slot(RegistryKey);

impl Slot {
    pub fn new(lua: &Lua, value: impl IntoLua) -> mlua::Result<Self> {
        lua.create_registry_value(not_nil(value.into_lua(lua)?)).map(Self)
    }

    pub fn get<T: FromLua>(&self, lua: &Lua) -> mlua::Result<T> {
        lua.registry_value(&self.0)
    }

    pub fn set(&mut self, lua: &Lua, value: Value) -> mlua::Result<()> {
        lua.replace_registry_value(&mut self.0, not_nil(value))
    }
}

fn not_nil(value: Value) -> Value {
    if value.is_nil() { Value::Boolean(false) } else { value }
}

#[derive(Clone, Copy)]
pub enum Arg<'a> {
    Nil,
    Bool(bool),
    Number(f64),
    Slot(&'a Slot),
}

/// A Lua value with no handle: the value itself, or an object's address. Equal raw values are the same Lua value, for
/// as long as the older is kept alive.
#[derive(Clone, Copy, Debug)]
pub enum RawValue {
    Nil,
    Bool(bool),
    Number(f64),
    Vector([f32; 3]),
    /// `Text`, `Table` and `Other` hold addresses. Equal strings have the same address.
    Text(usize),
    Table(usize),
    Other(usize),
}

impl RawValue {
    #[inline]
    pub fn number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// The address of a table or a function.
    pub fn address(self) -> Option<usize> {
        if let Self::Table(address) | Self::Other(address) = self { Some(address) } else { None }
    }

    /// Whether it is the same as `other`, to the bit.
    #[inline]
    pub fn is(self, other: Self) -> bool {
        match (self, other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a.to_bits() == b.to_bits(),
            (Self::Vector(a), Self::Vector(b)) => a.map(f32::to_bits) == b.map(f32::to_bits),
            (Self::Text(a), Self::Text(b)) | (Self::Table(a), Self::Table(b)) | (Self::Other(a), Self::Other(b)) => {
                a == b
            }
            _ => false,
        }
    }
}

/// # Safety
/// `index` is acceptable on the stack of `state`.
#[inline(always)]
unsafe fn raw_value(state: *mut lua_State, index: c_int, of_type: c_int) -> RawValue {
    // SAFETY: by this function's contract. None of these converts the value.
    unsafe {
        match of_type {
            ffi::LUA_TNUMBER => RawValue::Number(ffi::lua_tonumberx(state, index, null_mut())),
            ffi::LUA_TNIL | ffi::LUA_TNONE => RawValue::Nil,
            ffi::LUA_TBOOLEAN => RawValue::Bool(ffi::lua_toboolean(state, index) != 0),
            ffi::LUA_TSTRING => RawValue::Text(ffi::lua_tostring(state, index).addr()),
            ffi::LUA_TTABLE => RawValue::Table(ffi::lua_topointer(state, index).addr()),
            ffi::LUA_TVECTOR => RawValue::Vector(ffi::lua_tovector(state, index).cast::<[f32; 3]>().read()),
            _ => RawValue::Other(ffi::lua_topointer(state, index).addr()),
        }
    }
}

/// Calls `read` with a value's text, if it is a string of UTF-8.
///
/// # Safety
/// As for [`raw_value`].
unsafe fn with_text<T>(state: *mut lua_State, index: c_int, read: impl FnOnce(&str) -> T) -> Option<T> {
    let mut length = 0;
    // SAFETY: by this function's contract. The string stays on the stack while it is read.
    unsafe {
        let start =
            (ffi::lua_type(state, index) == ffi::LUA_TSTRING).then(|| ffi::lua_tolstring(state, index, &mut length))?;
        str::from_utf8(std::slice::from_raw_parts(start.cast(), length)).ok().map(read)
    }
}

/// What to read, given the slot of a table. Anything else in that slot gives nil.
#[derive(Clone, Copy)]
pub enum Read<'a> {
    /// What the slot itself holds, table or not.
    Itself,
    Field(&'a Slot),
    Metatable,
    Length,
    IsFrozen,
}

/// The first four values that a call returned. The first is also in [`Stack::result`], unless it is nil or a number.
pub type Returned = [RawValue; 4];

pub struct Stack {
    lua: Lua,
    /// The main thread, on which at least [`ROOM`] places are free between calls. No method uses more.
    state: *mut lua_State,
    /// What the last call gave first, or raised.
    pub result: Slot,
    pub barrier: Barrier,
    /// Lua holds their addresses.
    #[expect(clippy::vec_box, reason = "they must not move")]
    natives: Vec<Box<Native>>,
}

// SAFETY: a Lua state may move between threads. Each use of the pointer needs `&mut self`, and the `Vm` that owns this
// has the only other ways into the state.
unsafe impl Send for Stack {}
// SAFETY: as above.
unsafe impl Sync for Stack {}

impl Stack {
    pub fn new(lua: &Lua) -> mlua::Result<Self> {
        let mut state = null_mut();
        // SAFETY: it leaves the stack alone. The clone below keeps the state open.
        unsafe { lua.exec_raw::<()>((), |current| state = ffi::lua_mainthread(current))? };
        // SAFETY: no Lua is running. The room lasts, since this is the thread's outermost frame.
        if unsafe { ffi::lua_checkstack(state, ROOM) } == 0 {
            return Err(mlua::Error::StackError);
        }
        Ok(Self {
            lua: lua.clone(),
            state,
            result: Slot::new(lua, false)?,
            barrier: Barrier::new(lua)?,
            natives: Vec::new(),
        })
    }

    /// Gives the type of what it pushed.
    #[inline(always)]
    fn push_slot(&mut self, slot: &Slot) -> c_int {
        // SAFETY: there is room, and any index of the registry can be read.
        unsafe { ffi::lua_rawgeti_(self.state, ffi::LUA_REGISTRYINDEX, slot.0.id()) }
    }

    #[inline(always)]
    fn push(&mut self, arg: Arg) {
        // SAFETY: there is room.
        unsafe {
            match arg {
                Arg::Nil => ffi::lua_pushnil(self.state),
                Arg::Bool(holds) => ffi::lua_pushboolean(self.state, holds.into()),
                Arg::Number(number) => ffi::lua_pushnumber(self.state, number),
                Arg::Slot(slot) => _ = self.push_slot(slot),
            }
        }
    }

    /// Calls a function, with `on_error` as `xpcall` would. An error gives what was raised.
    #[inline]
    pub fn call(&mut self, function: &Slot, on_error: &Slot, args: &[Arg]) -> Result<Returned, RawValue> {
        const RESULTS: c_int = 4;
        assert!(args.len() <= 12);
        let state = self.state;
        // SAFETY: the indices are of what is pushed here, and the call is protected. A slot's value exists already.
        unsafe {
            let base = ffi::lua_gettop(state);
            self.push_slot(on_error);
            self.push_slot(function);
            args.iter().for_each(|&arg| self.push(arg));
            let status = ffi::lua_pcall(state, args.len() as c_int, RESULTS, base + 1);
            let at = |index: c_int| raw_value(state, index, ffi::lua_type(state, index));
            let first = at(base + 2);
            let returned = match first {
                _ if status != ffi::LUA_OK => Err(first),
                RawValue::Nil => Ok([RawValue::Nil; 4]),
                _ => Ok([first, at(base + 3), at(base + 4), at(base + 5)]),
            };
            if !matches!(first, RawValue::Nil | RawValue::Number(_)) {
                ffi::lua_pushvalue(state, base + 2);
                ffi::lua_rawseti_(state, ffi::LUA_REGISTRYINDEX, self.result.0.id());
            }
            ffi::lua_settop(state, base);
            returned
        }
    }

    /// What the last call gave first, as a value.
    pub fn result(&self, first: RawValue) -> Value {
        match first {
            RawValue::Nil => Value::Nil,
            RawValue::Number(number) => Value::Number(number),
            _ => self.result.get(&self.lua).unwrap_or_default(),
        }
    }

    /// Changes fields of one of the runtime's own tables. It must have them already, or Lua might need to allocate.
    #[inline]
    pub fn set_fields<'a>(&mut self, table: &Slot, fields: impl Iterator<Item = (&'a CStr, Arg<'a>)>) {
        let is_table = self.push_slot(table) == ffi::LUA_TTABLE;
        for (name, value) in fields.filter(|_| is_table) {
            self.push(value);
            // SAFETY: a table is under the value, which this pops.
            unsafe { ffi::lua_rawsetfield(self.state, -2, name.as_ptr()) };
        }
        // SAFETY: it pops the table.
        unsafe { ffi::lua_settop(self.state, -2) };
    }

    /// Reads a value, with no metamethods. If it is not `before`, it is put in `into`.
    #[inline]
    pub fn read(&mut self, from: &Slot, read: Read, before: RawValue, into: &Slot) -> RawValue {
        let state = self.state;
        let from_type = self.push_slot(from);
        // SAFETY: each table is checked to be one, and exactly two values are pushed and then popped.
        unsafe {
            let of_type = match read {
                Read::Itself => self.push_slot(from),
                Read::Field(key) if from_type == ffi::LUA_TTABLE => {
                    self.push_slot(key);
                    ffi::lua_rawget(state, -2)
                }
                Read::Metatable if from_type == ffi::LUA_TTABLE && ffi::lua_getmetatable(state, -1) != 0 => {
                    ffi::LUA_TTABLE
                }
                Read::Length if from_type == ffi::LUA_TTABLE => {
                    ffi::lua_pushnumber(state, ffi::lua_objlen(state, -1) as f64);
                    ffi::LUA_TNUMBER
                }
                Read::IsFrozen if from_type == ffi::LUA_TTABLE => {
                    ffi::lua_pushboolean(state, ffi::lua_getreadonly(state, -1));
                    ffi::LUA_TBOOLEAN
                }
                _ => {
                    ffi::lua_pushnil(state);
                    ffi::LUA_TNIL
                }
            };
            let found = self.keep_if_new(of_type, before, into);
            ffi::lua_settop(state, -3);
            found
        }
    }

    /// Puts the top of the stack in `into`, unless it is `before`.
    ///
    /// # Safety
    /// There is a value there, of this type.
    #[inline(always)]
    unsafe fn keep_if_new(&mut self, of_type: c_int, before: RawValue, into: &Slot) -> RawValue {
        // SAFETY: by this function's contract. A slot's value exists already.
        unsafe {
            let found = raw_value(self.state, -1, of_type);
            if !found.is(before) {
                match found {
                    RawValue::Nil => ffi::lua_pushboolean(self.state, 0),
                    _ => ffi::lua_pushvalue(self.state, -1),
                }
                ffi::lua_rawseti_(self.state, ffi::LUA_REGISTRYINDEX, into.0.id());
            }
            found
        }
    }

    /// Reads an upvalue as [`Stack::read`] does a field. The function must answer to the `probe`.
    pub fn read_upvalue(
        &mut self,
        probe: &Slot,
        function: &Slot,
        index: u8,
        before: RawValue,
        into: &Slot,
    ) -> RawValue {
        let state = self.state;
        // SAFETY: the probe is checked to be a table, and has a first item. The call is protected, there is room for
        // its results, and it leaves at least one value.
        unsafe {
            let base = ffi::lua_gettop(state);
            assert!(self.push_slot(probe) == ffi::LUA_TTABLE && c_int::from(index) + 8 < ROOM);
            ffi::lua_pushboolean(state, 1);
            ffi::lua_rawseti_(state, base + 1, 1);
            self.push_slot(function);
            ffi::lua_pcall(state, 0, c_int::from(index) + 2, 0);
            let found = self.keep_if_new(ffi::lua_type(state, -1), before, into);
            ffi::lua_pushboolean(state, 0);
            ffi::lua_rawseti_(state, base + 1, 1);
            ffi::lua_settop(state, base);
            found
        }
    }

    /// Calls `visit` with each key of a table, in the order of `next`, up to `most` of them.
    fn each_key(&mut self, table: &Slot, most: usize, mut visit: impl FnMut(RawValue)) {
        if self.push_slot(table) == ffi::LUA_TTABLE {
            let mut left = most;
            let visit = |key: RawValue, _: RawValue| {
                left = left.checked_sub(1)?;
                visit(key);
                Some(())
            };
            // SAFETY: the top is a table, and there is room.
            unsafe { each_pair(self.state, ffi::lua_gettop(self.state), visit) };
        }
        // SAFETY: it pops what was pushed.
        unsafe { ffi::lua_settop(self.state, -2) };
    }

    /// How many keys a table has, counting no more than `most`.
    pub fn count_keys(&mut self, table: &Slot, most: usize) -> usize {
        let mut count = 0;
        self.each_key(table, most, |_| count += 1);
        count
    }

    /// A hash of a table's first `most` keys, in order.
    pub fn hash_keys(&mut self, table: &Slot, most: usize) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.each_key(table, most, |key| match key {
            RawValue::Number(number) => hasher.write_u64(number.to_bits()),
            RawValue::Text(address) => hasher.write_usize(address),
            _ => hasher.write_u8(0),
        });
        hasher.finish()
    }
}

/// Calls `visit` with each key and value, which are on top of the stack meanwhile, until it gives `None`.
///
/// # Safety
/// `table` is the absolute index of a table, and there is room for two more values.
#[inline(always)]
unsafe fn each_pair(
    state: *mut lua_State,
    table: c_int,
    mut visit: impl FnMut(RawValue, RawValue) -> Option<()>,
) -> Option<()> {
    let mut next = 0;
    loop {
        // SAFETY: by this function's contract.
        unsafe {
            next = ffi::lua_rawiter(state, table, next);
            if next < 0 {
                return Some(());
            }
            let visited =
                visit(raw_value(state, -2, ffi::lua_type(state, -2)), raw_value(state, -1, ffi::lua_type(state, -1)));
            ffi::lua_settop(state, -3);
            visited?;
        }
    }
}
