//! Walks through tables, with no metamethods.

use std::{ffi::c_int, marker::PhantomData};

use mlua::{ffi, lua_State};

use super::{ROOM, RawValue, Slot, Stack, raw_value, with_text};

/// A value that is on the stack for as long as this lasts. The methods for tables do nothing for other values.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    state: *mut lua_State,
    /// Absolute, as is that of the table of the watched.
    index: c_int,
    watched: c_int,
    pub value: RawValue,
    borrow: PhantomData<&'a ()>,
}

impl Stack {
    /// Calls `visit` with what a slot holds. Meanwhile there is no memory limit, so that watching can't fail.
    pub fn explore<T>(&mut self, from: &Slot, visit: impl FnOnce(Cursor) -> T) -> T {
        let limit = self.lua.set_memory_limit(0);
        self.push_watched();
        // SAFETY: it only reads the height.
        let watched = unsafe { ffi::lua_gettop(self.state) };
        let start = Cursor { state: self.state, index: watched, watched, value: RawValue::Nil, borrow: PhantomData };
        let of_type = self.push_slot(from);
        // SAFETY: a value of that type has just been pushed.
        let result = unsafe { start.visit_top(of_type, visit) };
        // SAFETY: it pops the table of the watched.
        unsafe { ffi::lua_settop(self.state, -2) };
        _ = limit.and_then(|limit| self.lua.set_memory_limit(limit));
        result
    }
}

impl Cursor<'_> {
    /// # Safety
    /// There is a value of this type at the absolute `index`, and it stays there while the result is used.
    #[inline(always)]
    unsafe fn at(self, index: c_int, of_type: c_int) -> Self {
        assert!(index + 8 < ROOM, "the tables nest too deeply");
        // SAFETY: by this function's contract.
        Self { index, value: unsafe { raw_value(self.state, index, of_type) }, ..self }
    }

    /// Visits the top of the stack, and pops it.
    ///
    /// # Safety
    /// It is of this type.
    #[inline(always)]
    unsafe fn visit_top<T>(self, of_type: c_int, visit: impl FnOnce(Cursor) -> T) -> T {
        // SAFETY: by this function's contract. Every method leaves the stack as it found it.
        unsafe {
            let result = visit(self.at(ffi::lua_gettop(self.state), of_type));
            ffi::lua_settop(self.state, -2);
            result
        }
    }

    fn is_table(self) -> bool {
        matches!(self.value, RawValue::Table(_))
    }

    #[inline]
    pub fn field(self, key: &Slot, visit: impl FnOnce(Cursor)) {
        if self.is_table() {
            // SAFETY: it is a table, and there is room.
            unsafe {
                ffi::lua_rawgeti_(self.state, ffi::LUA_REGISTRYINDEX, key.0.id());
                self.visit_top(ffi::lua_rawget(self.state, self.index), visit);
            }
        }
    }

    #[inline]
    pub fn item(self, key: i32, visit: impl FnOnce(Cursor)) {
        if self.is_table() {
            // SAFETY: it is a table, and there is room.
            unsafe { self.visit_top(ffi::lua_rawgeti_(self.state, self.index, key), visit) };
        }
    }

    /// It calls `visit` only if there is one.
    #[inline]
    pub fn metatable(self, visit: impl FnOnce(Cursor)) -> bool {
        // SAFETY: there is room, and a metatable is a table.
        unsafe {
            let found = self.is_table() && ffi::lua_getmetatable(self.state, self.index) != 0;
            if found {
                self.visit_top(ffi::LUA_TTABLE, visit);
            }
            found
        }
    }

    pub fn length(self) -> usize {
        // SAFETY: it is a table.
        if self.is_table() { unsafe { ffi::lua_objlen(self.state, self.index) } } else { 0 }
    }

    /// Calls `visit` with each key and value, in the order of `next`, for as long as it gives true.
    #[inline]
    pub fn entries(self, mut visit: impl FnMut(Cursor, Cursor) -> bool) {
        let mut next = if self.is_table() { 0 } else { -1 };
        while next >= 0 {
            // SAFETY: it is a table, and there is room for the two values, which are popped after the visit.
            unsafe {
                next = ffi::lua_rawiter(self.state, self.index, next);
                if next >= 0 {
                    let top = ffi::lua_gettop(self.state);
                    let [key, value] = [top - 1, top].map(|index| self.at(index, ffi::lua_type(self.state, index)));
                    next = if visit(key, value) { next } else { -1 };
                    ffi::lua_settop(self.state, -3);
                }
            }
        }
    }

    /// Calls `read` with its text, if it is a string of UTF-8.
    pub fn with_text<T>(self, read: impl FnOnce(&str) -> T) -> Option<T> {
        // SAFETY: it is on the stack.
        unsafe { with_text(self.state, self.index, read) }
    }

    pub fn is_function(self) -> bool {
        // SAFETY: it is on the stack.
        unsafe { ffi::lua_type(self.state, self.index) == ffi::LUA_TFUNCTION }
    }

    /// Puts it in a slot. It must not be nil.
    pub fn keep(self, into: &Slot) {
        assert!(!matches!(self.value, RawValue::Nil));
        // SAFETY: it is on the stack, and there is room. A slot's value exists already.
        unsafe {
            ffi::lua_pushvalue(self.state, self.index);
            ffi::lua_rawseti_(self.state, ffi::LUA_REGISTRYINDEX, into.0.id());
        }
    }

    #[inline]
    pub fn watch(self) {
        if self.is_table() {
            // SAFETY: both are tables, there is room, and there is no memory limit.
            unsafe {
                ffi::lua_pushvalue(self.state, self.index);
                ffi::lua_pushboolean(self.state, 1);
                ffi::lua_rawset(self.state, self.watched);
            }
        }
    }

    /// Watches it with an allowance of this many stores, which are noted with their keys.
    pub fn watch_items(self, allowance: u32) {
        if self.is_table() {
            // SAFETY: as for `watch`.
            unsafe {
                ffi::lua_pushvalue(self.state, self.index);
                ffi::lua_pushnumber(self.state, allowance.into());
                ffi::lua_rawset(self.state, self.watched);
            }
        }
    }

    /// The table of the watched.
    pub fn watched(self) -> Self {
        // SAFETY: it stays at the bottom for as long as any cursor lasts.
        unsafe { self.at(self.watched, ffi::LUA_TTABLE) }
    }
}
