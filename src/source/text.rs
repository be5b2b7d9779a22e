//! Scripts as editors save them.

#[cfg(any(not(target_family = "wasm"), feature = "editor"))]
pub use self::any_encoding::decode;
#[cfg(all(target_family = "wasm", not(feature = "editor")))]
pub use self::unicode_only::decode;

/// Whether a file that is not Unicode is read in a legacy encoding. If not, its stray bytes become U+FFFD.
pub const READS_LEGACY_ENCODINGS: bool = cfg!(any(not(target_family = "wasm"), feature = "editor"));

/// The text of a script's file as the runtime reads it, with `\n` for each line ending.
///
/// The file may be UTF-8, UTF-16 with a byte order mark, or in a legacy encoding such as Windows-1252.
pub fn decode_script(bytes: &[u8]) -> String {
    decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(any(not(target_family = "wasm"), feature = "editor"))]
mod any_encoding {
    use std::borrow::Cow;

    use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
    use encoding_rs::Encoding;

    /// The detector takes a region as a country's domain. With this region, it reads a doubtful file as Windows-1252.
    const WESTERN_EUROPE: &[u8] = b"fr";

    /// A file's text, the encoding that it is in, and whether any of it was malformed.
    pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding, bool) {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(Some(WESTERN_EUROPE), Utf8Detection::Allow).decode(bytes)
    }
}

/// The tables of legacy encodings would add a fifth to the npm package's size.
#[cfg(all(target_family = "wasm", not(feature = "editor")))]
mod unicode_only {
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen]
    extern "C" {
        /// The browser's decoder, which takes off a byte order mark.
        type TextDecoder;

        #[wasm_bindgen(constructor)]
        fn new(encoding: &str) -> TextDecoder;

        #[wasm_bindgen(method, js_name = decode)]
        fn text_of(this: &TextDecoder, bytes: &[u8]) -> String;
    }

    /// A file's text, and the name of its encoding.
    pub fn decode(bytes: &[u8]) -> (String, &'static str) {
        let encoding = match bytes {
            [0xff, 0xfe, ..] => "utf-16le",
            [0xfe, 0xff, ..] => "utf-16be",
            _ => "utf-8",
        };
        (TextDecoder::new(encoding).text_of(bytes), encoding)
    }
}
