//! Makes an [`Outline`] from full_moon's syntax tree.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use full_moon::{
    ast::{self, BinOp, Expression, FunctionArgs, Suffix},
    node::Node as Syntax,
    tokenizer::{StringLiteralQuoteType::Brackets, Token, TokenReference, TokenType},
    visitors::Visitor,
};

use super::{Field, Form, Invocation, Literal, Node, Outline, Root, outline::Rooted};
use crate::tools::{self, literals};

/// The functions of `fx` whose results are only their arguments, described.
const DESCRIBERS: [&str; 11] =
    ["range", "curve", "gradient", "circle", "ring", "box", "line", "ellipse", "polygon", "mask", "param"];
/// The methods whose first argument is an emitter's name.
const NAMING_METHODS: [&str; 2] = ["emit", "set_mask"];
const MOST_COMPUTED_TEXT: usize = 200;

#[derive(Default)]
struct Outliner<'a> {
    text: &'a str,
    /// The calls of `fx` that take a table of keys, by where the table starts: its root if it has any, and the call's line.
    calls: HashMap<usize, (Option<Root>, u32)>,
    /// The variables that are given to `emit` as a name, and the strings that any variable is given by `local` or `for`.
    naming_variables: HashSet<String>,
    bound_strings: Vec<(String, Node, u32)>,
    /// Each loop variable, with a name that is written in its loop's header.
    loops: Vec<(String, String)>,
    outline: Outline,
}

/// The outline is empty if the text has a syntax error.
pub fn outline(text: &str) -> Outline {
    let mut outliner = Outliner { text, ..Outliner::default() };
    tools::with_syntax_tree(text, |tree| {
        let block = tree.nodes();
        block.stmts().for_each(|statement| outliner.add_locals(statement));
        if let Some(ast::LastStmt::Return(statement)) = block.last_stmt()
            && let Some(value) = statement.returns().iter().next()
        {
            outliner.outline.returned = Some(outliner.node(value));
            outliner.add_preset(value);
        }
        outliner.outline.first_statement = crate::compile::syntax::start_of(block).map(|position| position.bytes());
        outliner.visit_ast(tree);
    });
    let Outliner { mut outline, mut naming_variables, bound_strings, mut loops, .. } = outliner;
    loops.retain(|(variable, _)| naming_variables.contains(variable));
    naming_variables.extend(loops.into_iter().map(|(_, list)| list));
    let mut seen = HashMap::new();
    for Rooted { root, .. } in &mut outline.roots {
        let count = seen.entry(root.clone()).or_insert(0);
        let (Root::Emitter(_, number) | Root::Effect(number) | Root::Local(_, number) | Root::Preset(_, number)) = root;
        *number = std::mem::replace(count, *count + 1);
    }
    let named = bound_strings.into_iter().filter(|bound| naming_variables.contains(&bound.0));
    outline.mentions.extend(named.map(|(_, node, line)| (node, line)));
    outline.comments.sort_by_key(|comment| comment.start);
    outline
}

/// The function's name and the arguments, if a call is exactly `library.name(...)`.
fn call_of<'a>(library: &str, call: &'a ast::FunctionCall) -> Option<(String, &'a FunctionArgs)> {
    let is_its = matches!(call.prefix(), ast::Prefix::Name(table) if table.token().to_string() == library);
    match call.suffixes().collect::<Vec<_>>()[..] {
        [Suffix::Index(ast::Index::Dot { name, .. }), Suffix::Call(ast::Call::AnonymousCall(args))] if is_its => {
            Some((name.token().to_string(), args))
        }
        _ => None,
    }
}

fn first_argument(args: &FunctionArgs) -> Option<&Expression> {
    if let FunctionArgs::Parentheses { arguments, .. } = args { arguments.iter().next() } else { None }
}

/// The table that is a call's first argument.
fn table_argument(args: &FunctionArgs) -> Option<&ast::TableConstructor> {
    match (args, first_argument(args)) {
        (FunctionArgs::TableConstructor(table), _) | (_, Some(Expression::TableConstructor(table))) => Some(table),
        _ => None,
    }
}

/// A quoted string, a boolean or a number.
fn plain(token: &TokenReference) -> Option<Literal> {
    Some(match token.token_type() {
        TokenType::Number { text } => Literal::Number(literals::number(text).filter(|it| it.is_finite())?),
        TokenType::StringLiteral { quote_type: Brackets, .. } => return None,
        TokenType::StringLiteral { literal, .. } => Literal::Text(literals::text(literal)?),
        _ => Literal::Bool(token.token().to_string().parse().ok()?),
    })
}

/// The byte and the line where some syntax starts.
fn start(syntax: impl Syntax) -> (usize, u32) {
    let position = crate::compile::syntax::start_of(&syntax).unwrap_or_default();
    (position.bytes(), position.line() as u32)
}

impl Visitor for Outliner<'_> {
    fn visit_token(&mut self, token: &Token) {
        let span = token.start_position().bytes()..token.end_position().bytes();
        match token.token_type() {
            TokenType::SingleLineComment { .. } | TokenType::MultiLineComment { .. } => {
                self.outline.comments.push(span)
            }
            TokenType::StringLiteral { .. } | TokenType::InterpolatedString { .. }
                if self.text[span.clone()].contains(['\r', '\n']) =>
            {
                self.outline.long_strings.push(span)
            }
            _ => {}
        }
    }

    fn visit_identifier(&mut self, token: &Token) {
        *self.outline.identifiers.entry(token.to_string()).or_default() += 1;
    }

    fn visit_function_call(&mut self, call: &ast::FunctionCall) {
        let Some((function, args)) = call_of("fx", call) else { return };
        let root = match &*function {
            "effect" => Some(Root::Effect(0)),
            "emitter" | "beam" | "canvas" => Some(Root::Emitter(None, 0)),
            "behavior" => None,
            _ => return,
        };
        let Some(table) = table_argument(args) else { return };
        self.calls.insert(start(table).0, (root, start(call).1));
        for field in table.fields().iter().filter(|_| function == "effect") {
            if let ast::Field::NoKey(item) = field {
                self.add_preset(item);
            }
        }
    }

    fn visit_table_constructor(&mut self, table: &ast::TableConstructor) {
        let node = self.table(table);
        let line = start(table).1;
        let call = self.calls.remove(&node.span.start);
        let lines = call.as_ref().map_or(line, |call| call.1)..line + 1;
        let root = match (call.map(|call| call.0), node.field("name").map(|name| &name.value.form)) {
            (Some(None), _) => return,
            (Some(Some(effect @ Root::Effect(_))), _) => effect,
            (_, Some(Form::Plain(Literal::Text(name)))) => Root::Emitter(Some(name.clone()), 0),
            (Some(Some(nameless)), _) => nameless,
            (None, _) => return,
        };
        self.outline.roots.push(Rooted { root, lines, node, statement: None });
    }

    fn visit_method_call(&mut self, call: &ast::MethodCall) {
        let is_naming = NAMING_METHODS.contains(&&*call.name().token().to_string());
        first_argument(call.args()).filter(|_| is_naming).into_iter().for_each(|name| self.add_mention(name));
    }

    /// A behavior is given an emitter's name as `emit = "dust"`.
    fn visit_field(&mut self, field: &ast::Field) {
        if let ast::Field::NameKey { key, value, .. } = field
            && key.token().to_string() == "emit"
        {
            self.add_mention(value);
        }
    }

    fn visit_local_assignment(&mut self, locals: &ast::LocalAssignment) {
        locals.names().iter().for_each(|name| self.declare(name));
        for (name, value) in locals.names().iter().zip(locals.expressions()) {
            let items = if let Expression::TableConstructor(table) = value { Some(table.fields()) } else { None };
            let items = items
                .into_iter()
                .flatten()
                .filter_map(|it| if let ast::Field::NoKey(item) = it { Some(item) } else { None });
            for string in items.chain([value]) {
                if let Expression::String(token) = string {
                    self.bind(name, token);
                }
            }
        }
    }

    fn visit_generic_for(&mut self, statement: &ast::GenericFor) {
        statement.names().iter().for_each(|name| self.declare(name));
        let Some(name) = statement.names().iter().last() else { return };
        for token in statement.expressions().tokens() {
            match token.token_type() {
                TokenType::StringLiteral { .. } => self.bind(name, token),
                TokenType::Identifier { identifier } => {
                    self.loops.push((name.token().to_string(), identifier.to_string()))
                }
                _ => {}
            }
        }
    }

    fn visit_numeric_for(&mut self, statement: &ast::NumericFor) {
        self.declare(statement.index_variable());
    }

    fn visit_parameter(&mut self, parameter: &ast::Parameter) {
        if let ast::Parameter::Name(name) = parameter {
            self.declare(name);
        }
    }
}

impl Outliner<'_> {
    /// The end that full_moon gives for some syntax leaves out a closing bracket, so this finds the last token.
    fn span(&self, syntax: impl Syntax) -> Range<usize> {
        let end = |token: &TokenReference| match (token.token_type(), start(token).0) {
            // A number in the tree is shorter by its underscores.
            (TokenType::Number { .. }, first) => first + tools::number_length(&self.text.as_bytes()[first..]),
            _ => token.token().end_position().bytes(),
        };
        start(&syntax).0..syntax.tokens().rev().map(end).max().unwrap_or_default()
    }

    /// The text of a span on one line, cut short if it is long.
    fn brief(&self, span: Range<usize>) -> String {
        let words = self.text[span].split_whitespace().flat_map(|word| word.chars().chain([' ']));
        words.take(MOST_COMPUTED_TEXT).collect::<String>().trim_end().into()
    }

    /// The tokens of a call that come before a place, without the comments between them.
    fn tokens_before(&self, call: &ast::FunctionCall, place: usize) -> String {
        let mut tokens: Vec<&TokenReference> = call.tokens().filter(|&token| start(token).0 < place).collect();
        tokens.sort_by_key(|&token| start(token).0);
        let mut text = String::new();
        for token in tokens.into_iter().map(|token| &self.text[self.span(token)]) {
            let is_apart = [text.chars().next_back(), token.chars().next()]
                .into_iter()
                .all(|letter| letter.is_some_and(|letter| letter.is_alphanumeric() || "_'\"".contains(letter)));
            text.extend([if is_apart { " " } else { "" }, token]);
        }
        text
    }

    fn declare(&mut self, name: &TokenReference) {
        *self.outline.declarations.entry(name.token().to_string()).or_default() += 1;
    }

    /// Notes an expression that gives an emitter's name.
    fn add_mention(&mut self, name: &Expression) {
        match name {
            Expression::String(_) => self.outline.mentions.push((self.node(name), start(name).1)),
            Expression::Var(ast::Var::Name(variable)) => _ = self.naming_variables.insert(variable.token().to_string()),
            _ => {}
        }
    }

    fn bind(&mut self, variable: &TokenReference, string: &TokenReference) {
        let node = self.node_of(plain(string).map(Form::Plain), string);
        self.bound_strings.push((variable.token().to_string(), node, start(string).1));
    }

    fn add_root(&mut self, root: Root, value: &Expression, statement: Option<Range<usize>>) {
        let line = start(value).1;
        self.outline.roots.push(Rooted { root, lines: line..line + 1, node: self.node(value), statement });
    }

    fn add_locals(&mut self, statement: &ast::Stmt) {
        match statement {
            ast::Stmt::LocalAssignment(locals) => {
                let whole = (locals.names().len() == 1).then(|| self.span(statement));
                for (name, value) in locals.names().iter().zip(locals.expressions()) {
                    self.add_root(Root::Local(name.token().to_string(), 0), value, whole.clone());
                }
            }
            ast::Stmt::Assignment(assignment) => {
                for (target, value) in assignment.variables().iter().zip(assignment.expressions()) {
                    if let ast::Var::Expression(_) = target {
                        self.add_root(Root::Local(self.brief(self.span(target)), 0), value, None);
                    }
                }
            }
            _ => {}
        }
    }

    /// Makes a root of an expression that calls a function from outside `fx`, and passes it something.
    fn add_preset(&mut self, value: &Expression) {
        if let Form::Invocation(call, _) = self.node(value).form
            && !(call.callee.starts_with("fx.") || call.callee == "require" || call.args.is_empty())
        {
            self.add_root(Root::Preset(call.callee, 0), value, None);
        }
    }

    fn node(&self, expression: &Expression) -> Node {
        let form = match expression {
            Expression::TableConstructor(table) => return self.table(table),
            Expression::Number(token) | Expression::String(token) | Expression::Symbol(token) => {
                plain(token).map(Form::Plain)
            }
            Expression::UnaryOperator { unop: ast::UnOp::Minus(_), expression }
                if let Expression::Number(token) = &**expression =>
            {
                plain(token).and_then(|it| it.as_number()).map(|number| Form::Plain(Literal::Number(-number)))
            }
            Expression::Var(name) if &self.text[self.span(name)] == "math.huge" => {
                Some(Form::Plain(Literal::Number(f64::INFINITY)))
            }
            _ if let Some((degrees, true)) = self.constant(expression) => {
                Some(Form::Plain(Literal::angle(degrees))).filter(|_| degrees.is_finite())
            }
            Expression::FunctionCall(call) => self.describer(call).or_else(|| self.invocation(call, None)),
            Expression::BinaryOperator { lhs, binop: BinOp::And(_), rhs }
                if let Expression::FunctionCall(call) = &**rhs =>
            {
                self.invocation(call, Some(lhs))
            }
            _ => None,
        };
        self.node_of(form, expression)
    }

    /// The value of arithmetic on numbers, `math.pi` and `math.rad`, and whether it is an angle. An angle is in degrees.
    fn constant(&self, expression: &Expression) -> Option<(f64, bool)> {
        match expression {
            Expression::Number(token) => Some((plain(token)?.as_number()?, false)),
            Expression::Var(name) if &self.text[self.span(name)] == "math.pi" => Some((180.0, true)),
            Expression::Parentheses { expression, .. } => self.constant(expression),
            Expression::UnaryOperator { unop: ast::UnOp::Minus(_), expression } => {
                self.constant(expression).map(|(value, is_angle)| (-value, is_angle))
            }
            Expression::FunctionCall(call) => {
                let (_, args) = call_of("math", call).filter(|call| call.0 == "rad")?;
                self.constant(first_argument(args)?).filter(|value| !value.1).map(|(degrees, _)| (degrees, true))
            }
            Expression::BinaryOperator { lhs, binop, rhs } => match (self.constant(lhs)?, binop, self.constant(rhs)?) {
                ((a, left), BinOp::Star(_), (b, right)) if !(left && right) => Some((a * b, left || right)),
                ((a, left), BinOp::Slash(_), (b, false)) => Some((a / b, left)),
                ((a, left), BinOp::Plus(_), (b, right)) if left == right => Some((a + b, left)),
                ((a, left), BinOp::Minus(_), (b, right)) if left == right => Some((a - b, left)),
                _ => None,
            },
            _ => None,
        }
    }

    /// Syntax with no `form` is computed.
    fn node_of(&self, form: Option<Form>, syntax: impl Syntax) -> Node {
        let span = self.span(syntax);
        Node { form: form.unwrap_or_else(|| Form::Computed(self.brief(span.clone()))), span }
    }

    fn arguments(&self, written: &FunctionArgs) -> Option<Vec<Node>> {
        Some(match written {
            FunctionArgs::Parentheses { arguments, .. } => arguments.iter().map(|arg| self.node(arg)).collect(),
            FunctionArgs::TableConstructor(table) => vec![self.table(table)],
            FunctionArgs::String(token) => vec![self.node_of(plain(token).map(Form::Plain), token)],
            _ => return None,
        })
    }

    fn describer(&self, call: &ast::FunctionCall) -> Option<Form> {
        let (function, written) = call_of("fx", call).filter(|call| DESCRIBERS.contains(&&*call.0))?;
        let has_parentheses = matches!(written, FunctionArgs::Parentheses { .. });
        Some(Form::Call { function, args: self.arguments(written)?, has_parentheses })
    }

    fn invocation(&self, call: &ast::FunctionCall, condition: Option<&Expression>) -> Option<Form> {
        let written = match call.suffixes().last()? {
            Suffix::Call(ast::Call::AnonymousCall(args)) => args,
            Suffix::Call(ast::Call::MethodCall(method)) => method.args(),
            _ => return None,
        };
        let span = self.span(call);
        let invocation = Invocation {
            callee: self.tokens_before(call, start(written).0),
            args: self.arguments(written)?,
            condition: condition.map(|condition| self.brief(self.span(condition))),
            start: span.start,
        };
        Some(Form::Invocation(invocation, self.brief(condition.map_or(span.start, |it| start(it).0)..span.end)))
    }

    fn table(&self, table: &ast::TableConstructor) -> Node {
        let fields = table.fields().pairs().map(|pair| {
            let (name, value) = match pair.value() {
                ast::Field::NameKey { key, value, .. } => (Some(key.token().to_string()), self.node(value)),
                ast::Field::NoKey(value) => (None, self.node(value)),
                // It is no item of the list, so it is given a name that no key has.
                with_brackets => (Some(String::new()), self.node_of(None, with_brackets)),
            };
            let (start, line) = start(pair.value());
            Field { name, start, line, value, separator: pair.punctuation().map(|it| self.span(it)) }
        });
        Node { form: Form::Table(fields.collect()), span: self.span(table.braces()) }
    }
}
