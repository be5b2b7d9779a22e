//! Measures nesting from tokens alone, before any recursive parser sees the source.

use full_moon::{
    LuaVersion,
    tokenizer::{InterpolatedStringKind, Lexer, LexerResult, Symbol, TokenType},
};

/// The line where brackets and blocks first nest deeper than `limit`.
pub fn too_deep(source: &str, limit: usize) -> Option<u32> {
    let mut lexer = Lexer::new_lazy(source, LuaVersion::luau());
    let mut depth = 0usize;
    // An `if` expression has no `end`. It is the `if` that stands where a value is expected.
    let mut expects_value = false;
    let mut open_if_expressions = 0usize;
    while let Some(LexerResult::Ok(token) | LexerResult::Recovered(token, _)) = lexer.process_next() {
        let symbol = match token.token_type() {
            kind if kind.is_trivia() => continue,
            TokenType::Symbol { symbol } => *symbol,
            TokenType::InterpolatedString { kind: InterpolatedStringKind::Begin, .. } => Symbol::LeftBrace,
            TokenType::InterpolatedString { kind: InterpolatedStringKind::Middle, .. } => Symbol::Comma,
            TokenType::InterpolatedString { kind: InterpolatedStringKind::End, .. } => Symbol::RightBrace,
            _ => Symbol::Nil,
        };
        use Symbol::*;
        match symbol {
            If if expects_value => open_if_expressions += 1,
            LeftParen | LeftBrace | LeftBracket | Function | Do | Repeat | If => depth += 1,
            RightParen | RightBrace | RightBracket | End | Until => depth = depth.saturating_sub(1),
            _ => {}
        }
        expects_value = match symbol {
            Then | Else => open_if_expressions > 0,
            RightParen | RightBrace | RightBracket | End | Do | Repeat | Semicolon | Break => false,
            Nil | True | False | Ellipsis | QuestionMark => false,
            _ => true,
        };
        open_if_expressions -= usize::from(symbol == Else && expects_value);
        if depth > limit {
            return Some(token.start_position().line() as u32);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::too_deep;

    #[test]
    fn blocks_and_brackets_count_but_if_expressions_and_text_do_not() {
        assert_eq!(too_deep("if a then\n for i = 1, 2 do\n f({}) end end", 3), Some(3));
        assert_eq!(too_deep(&"x = if a then 1 else if b then 2 else 3 -- (((\n y = '((('".repeat(9), 1), None);
    }
}
