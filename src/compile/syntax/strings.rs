//! The values of number and string literals.

/// The value of a number that has no underscores.
pub fn number(text: &str) -> Option<f64> {
    let text = text.to_ascii_lowercase();
    let whole = |digits: &str, radix: u32| u64::from_str_radix(digits, radix).ok().map(|n| n as f64);
    match text.split_at_checked(2) {
        Some(("0x", digits)) => whole(digits, 16),
        Some(("0b", digits)) => whole(digits, 2),
        _ => text.parse().ok(),
    }
}

/// The text between long brackets.
pub fn long_text(literal: &str) -> String {
    literal.strip_prefix('\n').unwrap_or(literal).to_owned()
}

/// The text between quotes, with its escapes read. `None` if those make bytes that are not UTF-8.
pub fn text(literal: &str) -> Option<String> {
    let mut out = Vec::new();
    let mut rest = literal;
    while let Some((before, escape)) = rest.split_once('\\') {
        out.extend(before.bytes());
        let mut chars = escape.chars();
        let first = chars.next()?;
        rest = chars.as_str();
        let character = match first {
            'z' => {
                rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '\x0b');
                continue;
            }
            '0'..='9' | 'x' => {
                let decimals = escape.bytes().take(3).take_while(u8::is_ascii_digit).count();
                let (digits, after) = if first == 'x' { rest.split_at_checked(2)? } else { escape.split_at(decimals) };
                out.push(u8::from_str_radix(digits, if first == 'x' { 16 } else { 10 }).ok()?);
                rest = after;
                continue;
            }
            'u' => {
                let (digits, after) = rest.strip_prefix('{')?.split_once('}')?;
                rest = after;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
            }
            other => "abtnvfr".find(other).map_or(other, |code| char::from(7 + code as u8)),
        };
        out.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }
    out.extend(rest.bytes());
    String::from_utf8(out).ok()
}
