//! A file's bytes beside its text, so that a part of it can be changed without encoding the rest again.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// What takes the place of a span of the text.
pub struct Splice {
    pub span: Range<usize>,
    pub piece: Piece,
}

pub enum Piece {
    Text(String),
    /// The bytes of another span of the same file.
    Copy(Range<usize>),
}

impl Splice {
    /// The new text. `old` is the text that is being spliced.
    pub fn text(&self, old: &str) -> String {
        match &self.piece {
            Piece::Text(text) => text.clone(),
            Piece::Copy(span) => old[span.clone()].into(),
        }
    }
}

pub struct Encoded {
    pub bytes: Vec<u8>,
    /// It has the file's own line endings.
    pub text: String,
    encoding: &'static Encoding,
    /// For each byte of the text that starts or follows an ASCII character, where that is in the file.
    offsets: Vec<usize>,
}

impl Encoded {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self::in_encoding(crate::tools::decode(&bytes).1, bytes)
    }

    fn in_encoding(encoding: &'static Encoding, bytes: Vec<u8>) -> Self {
        let unit = if is_wide(encoding) { 2 } else { 1 };
        let mut decoder = encoding.new_decoder_with_bom_removal();
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let mut offsets = Vec::new();
        let mut start = Encoding::for_bom(&bytes).map_or(0, |mark| mark.1);
        for (end, byte) in (1..).zip(&bytes) {
            _ = decoder.decode_to_string(&[*byte], &mut text, end == bytes.len());
            if offsets.len() < text.len() {
                offsets.resize(text.len(), start);
                // It may have come out together with what stands for a broken character before it.
                if text.as_bytes()[text.len() - 1].is_ascii() {
                    offsets[text.len() - 1] = end - unit;
                }
                start = end;
            }
        }
        offsets.push(bytes.len());
        Self { bytes, text, encoding, offsets }
    }

    /// If not, new text must be ASCII, or come from the file itself.
    pub fn is_unicode(&self) -> bool {
        self.encoding == UTF_8 || is_wide(self.encoding)
    }

    /// The splices are in order, and don't overlap.
    pub fn spliced(&self, splices: &[Splice]) -> Self {
        let mut bytes = Vec::new();
        let mut kept = 0;
        for Splice { span, piece } in splices {
            bytes.extend(&self.bytes[kept..self.offsets[span.start]]);
            match (piece, self.encoding) {
                (Piece::Copy(span), _) => bytes.extend(&self.bytes[self.offsets[span.start]..self.offsets[span.end]]),
                (Piece::Text(text), wide) if wide == UTF_16LE => {
                    bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes))
                }
                (Piece::Text(text), wide) if wide == UTF_16BE => {
                    bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes))
                }
                (Piece::Text(text), narrow) => bytes.extend(&*narrow.encode(text).0),
            }
            kept = self.offsets[span.end];
        }
        bytes.extend(&self.bytes[kept..]);
        Self::in_encoding(self.encoding, bytes)
    }
}

fn is_wide(encoding: &'static Encoding) -> bool {
    [UTF_16LE, UTF_16BE].contains(&encoding)
}
