//! The values of number and string literals.

pub fn number(text: &str) -> Option<f64> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let whole = |digits: &str, radix: u32| u64::from_str_radix(digits, radix).ok().map(|n| n as f64);
    match text.split_at_checked(2) {
        Some(("0x", digits)) => whole(digits, 16),
        Some(("0b", digits)) => whole(digits, 2),
        _ => text.parse().ok(),
    }
}

/// The text between a literal's delimiters, with the common escapes read. `None` for the others.
pub fn text(literal: &str, long: bool) -> Option<String> {
    if long {
        return Some(literal.strip_prefix('\n').unwrap_or(literal).to_owned());
    }
    let (mut chars, mut out) = (literal.chars(), String::new());
    while let Some(c) = chars.next() {
        out.push(match c {
            '\\' => match chars.next()? {
                'n' | '\n' => '\n',
                't' => '\t',
                'r' => '\r',
                same @ ('\\' | '"' | '\'') => same,
                _ => return None,
            },
            c => c,
        });
    }
    Some(out)
}
