//! How a call that can fail tells TypeScript.
//!
//! wasm-bindgen returns a `Result` or an `Option` in a new array, which would be garbage in each frame. So a call gives
//! `undefined` or an id if it succeeds, and a `Failure` if it doesn't.

use moonspark::{Diagnostic, Error};
use wasm_bindgen::prelude::*;

use crate::values::record;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = "
export interface Diagnostic { path: string; line: number | undefined; message: string }
export interface Fault { diagnostic: Diagnostic; text: string }
export type Failure = string | Fault;
";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Failure | undefined")]
    pub type Outcome;

    #[wasm_bindgen(typescript_type = "Failure | bigint")]
    pub type IdOutcome;
}

pub fn diagnostic(diagnostic: &Diagnostic) -> JsValue {
    record(&[
        ("path", diagnostic.path().into()),
        ("line", diagnostic.line().into()),
        ("message", diagnostic.message().into()),
    ])
}

pub fn fault(error: &Diagnostic) -> JsValue {
    record(&[("diagnostic", diagnostic(error)), ("text", format!("{error:#}").into())])
}

fn failure(error: Error) -> JsValue {
    match error {
        Error::Script(error) => fault(&error),
        error => error.to_string().into(),
    }
}

pub fn outcome(result: Result<(), Error>) -> Outcome {
    result.map_or_else(failure, |()| JsValue::UNDEFINED).unchecked_into()
}

pub fn id_outcome(result: Result<u64, Error>) -> IdOutcome {
    result.map_or_else(failure, JsValue::from).unchecked_into()
}
