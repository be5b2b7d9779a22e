//! Makes an [`Outline`] from tokens. It needs no more of Lua's grammar than where an expression ends.

use std::collections::HashMap;

use moonspark::{
    Limits,
    tools::{self, Token, TokenKind},
};

use super::{
    Literal,
    outline::{Field, Form, Node, Outline, Root, Rooted},
};

/// The functions of `fx` whose results are only their arguments, described.
const DESCRIBERS: [&str; 11] =
    ["range", "curve", "gradient", "circle", "ring", "box", "line", "ellipse", "polygon", "mask", "param"];
/// The symbols that can end a value.
const ENDS: [&str; 8] = [")", "}", "]", "end", "nil", "true", "false", "..."];
/// The keywords that can follow a value within an expression.
const JOINTS: [&str; 5] = ["and", "or", "then", "else", "elseif"];
const MOST_COMPUTED_TEXT: usize = 200;

struct Parser<'a> {
    text: &'a str,
    /// With no comments.
    tokens: Vec<Token>,
}

/// It is empty if the text can't be a script.
pub fn outline(text: &str) -> Outline {
    let is_shallow = |tokens: &Vec<Token>| tokens.iter().all(|token| token.depth <= Limits::default().nesting);
    let all = tools::tokens(text).filter(is_shallow).unwrap_or_default();
    let (comments, tokens): (Vec<_>, _) = all.into_iter().partition(|token| token.kind == TokenKind::Comment);
    let parser = Parser { text, tokens };
    let mut roots = Vec::new();
    for (at, token) in parser.tokens.iter().enumerate() {
        match parser.symbol(at) {
            "local" if token.depth == 0 => roots.extend(parser.locals(at)),
            "{" => roots.extend(parser.root_table(at)),
            _ => {}
        }
    }
    let mut seen = HashMap::new();
    for Rooted { root, .. } in &mut roots {
        let count = seen.entry(root.clone()).or_insert(0);
        let (Root::Emitter(_, number) | Root::Effect(number) | Root::Local(_, number)) = root;
        *number = std::mem::replace(count, *count + 1);
    }
    Outline { roots, comments: comments.into_iter().map(|comment| comment.span).collect() }
}

pub fn parse_literal(text: &str) -> Option<Literal> {
    let parser = Parser { text, tokens: tools::tokens(text)? };
    parser.node(0, parser.tokens.len())?.literal()
}

impl Parser<'_> {
    /// Empty if it is none.
    fn symbol(&self, at: usize) -> &str {
        if let Some(Token { kind: TokenKind::Symbol(symbol), .. }) = self.tokens.get(at) { symbol } else { "" }
    }

    fn name(&self, at: usize) -> Option<&str> {
        if let TokenKind::Name(name) = &self.tokens.get(at)?.kind { Some(name) } else { None }
    }

    /// The name after `fx.`, if that is here.
    fn of_fx(&self, at: usize) -> Option<&str> {
        self.name(at + 2).filter(|_| self.name(at) == Some("fx") && self.symbol(at + 1) == ".")
    }

    /// The token that closes the bracket here.
    fn closing(&self, at: usize) -> Option<usize> {
        (at + 1..self.tokens.len()).find(|&next| self.tokens[next].depth <= self.tokens[at].depth)
    }

    /// The token after the expression or the type that starts here.
    fn end_of(&self, start: usize) -> usize {
        let Some(depth) = self.tokens.get(start).map(|token| token.depth) else { return start };
        let starts_a_statement = |at: usize| {
            let is_word = self.name(at).is_some() || self.symbol(at).starts_with(char::is_alphabetic);
            let follows_a_value = self.symbol(at - 1).is_empty() || ENDS.contains(&self.symbol(at - 1));
            is_word && follows_a_value && self.tokens[at - 1].depth == depth && !JOINTS.contains(&self.symbol(at))
        };
        let ends = |&at: &usize| match self.tokens[at].depth.cmp(&depth) {
            std::cmp::Ordering::Equal => matches!(self.symbol(at), "," | ";" | "=") || starts_a_statement(at),
            order => order.is_lt(),
        };
        (start + 1..self.tokens.len()).find(ends).unwrap_or(self.tokens.len())
    }

    /// `None` if there are no tokens from `start` up to `end`.
    fn node(&self, start: usize, end: usize) -> Option<Node> {
        let tokens = self.tokens.get(start..end)?;
        let span = tokens.first()?.span.start..tokens.last()?.span.end;
        let computed = || {
            let words = self.text[span.clone()].split_whitespace().flat_map(|word| word.chars().chain([' ']));
            Form::Computed(words.take(MOST_COMPUTED_TEXT).collect::<String>().trim_end().into())
        };
        Some(Node { form: self.form(start, end).unwrap_or_else(computed), span })
    }

    fn form(&self, start: usize, end: usize) -> Option<Form> {
        let plain = |literal| Some(Form::Plain(literal));
        match (self.symbol(start), end - start, &self.tokens[end - 1].kind) {
            (_, 1, &TokenKind::Number(number)) if number.is_finite() => plain(Literal::Number(number)),
            ("-", 2, &TokenKind::Number(number)) if number.is_finite() => plain(Literal::Number(-number)),
            (_, 1, TokenKind::Text(text)) => plain(Literal::Text(text.clone())),
            (word @ ("true" | "false"), 1, _) => plain(Literal::Bool(word == "true")),
            ("{", ..) if self.closing(start)? + 1 == end => Some(Form::Table(self.fields(start + 1, end - 1)?)),
            _ => {
                let function = self.of_fx(start).filter(|function| DESCRIBERS.contains(function))?.into();
                let has_parentheses = self.symbol(start + 3) == "(" && self.closing(start + 3)? + 1 == end;
                let args = match has_parentheses {
                    true => self.fields(start + 4, end - 1)?.into_iter().map(|field| field.value).collect(),
                    false if self.symbol(start + 3) == "{" || end == start + 4 => vec![self.node(start + 3, end)?],
                    false => return None,
                };
                Some(Form::Call { function, args, has_parentheses })
            }
        }
    }

    /// Those between a pair of brackets.
    fn fields(&self, mut at: usize, end: usize) -> Option<Vec<Field>> {
        let mut fields = Vec::new();
        while at < end {
            let name = self.name(at).filter(|_| self.symbol(at + 1) == "=");
            let start = if name.is_some() { at + 2 } else { at };
            let is_separator = |&next: &usize| {
                self.tokens[next].depth == self.tokens[at].depth && matches!(self.symbol(next), "," | ";")
            };
            let stop = (start..end).find(is_separator);
            fields.push(Field {
                name: name.map(str::to_owned),
                start: self.tokens[at].span.start,
                line: self.tokens[at].line,
                value: self.node(start, stop.unwrap_or(end))?,
                separator: stop.map(|stop| self.tokens[stop].span.clone()),
            });
            at = stop.unwrap_or(end) + 1;
        }
        Some(fields)
    }

    /// The table that opens here, if it is one of keys.
    fn root_table(&self, at: usize) -> Option<Rooted> {
        let call = at.checked_sub(if self.symbol(at.wrapping_sub(1)) == "(" { 4 } else { 3 });
        let call = call.filter(|&call| matches!(self.of_fx(call), Some("effect" | "emitter" | "beam")));
        let end = self.closing(at)?;
        let is_name =
            |key: usize| self.name(key) == Some("name") && self.tokens[key].depth == self.tokens[at].depth + 1;
        if call.is_none() && !(at + 1..end).any(is_name) {
            return None;
        }
        let node = self.node(at, end + 1)?;
        let root = match (call.and_then(|call| self.of_fx(call)), node.field("name").map(|name| &name.value.form)) {
            (Some("effect"), _) => Root::Effect(0),
            (_, Some(Form::Plain(Literal::Text(name)))) => Root::Emitter(Some(name.clone()), 0),
            (function, _) => function.map(|_| Root::Emitter(None, 0))?,
        };
        Some(Rooted { root, lines: self.tokens[call.unwrap_or(at)].line..self.tokens[at].line + 1, node })
    }

    /// Those of the statement that starts here.
    fn locals(&self, mut at: usize) -> Vec<Rooted> {
        let mut names = Vec::new();
        while let Some(name) = self.name(at + 1).filter(|_| names.is_empty() || self.symbol(at) == ",") {
            names.push(name);
            at = if self.symbol(at + 2) == ":" { self.end_of(at + 3) } else { at + 2 };
        }
        let separators = ["="].into_iter().chain(std::iter::repeat(","));
        let local = |(name, separator): (&str, &str)| {
            let start = Some(at + 1).filter(|_| self.symbol(at) == separator)?;
            at = self.end_of(start);
            let line = self.tokens.get(start)?.line;
            Some(Rooted { root: Root::Local(name.into(), 0), lines: line..line + 1, node: self.node(start, at)? })
        };
        names.into_iter().zip(separators).map_while(local).collect()
    }
}
