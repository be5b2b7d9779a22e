//! Measures nesting from tokens alone, before any recursive parser sees the source.

use full_moon::{
    LuaVersion,
    tokenizer::{InterpolatedStringKind, Lexer, LexerResult, Symbol, TokenType},
};

use crate::{
    Limits,
    call_stack::{DEEPEST_SYNTAX, with_room},
};

/// Parsers recurse. Luau allows a chain of 1,000 operators in each level of brackets, so a long file can be very deep.
const LEAST_STACK: usize = 16 << 20;
const STACK_PER_BYTE: usize = 2 << 10;
const MOST_STACK: usize = 512 << 20;

/// Runs `work` on a stack that is deep enough to parse `source`. If the source is too deep, gives a line and a message.
///
/// `work` is told whether Luau may compile the source. In a browser it may only parse a source that could not be measured.
pub fn with_room_to_parse<T>(source: &str, limits: &Limits, work: impl FnOnce(bool) -> T) -> Result<T, (u32, String)> {
    let explain = |depth: Depth| match depth.nesting > limits.nesting {
        true => format!("this is nested deeper than the limit of {} levels (nesting)", limits.nesting),
        false => format!(
            "this is nested deeper than a browser's limit of {DEEPEST_SYNTAX} levels, of which each operator, call and \
             elseif in a chain is one (nesting); put parts of it in variables or functions"
        ),
    };
    let depth = Depth::of(source, limits.nesting, DEEPEST_SYNTAX).map_err(|(line, depth)| (line, explain(depth)))?;
    let bytes = LEAST_STACK.saturating_add(source.len().saturating_mul(STACK_PER_BYTE)).min(MOST_STACK);
    Ok(with_room(bytes, || work(!depth.is_in_doubt || DEEPEST_SYNTAX == usize::MAX)))
}

/// How deep a source is, or may be.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Depth {
    /// Levels of brackets and blocks.
    nesting: usize,
    /// No less than the depth of the syntax tree, in which each operator of a chain is a level.
    tree: usize,
    /// A token was malformed, so Luau may read the rest of the source in another way.
    is_in_doubt: bool,
}

/// What has been read within one pair of brackets, or one block.
#[derive(Default)]
struct Level {
    /// The operators, indexings and calls of the current expression, and the depth of the deepest brackets in that expression.
    links: usize,
    deepest_inner: usize,
    /// The `<` of the current statement that no `>` has closed. They may hold types, which a comma doesn't end.
    open_angles: usize,
    /// The `if` expressions whose `else` is yet to come.
    open_ifs: usize,
    /// Each `elseif` is within the branch before it.
    branches: usize,
    /// The depth of the deepest expression so far.
    deepest: usize,
}

impl Level {
    fn end_expression(&mut self) {
        *self = Self { open_ifs: self.open_ifs, branches: self.branches, deepest: self.deepest, ..Self::default() };
    }
}

impl Depth {
    /// Measures a source. If it passes either limit, the error has the line, and the depth up to that line.
    fn of(source: &str, most_nesting: usize, deepest_tree: usize) -> Result<Self, (u32, Self)> {
        let mut lexer = Lexer::new_lazy(source, LuaVersion::luau());
        let (mut depth, mut level, mut outer) = (Self::default(), Level::default(), Vec::new());
        // An `if` expression has no `end`. It is the `if` that stands where a value is expected. A `>` that closes a `<` may end a type, and so an
        // `if` after that `>` is taken for a block, which can only make the measure too high.
        let (mut expects_value, mut closes_angle) = (false, false);
        // The links and branches of the outer levels, which a parser is within even if their brackets are never closed.
        let mut enclosing = 0;
        while let Some(result) = lexer.process_next() {
            depth.is_in_doubt |= !matches!(result, LexerResult::Ok(_));
            let (LexerResult::Ok(token) | LexerResult::Recovered(token, _)) = result else { break };
            use Symbol::*;
            let symbol = match token.token_type() {
                kind if kind.is_trivia() => continue,
                TokenType::Symbol { symbol } => *symbol,
                TokenType::InterpolatedString { kind: InterpolatedStringKind::Begin, .. } => LeftBrace,
                TokenType::InterpolatedString { kind: InterpolatedStringKind::Middle, .. } => Comma,
                TokenType::InterpolatedString { kind: InterpolatedStringKind::End, .. } => RightBrace,
                _ => Nil,
            };
            let is_name = matches!(token.token_type(), TokenType::Identifier { .. });
            let follows_angle = std::mem::replace(&mut closes_angle, symbol == GreaterThan && level.open_angles > 0);
            // No type has a number in it.
            if matches!(token.token_type(), TokenType::Number { .. }) {
                level.open_angles = 0;
            }
            match symbol {
                If if expects_value && !follows_angle => {
                    (level.open_ifs, level.links) = (level.open_ifs + 1, level.links + 1)
                }
                LeftParen | LeftBrace | LeftBracket | Function | Do | Repeat | If => {
                    // Brackets after a value call or index that value, and a block there starts a statement.
                    match symbol {
                        _ if expects_value => {}
                        LeftParen | LeftBrace | LeftBracket => level.links += 1,
                        _ => level.end_expression(),
                    }
                    enclosing += 1 + level.links + level.branches;
                    outer.push(std::mem::take(&mut level));
                }
                RightParen | RightBrace | RightBracket | End | Until => {
                    if let Some(around) = outer.pop() {
                        let inner = std::mem::replace(&mut level, around);
                        enclosing -= 1 + level.links + level.branches;
                        level.deepest_inner = level.deepest_inner.max(inner.deepest + 1);
                    }
                }
                ElseIf if level.open_ifs > 0 => level.links += 1,
                ElseIf => {
                    level.branches += 1;
                    level.end_expression();
                }
                Comma if level.open_angles > 0 => {}
                Comma | Semicolon | Equal | Local | For | While | Return => level.end_expression(),
                Nil if is_name && !expects_value => level.end_expression(),
                // A string after a value calls that value.
                Nil => level.links += usize::from(!expects_value),
                LessThan => (level.open_angles, level.links) = (level.open_angles + 1, level.links + 1),
                GreaterThan => {
                    (level.open_angles, level.links) = (level.open_angles.saturating_sub(1), level.links + 1)
                }
                True | False | Then | Else => {}
                _ => level.links += 1,
            }
            expects_value = match symbol {
                Then | Else => level.open_ifs > 0,
                RightParen | RightBrace | RightBracket | End | Do | Repeat | Semicolon | Break => false,
                Nil | True | False | Ellipsis | QuestionMark => false,
                _ => true,
            };
            level.open_ifs -= usize::from(symbol == Else && expects_value);
            level.deepest = level.deepest.max(level.branches + level.links + level.deepest_inner);
            depth.nesting = depth.nesting.max(outer.len());
            depth.tree = depth.tree.max(enclosing + level.deepest);
            if depth.nesting > most_nesting || depth.tree > deepest_tree {
                return Err((token.start_position().line() as u32, depth));
            }
        }
        Ok(depth)
    }
}

#[cfg(test)]
mod tests {
    use super::Depth;

    fn depth(source: &str) -> Depth {
        Depth::of(source, usize::MAX, usize::MAX).unwrap()
    }

    #[test]
    fn blocks_and_brackets_count_but_if_expressions_and_text_do_not() {
        let passed = Depth::of("if a then\n for i = 1, 2 do\n f({}) end end", 3, 99);
        assert_eq!(passed.map_err(|(line, depth)| (line, depth.nesting)), Err((3, 4)));
        assert_eq!(depth(&"x = if a then 1 else if b then 2 else 3 -- (((\n y = '((('".repeat(9)).nesting, 0);
    }

    #[test]
    fn every_kind_of_chain_makes_the_tree_deep() {
        let links = [" + 1", " .. a", ".b", ":c()", "[1]", "(1, 2)", "{ a = 1 }", "'a'", " and not a", " :: T", " < a"];
        let others = [" or if a then b else c", " + f(function() local a = 1 end)", " + `{a}{b}`", " :: T?"];
        for link in links.into_iter().chain(others) {
            assert!(depth(&format!("x = a{}", link.repeat(50))).tree >= 50, "{link}");
            let nested = format!("x = {}a{}", "(".repeat(10), format!("{})", link.repeat(50)).repeat(10));
            assert!(depth(&nested).tree >= 500, "{link}");
        }
        let starts =
            [("if a then", " x = 1 elseif a then"), ("type T = ", "A<B, "), ("type T = ", "(A, B) -> "), ("x =", " -")];
        for (start, link) in starts {
            assert!(depth(&format!("{start}{}", link.repeat(50))).tree >= 50, "{link}");
        }
    }

    #[test]
    fn a_block_is_never_taken_for_an_if_expression() {
        assert_eq!(depth(&"x = a > if b then 1 else 2 ".repeat(200)).nesting, 0);
        assert_eq!(depth(&"local a: A<B<c>> if a then ".repeat(50)).nesting, 50);
        assert!(depth(&format!("x = if a then function() {}", "if b then if c then end ".repeat(50))).nesting > 50);
    }

    #[test]
    fn a_long_file_or_list_is_not_deep() {
        let statements =
            "local a = b.c + 1 f(a) a.b += 2 if a < b then g'x' else h{} end for i = 1, 2 do end function k() end ";
        for each in statements.split_inclusive("end ").chain([
            "f(a) ",
            "a.b += 2 ",
            "while a do end ",
            "x = if a then 1 elseif b then 2 else 3 ",
        ]) {
            assert!(depth(&each.repeat(1000)).tree < 12, "{each}");
        }
        assert!(depth(&format!("x = {{ a < 2, {} }}", "-1, ".repeat(1000))).tree < 12);
        assert!(depth(&format!("x = {{ {} }}", "{ 1, -2 }, a.b * 3, c = d < e, ".repeat(1000))).tree < 12);
    }
}
