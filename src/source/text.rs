//! Scripts as editors save them.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// The detector takes a region as a country's domain. With this region, it reads a doubtful file as Windows-1252.
const WESTERN_EUROPE: &[u8] = b"fr";

/// The text of a script's file as the runtime reads it, with `\n` for each line ending.
///
/// The file may be UTF-8, UTF-16 with a byte order mark, or in a legacy encoding such as Windows-1252.
pub fn decode_script(bytes: &[u8]) -> String {
    decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// A file's text, the encoding that it is in, and whether any of it was malformed.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding, bool) {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(Some(WESTERN_EUROPE), Utf8Detection::Allow).decode(bytes)
}
