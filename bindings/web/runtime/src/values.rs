//! Plain data, to and from JavaScript.
//!
//! Reading a JavaScript object can run the game's getters. So TypeScript walks a value and pushes its parts on a stack
//! here, innermost first, and the call that takes the value pops it.

use std::cell::RefCell;

use js_sys::{Array, Object};
use moonspark::Value;
use wasm_bindgen::prelude::*;

thread_local! {
    static STACK: RefCell<Vec<Value>> = RefCell::default();
}

fn push(value: Value) {
    STACK.with_borrow_mut(|stack| stack.push(value));
}

pub fn pop() -> Value {
    STACK.with_borrow_mut(Vec::pop).unwrap_or_default()
}

fn pop_many(count: usize) -> Vec<Value> {
    STACK.with_borrow_mut(|stack| stack.split_off(stack.len().saturating_sub(count)))
}

#[wasm_bindgen]
pub fn push_nil() {
    push(Value::Nil);
}

#[wasm_bindgen]
pub fn push_boolean(value: bool) {
    push(value.into());
}

#[wasm_bindgen]
pub fn push_number(value: f64) {
    push(value.into());
}

#[wasm_bindgen]
pub fn push_text(value: String) {
    push(value.into());
}

/// Makes a list of the last `count` values.
#[wasm_bindgen]
pub fn end_list(count: usize) {
    push(pop_many(count).into());
}

/// Makes a map of the last `count` pairs of a key and a value.
#[wasm_bindgen]
pub fn end_map(count: usize) {
    let mut parts = pop_many(2 * count).into_iter();
    let mut fields = std::collections::BTreeMap::new();
    while let (Some(Value::Text(key)), Some(value)) = (parts.next(), parts.next()) {
        fields.insert(key, value);
    }
    push(Value::Map(fields));
}

#[wasm_bindgen]
pub fn stack_height() -> usize {
    STACK.with_borrow(Vec::len)
}

/// Drops the parts of a value that has turned out to be unusable.
#[wasm_bindgen]
pub fn truncate_stack(height: usize) {
    STACK.with_borrow_mut(|stack| stack.truncate(height));
}

pub fn list<T>(items: &[T], convert: fn(&T) -> JsValue) -> JsValue {
    items.iter().map(convert).collect::<Array>().into()
}

/// An object with these fields. A script chooses some keys, and one such as `__proto__` is a field like any other.
pub fn record(fields: &[(&str, JsValue)]) -> JsValue {
    let entries = list(fields, |(key, value)| Array::of2(&JsValue::from(*key), value).into());
    Object::from_entries(&entries).map_or(JsValue::UNDEFINED, Into::into)
}

pub fn to_js(value: &Value) -> JsValue {
    match value {
        Value::Bool(on) => (*on).into(),
        Value::Number(number) => (*number).into(),
        Value::Text(text) => text.into(),
        Value::Color(parts) => list(parts, |&part| part.into()),
        Value::List(items) => list(items, to_js),
        Value::Map(fields) => record(&fields.iter().map(|(key, field)| (&**key, to_js(field))).collect::<Vec<_>>()),
        _ => JsValue::UNDEFINED,
    }
}
