//! Plain data, to and from C.

use std::{
    ffi::{CStr, c_char},
    ptr,
};

use self::moonspark_value_kind::*;
use super::{
    arena::Arena,
    pointers::{array, text},
    status::{Outcome, invalid},
};
use crate::{Error, Limits, Value};

/// What [`Limits::argument_bytes`] counts for each value, besides its text.
const VALUE_BYTES: usize = 32;

/// What a moonspark_value holds.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum moonspark_value_kind {
    /// Nothing.
    MOONSPARK_VALUE_NIL = 0,
    /// `boolean`.
    MOONSPARK_VALUE_BOOL = 1,
    /// `number`.
    MOONSPARK_VALUE_NUMBER = 2,
    /// `text`.
    MOONSPARK_VALUE_TEXT = 3,
    /// `color`. A script sees a table with r, g, b and a.
    MOONSPARK_VALUE_COLOR = 4,
    /// `items`: a table whose keys are 1, 2, 3 and so on.
    MOONSPARK_VALUE_LIST = 5,
    /// `items`, each with a `key`: any other table.
    MOONSPARK_VALUE_MAP = 6,
}

const KINDS: [moonspark_value_kind; 7] = [
    MOONSPARK_VALUE_NIL,
    MOONSPARK_VALUE_BOOL,
    MOONSPARK_VALUE_NUMBER,
    MOONSPARK_VALUE_TEXT,
    MOONSPARK_VALUE_COLOR,
    MOONSPARK_VALUE_LIST,
    MOONSPARK_VALUE_MAP,
];

/// The arguments of an event or signal, or a param's value. Only the fields that its kind names are read; in one
/// that the library gives, the others are zero.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct moonspark_value {
    /// Its name, if it is an item of a map.
    pub key: *const c_char,
    /// A moonspark_value_kind.
    pub kind: u32,
    pub boolean: bool,
    pub number: f64,
    pub text: *const c_char,
    /// sRGB red, green, blue and alpha, from 0 to 1.
    pub color: [f64; 4],
    pub items: *const moonspark_value,
    pub item_count: usize,
}

/// The item of a map that has `key`. NULL if it has none, or if `map` is NULL or not a map, so calls can nest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_field(map: Option<&moonspark_value>, key: *const c_char) -> *const moonspark_value {
    let Some(map) = map.filter(|map| map.kind == MOONSPARK_VALUE_MAP as u32 && !key.is_null()) else {
        return ptr::null();
    };
    // SAFETY: a map's items are null or an array of that length.
    let items = unsafe { array(map.items, map.item_count, "items") }.unwrap_or_default();
    // SAFETY: neither key is null, so both are strings.
    let found =
        items.iter().find(|item| !item.key.is_null() && unsafe { CStr::from_ptr(item.key) == CStr::from_ptr(key) });
    found.map_or(ptr::null(), ptr::from_ref)
}

impl Arena {
    pub(super) fn value(&mut self, value: &Value) -> moonspark_value {
        let of = |kind: moonspark_value_kind| moonspark_value { kind: kind as u32, ..Default::default() };
        let (kind, items): (_, Vec<_>) = match value {
            Value::Nil => return of(MOONSPARK_VALUE_NIL),
            &Value::Bool(boolean) => return moonspark_value { boolean, ..of(MOONSPARK_VALUE_BOOL) },
            &Value::Number(number) => return moonspark_value { number, ..of(MOONSPARK_VALUE_NUMBER) },
            Value::Text(text) => return moonspark_value { text: self.text(text), ..of(MOONSPARK_VALUE_TEXT) },
            &Value::Color(color) => return moonspark_value { color, ..of(MOONSPARK_VALUE_COLOR) },
            Value::List(items) => (MOONSPARK_VALUE_LIST, items.iter().map(|item| self.value(item)).collect()),
            Value::Map(fields) => {
                let fields =
                    fields.iter().map(|(key, item)| moonspark_value { key: self.text(key), ..self.value(item) });
                (MOONSPARK_VALUE_MAP, fields.collect())
            }
        };
        moonspark_value { item_count: items.len(), items: self.array(items), ..of(kind) }
    }
}

/// Copies the host's values, measuring as it goes so that a cycle ends at a limit.
pub(super) struct Reader<'a> {
    limits: &'a Limits,
    is_shared: bool,
    size: usize,
}

impl<'a> Reader<'a> {
    /// For an event's arguments.
    pub fn new(limits: &'a Limits) -> Self {
        Self { limits, is_shared: false, size: 0 }
    }

    pub fn of_shared(limits: &'a Limits) -> Self {
        Self { limits, is_shared: true, size: 0 }
    }

    fn spend(&mut self, size: usize, depth: usize) -> Outcome {
        self.size += size;
        let Limits { nesting, argument_bytes, shared_bytes, .. } = *self.limits;
        let (what, most, name) = match self.is_shared {
            true => ("the shared values would", shared_bytes, "shared_bytes"),
            false => ("args", argument_bytes, "argument_bytes"),
        };
        let passed = match (depth > nesting, self.size > most) {
            (true, _) => format!("{nesting} levels (nesting)"),
            (_, true) => format!("{most} bytes ({name})"),
            _ => return Ok(()),
        };
        Err(Error::Limit(format!("{what} pass the limit of {passed}")).into())
    }

    /// # Safety
    /// `given` is null or a string.
    unsafe fn text(&mut self, given: *const c_char, name: &str) -> Outcome<String> {
        // SAFETY: the caller's promise.
        let given = unsafe { text(given, name) }?;
        self.spend(given.len(), 0).map(|()| given.to_owned())
    }

    /// # Safety
    /// The pointers that the kind of `value` names follow the header's rules, and so on down.
    pub unsafe fn read(&mut self, value: &moonspark_value, depth: usize) -> Outcome<Value> {
        let tables = [MOONSPARK_VALUE_LIST as u32, MOONSPARK_VALUE_MAP as u32, MOONSPARK_VALUE_COLOR as u32];
        self.spend(VALUE_BYTES, depth + usize::from(tables.contains(&value.kind)))?;
        let kind =
            KINDS.get(value.kind as usize).ok_or_else(|| invalid(format!("{} is no kind of value", value.kind)))?;
        // SAFETY: each arm follows only the pointers that its kind names.
        Ok(unsafe {
            let items = || array(value.items, value.item_count, "a value's items").map(<[_]>::iter);
            match kind {
                MOONSPARK_VALUE_NIL => Value::Nil,
                MOONSPARK_VALUE_BOOL => Value::Bool(value.boolean),
                MOONSPARK_VALUE_NUMBER => Value::Number(value.number),
                MOONSPARK_VALUE_TEXT => Value::Text(self.text(value.text, "a value's text")?),
                MOONSPARK_VALUE_COLOR => Value::Color(value.color),
                MOONSPARK_VALUE_LIST => {
                    Value::List(items()?.map(|item| self.read(item, depth + 1)).collect::<Outcome<_>>()?)
                }
                MOONSPARK_VALUE_MAP => Value::Map(
                    items()?
                        .map(|item| Ok((self.text(item.key, "a map item's key")?, self.read(item, depth + 1)?)))
                        .collect::<Outcome<_>>()?,
                ),
            }
        })
    }
}
