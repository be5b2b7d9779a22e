//! Rewrites the few spellings that Luau accepts and our parser doesn't. Every byte keeps its place.

use std::ops::Range;

use full_moon::{
    LuaVersion,
    tokenizer::{Lexer, LexerResult, Symbol, TokenType},
};

/// `source` with no attributes, no underscores in numbers, and spaces for form feeds and vertical tabs.
pub fn plain_spelling(source: &str) -> String {
    // With letters for its digits and underscores, every number is made of names, and the lexer can't refuse it.
    let masked = source.replace(|c: char| c.is_ascii_digit() || c == '_', "z").replace(['\x0b', '\x0c'], " ");
    let mut lexer = Lexer::new_lazy(&masked, LuaVersion::luau());
    let mut bytes = source.as_bytes().to_vec();
    let mut attribute = None;
    let mut end_of_number = 0;
    while let Some(LexerResult::Ok(token) | LexerResult::Recovered(token, _)) = lexer.process_next() {
        let range = token.start_position().bytes()..token.end_position().bytes();
        match (token.token_type(), &mut attribute) {
            (TokenType::Eof, _) => break,
            (TokenType::Symbol { symbol: Symbol::AtSign }, None) => {
                attribute = Some(0);
                blank(&mut bytes, range);
            }
            (kind, Some(depth)) => {
                *depth += i32::from(*kind == TokenType::Symbol { symbol: Symbol::LeftBracket });
                *depth -= i32::from(*kind == TokenType::Symbol { symbol: Symbol::RightBracket });
                attribute.take_if(|depth| *depth == 0);
                blank(&mut bytes, range);
            }
            (TokenType::Whitespace { .. }, _) => bytes[range.clone()].copy_from_slice(masked[range].as_bytes()),
            (TokenType::Identifier { .. }, _)
                if range.start >= end_of_number && bytes[range.start].is_ascii_digit() =>
            {
                end_of_number = range.start + number_length(&bytes[range.start..]);
                let digits = source[range.start..end_of_number].replace('_', "");
                blank(&mut bytes, range.start..end_of_number);
                bytes[range.start..][..digits.len()].copy_from_slice(digits.as_bytes());
            }
            _ => {}
        }
    }
    String::from_utf8(bytes).expect("only whole tokens are replaced")
}

/// The line of the first token that has some character, other than a comment.
pub fn first_line_with(source: &str, wanted: char) -> Option<u32> {
    let source = plain_spelling(source);
    let mut lexer = Lexer::new_lazy(&source, LuaVersion::luau());
    while let Some(LexerResult::Ok(token) | LexerResult::Recovered(token, _)) = lexer.process_next() {
        let text = source.get(token.start_position().bytes()..token.end_position().bytes());
        if !token.token_type().is_trivia() && text.is_some_and(|text| text.contains(wanted)) {
            return Some(token.start_position().line() as u32);
        }
    }
    None
}

fn blank(bytes: &mut [u8], range: Range<usize>) {
    bytes[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// How much of some text Luau takes as one number.
pub fn number_length(text: &[u8]) -> usize {
    let run =
        |from: usize, is_part: fn(&u8) -> bool| from + text[from..].iter().take_while(|byte| is_part(byte)).count();
    let mantissa = run(0, |byte| byte.is_ascii_digit() || b"._".contains(byte));
    let has_sign = matches!(text[mantissa..], [b'e' | b'E', b'+' | b'-', ..]);
    run(mantissa + if has_sign { 2 } else { 0 }, |byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

#[cfg(test)]
mod tests {
    use super::plain_spelling;

    #[test]
    fn code_is_respelled_but_strings_and_comments_are_not() {
        let source = "@[deprecated {use = 'é]'}]\x0c@native f(1e+_5, 0_x1_f, a_1, '1_0 @[') -- 1_0";
        assert_eq!(plain_spelling(source), " ".repeat(36) + "f(1e+5 , 0x1f  , a_1, '1_0 @[') -- 1_0");
    }
}
