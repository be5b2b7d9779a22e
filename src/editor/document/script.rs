//! One version of a file.

use std::sync::Arc;

use super::{Outline, encoded::Encoded, parser::outline};

pub struct Script {
    pub(super) file: Encoded,
    pub outline: Outline,
}

impl Script {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Arc<Self> {
        Self::of(Encoded::new(bytes.into()))
    }

    pub(super) fn of(file: Encoded) -> Arc<Self> {
        Arc::new(Self { outline: outline(&file.text), file })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.file.bytes
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }

    /// From 1.
    pub fn line_of(&self, place: usize) -> u32 {
        let before = &self.text()[..place];
        (1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()) as u32
    }

    /// The words of the line comment that ends just above the line of `place`.
    pub fn comment_above(&self, place: usize) -> Option<&str> {
        let line = self.text()[..place].rfind(['\r', '\n'])?;
        let end = self.text()[..line].trim_end_matches('\r').len();
        let comment = self.outline.comments.iter().find(|comment| (comment.start..=comment.end).contains(&end))?;
        Some(self.text()[comment.clone()].trim_start_matches('-').trim())
    }
}
