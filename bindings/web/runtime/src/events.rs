//! A runtime's events as JavaScript objects.

use moonspark::Event;
use wasm_bindgen::prelude::*;

use crate::{
    outcome::fault,
    runtime::Core,
    values::{list, record, to_js},
};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = "
export type CoreEvent =
  | { type: 'finish'; instance: bigint }
  | { type: 'signal'; instance: bigint; name: string; args: unknown; step: number }
  | { type: 'reload' | 'slow'; effect: bigint }
  | { type: 'error'; effect: bigint; instance: bigint | undefined; fault: Fault }
  | { type: 'unknown' };
";

fn event(event: &Event) -> JsValue {
    let of_type = |name: &str| ("type", name.into());
    match event {
        Event::Finished { instance, .. } => record(&[of_type("finish"), ("instance", instance.to_bits().into())]),
        Event::Signal { instance, name, args, step, .. } => record(&[
            of_type("signal"),
            ("instance", instance.to_bits().into()),
            ("name", name.into()),
            ("args", to_js(args)),
            ("step", (*step as f64).into()),
        ]),
        Event::Reloaded { effect, .. } => record(&[of_type("reload"), ("effect", effect.to_bits().into())]),
        Event::Slowed { effect, .. } => record(&[of_type("slow"), ("effect", effect.to_bits().into())]),
        Event::Error { effect, instance, error, .. } => record(&[
            of_type("error"),
            ("effect", effect.to_bits().into()),
            ("instance", instance.map(|id| id.to_bits()).into()),
            ("fault", fault(error)),
        ]),
        _ => record(&[of_type("unknown")]),
    }
}

#[wasm_bindgen]
impl Core {
    /// What has happened since the last call, or `undefined` if nothing has.
    #[wasm_bindgen(unchecked_return_type = "CoreEvent[] | undefined")]
    pub fn take_events(&mut self) -> JsValue {
        let events = self.runtime.take_events();
        if events.is_empty() { JsValue::UNDEFINED } else { list(&events, event) }
    }
}
