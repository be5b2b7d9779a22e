//! What the module asks of the page.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
/** What the module asks of the page. A method must not call back into the module before it returns. */
export interface Page {
  /** A frame has been laid out, so files and the status may have changed. */
  frameEnded(): void;
  /** An export is ready. */
  download(name: string, bytes: Uint8Array<ArrayBuffer>): void;
  /** The module has panicked, and is about to trap. */
  panicked(message: string): void;
}
"#;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Page")]
    #[derive(Clone)]
    pub type Page;

    #[wasm_bindgen(method, js_name = frameEnded)]
    pub fn frame_ended(this: &Page);

    #[wasm_bindgen(method)]
    pub fn download(this: &Page, name: &str, bytes: Vec<u8>);

    #[wasm_bindgen(method)]
    pub fn panicked(this: &Page, message: &str);
}
