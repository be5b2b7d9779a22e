//! Luau's own stack, for what is done for every instance in every step: calling, setting `e`'s fields, reading captured
//! values and the commonest natives. mlua takes a lock and makes a counted handle for each value that crosses, which
//! costs more than most scripts' own work.
//!
//! Nothing here allocates in Lua or raises a Lua error, except within a protected call.

#![allow(unsafe_code)]

use std::{
    cell::Cell,
    ffi::{CStr, c_int},
    ptr::null_mut,
    sync::OnceLock,
};

use mlua::{FromLua, Function, IntoLua, Lua, RegistryKey, Value, ffi, lua_State};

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

/// A value, as far as it can be told without a handle. Two that are equal are the same value, for as long as the
/// older is kept alive.
#[derive(Clone, Copy, Debug)]
pub enum Glimpse {
    Nil,
    Bool(bool),
    Number(f64),
    /// These three are addresses. Equal strings have the same one.
    Text(usize),
    Table(usize),
    Other(usize),
}

impl Glimpse {
    #[inline]
    pub fn number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// Whether it is the same as `other`, to the bit.
    #[inline]
    pub fn is(self, other: Self) -> bool {
        match (self, other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a.to_bits() == b.to_bits(),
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
unsafe fn glimpse(state: *mut lua_State, index: c_int, of_type: c_int) -> Glimpse {
    // SAFETY: by this function's contract. None of these converts the value.
    unsafe {
        match of_type {
            ffi::LUA_TNUMBER => Glimpse::Number(ffi::lua_tonumberx(state, index, null_mut())),
            ffi::LUA_TNIL | ffi::LUA_TNONE => Glimpse::Nil,
            ffi::LUA_TBOOLEAN => Glimpse::Bool(ffi::lua_toboolean(state, index) != 0),
            ffi::LUA_TSTRING => Glimpse::Text(ffi::lua_tostring(state, index).addr()),
            ffi::LUA_TTABLE => Glimpse::Table(ffi::lua_topointer(state, index).addr()),
            _ => Glimpse::Other(ffi::lua_topointer(state, index).addr()),
        }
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
}

/// The first four values that a call returned. The first is also in [`Stack::result`], unless it is nil or a number.
pub type Returned = [Glimpse; 4];

type Native = Box<dyn Fn(Args) -> Option<Option<f64>> + Send + Sync>;

pub struct Stack {
    lua: Lua,
    /// The main thread, on which at least `LUA_MINSTACK` places are free between calls. No method uses more.
    state: *mut lua_State,
    /// What the last call gave first, or raised.
    pub result: Slot,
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
        Ok(Self { lua: lua.clone(), state, result: Slot::new(lua, false)?, natives: Vec::new() })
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
    pub fn call(&mut self, function: &Slot, on_error: &Slot, args: &[Arg]) -> Result<Returned, Glimpse> {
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
            let at = |index: c_int| glimpse(state, index, ffi::lua_type(state, index));
            let first = at(base + 2);
            let returned = match first {
                _ if status != ffi::LUA_OK => Err(first),
                Glimpse::Nil => Ok([Glimpse::Nil; 4]),
                _ => Ok([first, at(base + 3), at(base + 4), at(base + 5)]),
            };
            if !matches!(first, Glimpse::Nil | Glimpse::Number(_)) {
                ffi::lua_pushvalue(state, base + 2);
                ffi::lua_rawseti_(state, ffi::LUA_REGISTRYINDEX, self.result.0.id());
            }
            ffi::lua_settop(state, base);
            returned
        }
    }

    /// What the last call gave first, as a value.
    pub fn result(&self, first: Glimpse) -> Value {
        match first {
            Glimpse::Nil => Value::Nil,
            Glimpse::Number(number) => Value::Number(number),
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
    pub fn read(&mut self, from: &Slot, read: Read, before: Glimpse, into: &Slot) -> Glimpse {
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
                _ => {
                    ffi::lua_pushnil(state);
                    ffi::LUA_TNIL
                }
            };
            let found = glimpse(state, -1, of_type);
            if !found.is(before) {
                if of_type == ffi::LUA_TNIL {
                    ffi::lua_pushboolean(state, 0)
                } else {
                    ffi::lua_pushvalue(state, -1)
                }
                ffi::lua_rawseti_(state, ffi::LUA_REGISTRYINDEX, into.0.id());
            }
            ffi::lua_settop(state, -3);
            found
        }
    }

    /// How many keys of a table are numbers and how many are not, counting no more than `most`.
    pub fn count_keys(&mut self, table: &Slot, most: usize) -> [usize; 2] {
        let mut counts = [0; 2];
        if self.push_slot(table) == ffi::LUA_TTABLE {
            let mut count = |key: Glimpse, _: Glimpse| {
                counts[usize::from(key.number().is_none())] += 1;
                (counts[0] + counts[1] < most).then_some(())
            };
            // SAFETY: the top is a table, and there is room.
            unsafe { each_pair(self.state, ffi::lua_gettop(self.state), &mut count) };
        }
        // SAFETY: it pops what was pushed.
        unsafe { ffi::lua_settop(self.state, -2) };
        counts
    }

    /// A Lua function that returns the number that `usual` gives, if any. If it gives `None`, the arguments go to
    /// `otherwise`, which can take its time and explain what is wrong with them.
    pub fn native(
        &mut self,
        usual: impl Fn(Args) -> Option<Option<f64>> + Send + Sync + 'static,
        otherwise: Function,
    ) -> mlua::Result<Function> {
        unsafe extern "C-unwind" fn enter(state: *mut lua_State) -> c_int {
            // SAFETY: the upvalues are as pushed below, and a function starts with `LUA_MINSTACK` places free. Nothing
            // that needs dropping is alive if the other function raises an error.
            unsafe {
                let usual = &*ffi::lua_tolightuserdata(state, ffi::lua_upvalueindex(2)).cast::<Native>();
                match usual(Args { state, borrow: std::marker::PhantomData }) {
                    Some(None) => 0,
                    Some(Some(number)) => {
                        ffi::lua_pushnumber(state, number);
                        1
                    }
                    None => {
                        ffi::lua_pushvalue(state, ffi::lua_upvalueindex(1));
                        ffi::lua_insert(state, 1);
                        ffi::lua_call(state, ffi::lua_gettop(state) - 1, ffi::LUA_MULTRET);
                        ffi::lua_gettop(state)
                    }
                }
            }
        }
        self.natives.push(Box::new(Box::new(usual)));
        let address = self.natives.last().map_or(null_mut(), |native| std::ptr::from_ref(&**native).cast_mut());
        // SAFETY: the closure takes the argument and the address, which holds for as long as Lua can be run.
        unsafe {
            self.lua.exec_raw(otherwise, |state| {
                ffi::lua_pushlightuserdata(state, address.cast());
                ffi::lua_pushcclosure(state, enter, 2);
            })
        }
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
    mut visit: impl FnMut(Glimpse, Glimpse) -> Option<()>,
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
                visit(glimpse(state, -2, ffi::lua_type(state, -2)), glimpse(state, -1, ffi::lua_type(state, -1)));
            ffi::lua_settop(state, -3);
            visited?;
        }
    }
}

/// The arguments of a native function, from 1.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    state: *mut lua_State,
    borrow: std::marker::PhantomData<&'a ()>,
}

/// A value in a table that is being gone through.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub value: Glimpse,
    args: Args<'a>,
}

impl Args<'_> {
    #[inline(always)]
    pub fn get(self, number: u8) -> Glimpse {
        assert!((1..=16).contains(&number));
        // SAFETY: an index within a function's first free places is acceptable.
        unsafe { glimpse(self.state, number.into(), ffi::lua_type(self.state, number.into())) }
    }

    /// Calls `visit` with each key and value of an argument. `None` if it gives that, or the argument is no table.
    #[inline(always)]
    pub fn each(self, number: u8, mut visit: impl FnMut(Glimpse, Entry) -> Option<()>) -> Option<()> {
        let Glimpse::Table(_) = self.get(number) else { return None };
        // SAFETY: it is a table, and there is room.
        unsafe { each_pair(self.state, number.into(), |key, value| visit(key, Entry { value, args: self })) }
    }

    /// Whether an argument can be written to, and has a metatable whose `key` is the string at `address`.
    #[inline]
    pub fn is_marked(self, number: u8, key: &Slot, address: usize) -> bool {
        let Glimpse::Table(_) = self.get(number) else { return false };
        // SAFETY: it is a table, and so is its metatable, which is popped.
        unsafe {
            if ffi::lua_getmetatable(self.state, number.into()) == 0 {
                return false;
            }
            let mark = self.field_of_top(Arg::Slot(key));
            ffi::lua_settop(self.state, -2);
            mark.is(Glimpse::Text(address)) && ffi::lua_getreadonly(self.state, number.into()) == 0
        }
    }

    /// # Safety
    /// The top of the stack is a table.
    unsafe fn field_of_top(self, key: Arg) -> Glimpse {
        // SAFETY: by this function's contract. It pops what it pushes.
        unsafe {
            match key {
                Arg::Slot(slot) => _ = ffi::lua_rawgeti_(self.state, ffi::LUA_REGISTRYINDEX, slot.0.id()),
                Arg::Number(number) => ffi::lua_pushnumber(self.state, number),
                Arg::Nil | Arg::Bool(_) => return Glimpse::Nil,
            }
            let found = glimpse(self.state, -1, ffi::lua_rawget(self.state, -2));
            ffi::lua_settop(self.state, -2);
            found
        }
    }
}

impl Entry<'_> {
    /// A field of it, if it is a table.
    pub fn field(self, key: Arg) -> Glimpse {
        // SAFETY: while it is being visited it is on top of the stack, and that is checked to be a table.
        unsafe {
            let is_table = ffi::lua_type(self.args.state, -1) == ffi::LUA_TTABLE;
            if is_table { self.args.field_of_top(key) } else { Glimpse::Nil }
        }
    }
}

thread_local! {
    /// How many of Luau's interrupts on this thread are still to pass unseen.
    static UNSEEN: Cell<u32> = const { Cell::new(0) };
}

/// Lets the next `count` interrupts on this thread pass without reaching the callback.
pub fn skip_interrupts(count: u32) {
    UNSEEN.set(count);
}

/// Makes [`skip_interrupts`] work for the callback that has been set with mlua. Luau interrupts at every call, return
/// and loop pass, which is too often for the way into a Rust closure.
pub fn filter_interrupts(stack: &mut Stack) {
    type Interrupt = unsafe extern "C-unwind" fn(*mut lua_State, c_int);
    static OF_MLUA: OnceLock<Option<Interrupt>> = OnceLock::new();
    unsafe extern "C-unwind" fn filter(state: *mut lua_State, gc: c_int) {
        match UNSEEN.get().checked_sub(1) {
            Some(left) => UNSEEN.set(left),
            // SAFETY: it is called just as Luau would have called it.
            None => OF_MLUA.get().copied().flatten().into_iter().for_each(|interrupt| unsafe { interrupt(state, gc) }),
        }
    }
    // SAFETY: the callbacks live as long as the state, and no Lua is running. mlua sets the same one in every state.
    unsafe {
        let interrupt = &mut (*ffi::lua_callbacks(stack.state)).interrupt;
        OF_MLUA.get_or_init(|| *interrupt);
        *interrupt = Some(filter);
    }
}
