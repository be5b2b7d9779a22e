//! JSON that is safe to show in a terminal.

use std::io::{self, Write};

use moonspark::tools::is_control_code;
use serde::Serialize;
use serde_json::{Serializer, ser::Formatter};

/// JSON itself escapes only the C0 codes. This escapes the other control codes too, so a parser reads the same text.
struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        let mut written = 0;
        for (at, code) in text.char_indices().filter(|(_, character)| is_control_code(*character)) {
            write!(out, "{}\\u{:04x}", &text[written..at], u32::from(code))?;
            written = at + code.len_utf8();
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

pub fn write(out: &mut impl Write, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, Escaping))?)
}

pub fn to_string(value: &serde_json::Value) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes, value).expect("a JSON value can be written to memory");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}
