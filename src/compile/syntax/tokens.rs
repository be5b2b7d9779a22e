//! A script as tokens, for an editor that must keep all else in it as it is.

use std::ops::Range;

use full_moon::tokenizer::{StringLiteralQuoteType, TokenType};

use super::{depth::nested_tokens, plain::number_length, plain_spelling, strings};

/// What a [`Token`] is.
#[derive(Clone, Debug, PartialEq)]
pub enum TokenKind {
    /// An identifier.
    Name(String),
    /// A keyword, an operator or punctuation.
    Symbol(String),
    /// A number, with no sign.
    Number(f64),
    /// A string.
    Text(String),
    /// A comment of either kind.
    Comment,
    /// A part of an interpolated string, or a string that is not UTF-8.
    Other,
}

/// Anything but white space.
#[derive(Clone, Debug)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// Its bytes in the text.
    pub span: Range<usize>,
    /// From 1.
    pub line: u32,
    /// The brackets and blocks that are round it. Those that it opens or closes are not.
    pub depth: usize,
}

/// `None` if the text has something that is no token.
pub fn tokens(text: &str) -> Option<Vec<Token>> {
    // Each line ending becomes one line feed, and keeps its length.
    let mut text = text.replace("\r\n", "\n ").replace('\r', "\n");
    if text.starts_with("#!") {
        text.replace_range(..2, "--");
    }
    let mut tokens = Vec::new();
    let mut earlier_depth = 0;
    for nested in nested_tokens(&plain_spelling(&text)) {
        let mut span = nested.token.start_position().bytes()..nested.token.end_position().bytes();
        let depth = std::mem::replace(&mut earlier_depth, nested.depth).min(nested.depth);
        let kind = match nested.token.token_type() {
            TokenType::Eof => return Some(tokens),
            TokenType::SingleLineComment { .. } | TokenType::MultiLineComment { .. } => TokenKind::Comment,
            kind if kind.is_trivia() => continue,
            TokenType::Identifier { identifier } => TokenKind::Name(identifier.to_string()),
            TokenType::Symbol { symbol } => TokenKind::Symbol(symbol.to_string()),
            TokenType::Number { text: digits } => {
                // Its plain spelling is shorter by its underscores.
                span.end = span.start + number_length(&text.as_bytes()[span.start..]);
                strings::number(digits).map_or(TokenKind::Other, TokenKind::Number)
            }
            TokenType::StringLiteral { quote_type: StringLiteralQuoteType::Brackets, .. } => TokenKind::Other,
            TokenType::StringLiteral { literal, .. } => {
                strings::text(literal).map_or(TokenKind::Other, TokenKind::Text)
            }
            _ => TokenKind::Other,
        };
        tokens.push(Token { kind, span, line: nested.token.start_position().line() as u32, depth });
    }
    None
}
