//! Functions that Lua calls with no handles, and their arguments.

use std::{ffi::c_int, ptr::null_mut};

use mlua::{Function, ffi, lua_State};

use super::{Arg, RawValue, Slot, Stack, each_pair, raw_value, with_text};

/// What a native returns to Lua: how many numbers, and then those numbers.
pub type Numbers = (usize, [f64; 4]);
pub type Native = Box<dyn Fn(Args) -> Option<Numbers> + Send + Sync>;

impl Stack {
    /// A Lua function that returns the numbers that `usual` gives. If it gives `None`, the arguments go to
    /// `otherwise`, which can take its time and explain what is wrong with them.
    pub fn native<const N: usize>(
        &mut self,
        usual: impl Fn(Args) -> Option<[f64; N]> + Send + Sync + 'static,
        otherwise: Function,
    ) -> mlua::Result<Function> {
        unsafe extern "C-unwind" fn enter(state: *mut lua_State) -> c_int {
            // SAFETY: the upvalues are as pushed below, and a function starts with `LUA_MINSTACK` places free. Nothing
            // that needs dropping is alive if the other function raises an error.
            unsafe {
                let usual = &*ffi::lua_tolightuserdata(state, ffi::lua_upvalueindex(2)).cast::<Native>();
                match usual(Args { state, borrow: std::marker::PhantomData }) {
                    Some((count, numbers)) => {
                        numbers[..count].iter().for_each(|&number| ffi::lua_pushnumber(state, number));
                        count as c_int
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
        let padded = |numbers: [f64; N]| (N, std::array::from_fn(|at| numbers.get(at).copied().unwrap_or_default()));
        self.natives.push(Box::new(Box::new(move |args| usual(args).map(padded))));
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

/// The arguments of a native function, from 1.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    state: *mut lua_State,
    borrow: std::marker::PhantomData<&'a ()>,
}

/// A value in a table that is being gone through.
#[derive(Clone, Copy)]
pub struct TableValue<'a> {
    pub value: RawValue,
    args: Args<'a>,
}

impl Args<'_> {
    #[inline(always)]
    pub fn get(self, number: u8) -> RawValue {
        assert!((1..=16).contains(&number));
        // SAFETY: an index within a function's first free places is acceptable.
        unsafe { raw_value(self.state, number.into(), ffi::lua_type(self.state, number.into())) }
    }

    /// Calls `read` with an argument's text, if it is a string of UTF-8.
    pub fn with_text<T>(self, number: u8, read: impl FnOnce(&str) -> T) -> Option<T> {
        let RawValue::Text(_) = self.get(number) else { return None };
        // SAFETY: the argument exists.
        unsafe { with_text(self.state, number.into(), read) }
    }

    /// Calls `visit` with each key and value of an argument. `None` if it gives that, or the argument is no table.
    #[inline(always)]
    pub fn each(self, number: u8, mut visit: impl FnMut(RawValue, TableValue) -> Option<()>) -> Option<()> {
        let RawValue::Table(_) = self.get(number) else { return None };
        // SAFETY: it is a table, and there is room.
        unsafe { each_pair(self.state, number.into(), |key, value| visit(key, TableValue { value, args: self })) }
    }

    /// Whether an argument can be written to, and has a metatable whose `key` is the string at `address`.
    #[inline]
    pub fn is_marked(self, number: u8, key: &Slot, address: usize) -> bool {
        let RawValue::Table(_) = self.get(number) else { return false };
        // SAFETY: it is a table, and so is its metatable, which is popped.
        unsafe {
            if ffi::lua_getmetatable(self.state, number.into()) == 0 {
                return false;
            }
            let mark = self.field_of_top(Arg::Slot(key));
            ffi::lua_settop(self.state, -2);
            mark.is(RawValue::Text(address)) && ffi::lua_getreadonly(self.state, number.into()) == 0
        }
    }

    /// # Safety
    /// The top of the stack is a table.
    unsafe fn field_of_top(self, key: Arg) -> RawValue {
        // SAFETY: by this function's contract. It pops what it pushes.
        unsafe {
            match key {
                Arg::Slot(slot) => _ = ffi::lua_rawgeti_(self.state, ffi::LUA_REGISTRYINDEX, slot.0.id()),
                Arg::Number(number) => ffi::lua_pushnumber(self.state, number),
                Arg::Nil | Arg::Bool(_) => return RawValue::Nil,
            }
            let found = raw_value(self.state, -1, ffi::lua_rawget(self.state, -2));
            ffi::lua_settop(self.state, -2);
            found
        }
    }
}

impl TableValue<'_> {
    /// Calls `read` with its text, if it is a string of UTF-8.
    pub fn with_text<T>(self, read: impl FnOnce(&str) -> T) -> Option<T> {
        // SAFETY: while it is being visited it is on top of the stack.
        unsafe { with_text(self.args.state, -1, read) }
    }

    /// Calls `read` with one of its items, if it is a table.
    pub fn with_item<T>(self, number: u8, read: impl FnOnce(TableValue) -> Option<T>) -> Option<T> {
        let state = self.args.state;
        // SAFETY: while it is being visited it is on top of the stack, and that is checked to be a table. The item takes
        // its place there until it is popped, and there is room for that and for what reading it pushes.
        unsafe {
            if ffi::lua_type(state, -1) != ffi::LUA_TTABLE || ffi::lua_checkstack(state, 3) == 0 {
                return None;
            }
            let value = raw_value(state, -1, ffi::lua_rawgeti_(state, -1, number.into()));
            let result = read(TableValue { value, args: self.args });
            ffi::lua_settop(state, -2);
            result
        }
    }

    /// A field of it, if it is a table.
    pub fn field(self, key: Arg) -> RawValue {
        // SAFETY: while it is being visited it is on top of the stack, and that is checked to be a table.
        unsafe {
            let is_table = ffi::lua_type(self.args.state, -1) == ffi::LUA_TTABLE;
            if is_table { self.args.field_of_top(key) } else { RawValue::Nil }
        }
    }
}
