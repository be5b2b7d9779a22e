//! Passes sets of files between JavaScript and Rust.

use std::collections::BTreeMap;

use js_sys::{Map, Uint8Array};
use wasm_bindgen::prelude::*;

/// The bytes of files, by their paths.
pub type Files = BTreeMap<String, Vec<u8>>;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
/** The bytes of files, by their paths. */
export type Files = Map<string, Uint8Array<ArrayBuffer>>;
"#;

pub fn from_js(map: &Map) -> Files {
    let mut files = Files::new();
    map.for_each(&mut |bytes, path| {
        files.insert(path.as_string().unwrap_or_default(), bytes.unchecked_into::<Uint8Array>().to_vec());
    });
    files
}

pub fn to_js(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Map {
    let map = Map::new();
    files.into_iter().for_each(|(path, bytes)| _ = map.set(&path.into(), &Uint8Array::from(&bytes[..]).into()));
    map
}
