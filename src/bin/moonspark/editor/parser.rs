//! Makes an [`Outline`] from full_moon's syntax tree.

use std::{collections::HashMap, ops::Range};

use full_moon::{
    ast::{self, Expression, FunctionArgs, Suffix},
    tokenizer::{StringLiteralQuoteType::Brackets, Token, TokenReference, TokenType},
    visitors::Visitor,
};
use moonspark::tools::{self, literals};

use super::{Field, Form, Literal, Node, Outline, Root, outline::Rooted};

/// The functions of `fx` whose results are only their arguments, described.
const DESCRIBERS: [&str; 11] =
    ["range", "curve", "gradient", "circle", "ring", "box", "line", "ellipse", "polygon", "mask", "param"];
const MOST_COMPUTED_TEXT: usize = 200;

#[derive(Default)]
struct Outliner<'a> {
    text: &'a str,
    /// The calls of `fx.effect`, `fx.emitter` and `fx.beam`, by where the table of each starts: its root and its line.
    calls: HashMap<usize, (Root, u32)>,
    outline: Outline,
}

/// The outline is empty if the text has a syntax error.
pub fn outline(text: &str) -> Outline {
    let mut outliner = Outliner { text, ..Outliner::default() };
    tools::with_syntax_tree(text, |tree| {
        tree.nodes().stmts().for_each(|statement| outliner.add_locals(statement));
        outliner.visit_ast(tree);
    });
    let mut seen = HashMap::new();
    for Rooted { root, .. } in &mut outliner.outline.roots {
        let count = seen.entry(root.clone()).or_insert(0);
        let (Root::Emitter(_, number) | Root::Effect(number) | Root::Local(_, number)) = root;
        *number = std::mem::replace(count, *count + 1);
    }
    outliner.outline.comments.sort_by_key(|comment| comment.start);
    outliner.outline
}

/// The function's name and the arguments, if a call is exactly `fx.name(...)`.
fn call_of_fx(call: &ast::FunctionCall) -> Option<(String, &FunctionArgs)> {
    let is_fx = matches!(call.prefix(), ast::Prefix::Name(table) if table.token().to_string() == "fx");
    match call.suffixes().collect::<Vec<_>>()[..] {
        [Suffix::Index(ast::Index::Dot { name, .. }), Suffix::Call(ast::Call::AnonymousCall(args))] if is_fx => {
            Some((name.token().to_string(), args))
        }
        _ => None,
    }
}

/// A quoted string, a boolean, or a number times `sign`.
fn plain(token: &TokenReference, sign: f64) -> Option<Form> {
    Some(Form::Plain(match token.token_type() {
        TokenType::Number { text } => Literal::Number(sign * literals::number(text).filter(|it| it.is_finite())?),
        TokenType::StringLiteral { quote_type: Brackets, .. } => return None,
        TokenType::StringLiteral { literal, .. } => Literal::Text(literals::text(literal)?),
        _ => Literal::Bool(token.token().to_string().parse().ok()?),
    }))
}

/// The byte and the line where some syntax starts.
fn start(syntax: impl full_moon::node::Node) -> (usize, u32) {
    let position = syntax.start_position().unwrap_or_default();
    (position.bytes(), position.line() as u32)
}

impl Visitor for Outliner<'_> {
    fn visit_token(&mut self, token: &Token) {
        if let TokenType::SingleLineComment { .. } | TokenType::MultiLineComment { .. } = token.token_type() {
            self.outline.comments.push(token.start_position().bytes()..token.end_position().bytes());
        }
    }

    fn visit_function_call(&mut self, call: &ast::FunctionCall) {
        let (root, args) = match call_of_fx(call) {
            Some((function, args)) if function == "effect" => (Root::Effect(0), args),
            Some((function, args)) if ["emitter", "beam", "canvas"].contains(&&*function) => {
                (Root::Emitter(None, 0), args)
            }
            _ => return,
        };
        let first = if let FunctionArgs::Parentheses { arguments, .. } = args { arguments.iter().next() } else { None };
        if let (FunctionArgs::TableConstructor(table), _) | (_, Some(Expression::TableConstructor(table))) =
            (args, first)
        {
            self.calls.insert(start(table).0, (root, start(call).1));
        }
    }

    fn visit_table_constructor(&mut self, table: &ast::TableConstructor) {
        let node = self.table(table);
        let line = start(table).1;
        let call = self.calls.remove(&node.span.start);
        let lines = call.as_ref().map_or(line, |call| call.1)..line + 1;
        let root = match (call, node.field("name").map(|name| &name.value.form)) {
            (Some((effect @ Root::Effect(_), _)), _) => effect,
            (_, Some(Form::Plain(Literal::Text(name)))) => Root::Emitter(Some(name.clone()), 0),
            (Some((nameless, _)), _) => nameless,
            (None, _) => return,
        };
        self.outline.roots.push(Rooted { root, lines, node });
    }
}

impl Outliner<'_> {
    /// The end that full_moon gives for some syntax leaves out a closing bracket, so this finds the last token.
    fn span(&self, syntax: impl full_moon::node::Node) -> Range<usize> {
        let end = |token: &TokenReference| match (token.token_type(), start(token).0) {
            // A number in the tree is shorter by its underscores.
            (TokenType::Number { .. }, first) => first + tools::number_length(&self.text.as_bytes()[first..]),
            _ => token.token().end_position().bytes(),
        };
        start(&syntax).0..syntax.tokens().rev().map(end).max().unwrap_or_default()
    }

    fn add_locals(&mut self, statement: &ast::Stmt) {
        let ast::Stmt::LocalAssignment(locals) = statement else { return };
        for (name, value) in locals.names().iter().zip(locals.expressions()) {
            let (root, line) = (Root::Local(name.token().to_string(), 0), start(value).1);
            self.outline.roots.push(Rooted { root, lines: line..line + 1, node: self.node(value) });
        }
    }

    fn node(&self, expression: &Expression) -> Node {
        let form = match expression {
            Expression::TableConstructor(table) => return self.table(table),
            Expression::Number(token) | Expression::String(token) | Expression::Symbol(token) => plain(token, 1.0),
            Expression::UnaryOperator { unop: ast::UnOp::Minus(_), expression }
                if let Expression::Number(token) = &**expression =>
            {
                plain(token, -1.0)
            }
            Expression::FunctionCall(call) => self.describer(call),
            _ => None,
        };
        self.node_of(form, expression)
    }

    /// Syntax with no `form` is computed.
    fn node_of(&self, form: Option<Form>, syntax: impl full_moon::node::Node) -> Node {
        let span = self.span(syntax);
        let computed = || {
            let words = self.text[span.clone()].split_whitespace().flat_map(|word| word.chars().chain([' ']));
            Form::Computed(words.take(MOST_COMPUTED_TEXT).collect::<String>().trim_end().into())
        };
        Node { form: form.unwrap_or_else(computed), span }
    }

    fn describer(&self, call: &ast::FunctionCall) -> Option<Form> {
        let (function, written) = call_of_fx(call).filter(|call| DESCRIBERS.contains(&&*call.0))?;
        let args = match written {
            FunctionArgs::Parentheses { arguments, .. } => arguments.iter().map(|arg| self.node(arg)).collect(),
            FunctionArgs::TableConstructor(table) => vec![self.table(table)],
            FunctionArgs::String(token) => vec![self.node_of(plain(token, 1.0), token)],
            _ => return None,
        };
        Some(Form::Call { function, args, has_parentheses: matches!(written, FunctionArgs::Parentheses { .. }) })
    }

    fn table(&self, table: &ast::TableConstructor) -> Node {
        let fields = table.fields().pairs().map(|pair| {
            let (name, value) = match pair.value() {
                ast::Field::NameKey { key, value, .. } => (Some(key.token().to_string()), self.node(value)),
                ast::Field::NoKey(value) => (None, self.node(value)),
                with_brackets => (None, self.node_of(None, with_brackets)),
            };
            let (start, line) = start(pair.value());
            Field { name, start, line, value, separator: pair.punctuation().map(|it| self.span(it)) }
        });
        Node { form: Form::Table(fields.collect()), span: self.span(table.braces()) }
    }
}
