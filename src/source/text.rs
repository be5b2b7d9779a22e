//! Scripts as editors save them.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// The detector takes a region as a country's domain. With this one, it reads a doubtful file as Windows-1252.
const WESTERN_EUROPE: &[u8] = b"fr";

/// The text of a script's file as the runtime reads it, with `\n` for each line ending.
///
/// The file may be UTF-8, UTF-16 with a byte order mark, or in a legacy encoding such as Windows-1252.
pub fn decode_script(bytes: &[u8]) -> String {
    let text = encoding_of(bytes).decode(bytes).0;
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The encoding that a script's file is read in.
pub fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    Encoding::for_bom(bytes).map_or(detector.guess(Some(WESTERN_EUROPE), Utf8Detection::Allow), |marked| marked.0)
}
