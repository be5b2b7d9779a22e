//! From full_moon's tree to ours.

use std::{ops::Range, sync::Arc};

use full_moon::{
    ast,
    node::Node,
    tokenizer::{Position, StringLiteralQuoteType, Symbol, TokenReference, TokenType},
};

use super::{
    Block, Call, Chunk, Expr, Function, Local, Name, Operator, Site, Stmt, StmtKind, Upvalue, Variable, strings,
};
use crate::ir::Binary;

pub fn chunk(block: &ast::Block, is_out_of_time: fn() -> bool) -> Chunk {
    let mut lower =
        Lower { chunk: Chunk::default(), open: Vec::new(), fx_call: None, draws: None, run: 0, is_out_of_time };
    lower.function(1, 0, None, |lower| lower.block(block));
    lower.chunk
}

pub struct Lower {
    pub chunk: Chunk,
    /// The functions being lowered, outermost first, each with the locals now in scope.
    pub open: Vec<(Function, Vec<usize>)>,
    /// See [`Site::call`].
    fx_call: Option<(u32, u32)>,
    /// The last random function called, outside of any function literal since it was cleared.
    draws: Option<Name>,
    /// The most operators that may have run since the time was last checked.
    pub run: usize,
    pub is_out_of_time: fn() -> bool,
}

pub fn name(token: &TokenReference) -> Name {
    token.token().to_string().into()
}

fn line(token: &TokenReference) -> u32 {
    token.token().start_position().line() as u32
}

/// Where some syntax starts. full_moon's own `start_position` finds both ends at each level, so its time doubles with each `if`
/// expression of a chain.
pub fn start_of(node: &(impl Node + ?Sized)) -> Option<Position> {
    node.tokens().next().map(|token| token.token().start_position())
}

/// Where some syntax is in its source. The position that full_moon gives for some leaves out their closing bracket.
pub fn bytes(node: &impl Node) -> Range<usize> {
    // Going forwards, full_moon takes time in proportion to the square of a block's length.
    let each =
        node.tokens().rev().map(|token| token.token().start_position().bytes()..token.token().end_position().bytes());
    each.reduce(|all, token| all.start.min(token.start)..all.end.max(token.end)).unwrap_or_default()
}

fn index(table: Expr, key: Expr) -> Expr {
    Expr::Index(Box::new([table, key]))
}

impl Lower {
    pub fn current(&mut self) -> &mut (Function, Vec<usize>) {
        self.open.last_mut().expect("lowering happens within a function")
    }

    fn declare(&mut self, name: Name) -> usize {
        let (function, visible) = self.current();
        visible.push(function.locals.len());
        function.locals.push(Local { name, is_used: false, is_captured: false });
        function.locals.len() - 1
    }

    /// What `name` is in the function open at `level`.
    fn resolve(&mut self, level: usize, name: &Name) -> Variable {
        let (function, visible) = &self.open[level];
        if let Some(&slot) = visible.iter().rfind(|&&slot| function.locals[slot].name == *name) {
            self.open[level].0.locals[slot].is_used = true;
            return Variable::Local(slot);
        }
        if let Some(index) = function.upvalues.iter().position(|upvalue| upvalue.name == *name) {
            return Variable::Upvalue(index);
        }
        let from = if level == 0 { Variable::Global(name.clone()) } else { self.resolve(level - 1, name) };
        match from {
            Variable::Global(_) => return from,
            Variable::Local(slot) => self.open[level - 1].0.locals[slot].is_captured = true,
            Variable::Upvalue(_) => {}
        }
        let upvalues = &mut self.open[level].0.upvalues;
        upvalues.push(Upvalue { name: name.clone(), from, is_assigned: false });
        Variable::Upvalue(upvalues.len() - 1)
    }

    pub fn variable(&mut self, token: &TokenReference) -> Expr {
        let variable = self.resolve(self.open.len() - 1, &name(token));
        if matches!(&variable, Variable::Global(name) if &**name == "_G") {
            self.chunk.changed_globals.insert(name(token));
        }
        Expr::Variable(variable)
    }

    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let visible = self.current().1.len();
        let result = inside(self);
        self.current().1.truncate(visible);
        result
    }

    fn function(
        &mut self,
        line: u32,
        body_start: usize,
        name: Option<Name>,
        body: impl FnOnce(&mut Self) -> Block,
    ) -> Expr {
        self.open.push((Function { line, body_start, name, ..Default::default() }, Vec::new()));
        let outer = (self.fx_call.take(), self.draws.take(), std::mem::take(&mut self.run));
        self.current().0.body = body(self);
        (self.fx_call, self.draws, self.run) = outer;
        let function = Arc::new(self.open.pop().expect("it was pushed above").0);
        self.chunk.functions.push(function.clone());
        Expr::Function(function)
    }

    fn function_body(&mut self, body: &ast::FunctionBody, declared: Option<Name>, is_method: bool) -> Expr {
        let (open, close) = body.parameters_parentheses().tokens();
        let start = body.return_type().map_or(close.token().end_position().bytes(), |returns| bytes(returns).end);
        self.function(line(open), start, declared, |lower| {
            if is_method {
                lower.declare("self".into());
            }
            for parameter in body.parameters() {
                match parameter {
                    ast::Parameter::Name(token) => drop(lower.declare(name(token))),
                    _ => lower.current().0.variadic = true,
                }
            }
            lower.current().0.params = lower.current().0.locals.len();
            lower.block(body.block())
        })
    }

    fn block(&mut self, block: &ast::Block) -> Block {
        self.conditional(|lower| lower.scoped(|lower| lower.statements(block)))
    }

    fn statements(&mut self, block: &ast::Block) -> Block {
        let start = |node: &dyn Node| start_of(node).map_or(1, |at| at.line() as u32);
        let mut out = Vec::new();
        for stmt in block.stmts() {
            let line = start(stmt);
            out.push(Stmt { line, kind: self.statement(stmt, line) });
        }
        if let Some(last) = block.last_stmt() {
            let kind = match last {
                ast::LastStmt::Return(values) => StmtKind::Return(self.list(values.returns())),
                ast::LastStmt::Break(_) => StmtKind::Break,
                _ => StmtKind::Continue,
            };
            out.push(Stmt { line: start(last), kind });
        }
        out
    }

    fn list<'a>(&mut self, items: impl IntoIterator<Item = &'a ast::Expression>) -> Vec<Expr> {
        items.into_iter().map(|item| self.expr(item)).collect()
    }

    fn declare_all<'a>(&mut self, names: impl IntoIterator<Item = &'a TokenReference>) -> Vec<usize> {
        names.into_iter().map(|token| self.declare(name(token))).collect()
    }

    fn local_function(&mut self, token: &TokenReference, body: &ast::FunctionBody) -> StmtKind {
        StmtKind::LocalFunction(self.declare(name(token)), self.function_body(body, Some(name(token)), false))
    }

    fn statement(&mut self, stmt: &ast::Stmt, line: u32) -> StmtKind {
        use ast::Stmt as S;
        match stmt {
            S::LocalAssignment(it) => {
                let values = self.list(it.expressions());
                StmtKind::Local(self.declare_all(it.names()), values)
            }
            S::ConstAssignment(it) => {
                let values = self.list(it.expressions());
                StmtKind::Local(self.declare_all(it.names()), values)
            }
            S::LocalFunction(it) => self.local_function(it.name(), it.body()),
            S::ConstFunction(it) => self.local_function(it.name(), it.body()),
            S::Assignment(it) => {
                let targets = self.targets(stmt, it.variables(), line);
                StmtKind::Assign(targets, self.list(it.expressions()))
            }
            S::CompoundAssignment(it) => {
                let symbol = name(it.compound_operator().token());
                let target = self.targets(stmt, [it.lhs()], line).remove(0);
                let value = self.expr(it.rhs());
                self.note_operator(None, it.compound_operator().token(), it.rhs());
                operator(symbol.trim_end_matches('='))
                    .map_or(StmtKind::Unsupported("this operator"), |op| StmtKind::Compound(target, op, value))
            }
            S::FunctionDeclaration(it) => {
                let mut names = it.name().names().iter().chain(it.name().method_name());
                let last = it.name().method_name().or(it.name().names().iter().last()).map(name);
                let first = names.next().map_or(Expr::Nil, |token| self.variable(token));
                let target = names.fold(first, |table, key| index(table, Expr::Text(name(key))));
                self.note_declaration(stmt, it.name(), &target);
                let function = self.function_body(it.body(), last, it.name().method_name().is_some());
                StmtKind::Assign(vec![target], vec![function])
            }
            S::FunctionCall(it) => StmtKind::Call(self.chain(it.prefix(), it.suffixes())),
            S::Do(it) => StmtKind::Do(self.block(it.block())),
            S::If(it) => self.branches(it),
            S::NumericFor(it) => {
                let range = self.list([it.start(), it.end()].into_iter().chain(it.step()));
                self.scoped(|lower| {
                    StmtKind::Count(lower.declare(name(it.index_variable())), range, lower.block(it.block()))
                })
            }
            S::GenericFor(it) => {
                let values = self.list(it.expressions());
                self.scoped(|lower| StmtKind::Iterate(lower.declare_all(it.names()), values, lower.block(it.block())))
            }
            S::While(it) => StmtKind::While(self.expr(it.condition()), self.block(it.block())),
            S::Repeat(it) => {
                let repeat = |lower: &mut Self| StmtKind::Repeat(lower.statements(it.block()), lower.expr(it.until()));
                self.conditional(|lower| lower.scoped(repeat))
            }
            _ => StmtKind::Do(Vec::new()),
        }
    }

    fn branches(&mut self, stmt: &ast::If) -> StmtKind {
        let others = stmt.else_if().into_iter().flatten().map(|arm| (arm.binding(), arm.condition(), arm.block()));
        let mut binds = false;
        let arms = std::iter::once((stmt.binding(), stmt.condition(), stmt.block())).chain(others);
        let arms = arms.enumerate().map(|(arm, (binding, when, block))| {
            binds |= binding.is_some();
            let when = if arm == 0 { self.expr(when) } else { self.conditional(|lower| lower.expr(when)) };
            self.scoped(|lower| {
                lower.declare_all(binding.map(|binding| binding.name()));
                (when, lower.block(block))
            })
        });
        let arms = arms.collect();
        let otherwise = stmt.else_block().map(|block| self.block(block)).unwrap_or_default();
        if binds { StmtKind::Unsupported("a local declared in a condition") } else { StmtKind::If(arms, otherwise) }
    }

    pub fn var(&mut self, var: &ast::Var) -> Expr {
        match var {
            ast::Var::Name(token) => self.variable(token),
            ast::Var::Expression(it) => self.chain(it.prefix(), it.suffixes()),
            _ => Expr::Unsupported("this syntax"),
        }
    }

    fn chain<'a>(&mut self, prefix: &ast::Prefix, suffixes: impl Iterator<Item = &'a ast::Suffix>) -> Expr {
        // `written` follows the dotted name so far, and `at` the line where it ends.
        let (mut expr, mut written, mut at) = match prefix {
            ast::Prefix::Name(token) => (self.variable(token), name(token).to_string(), line(token)),
            ast::Prefix::Expression(it) => {
                let closing = match &**it {
                    ast::Expression::Parentheses { contained, .. } => line(contained.tokens().1),
                    _ => 1,
                };
                (self.expr(it), String::new(), closing)
            }
            _ => return Expr::Unsupported("this syntax"),
        };
        for suffix in suffixes {
            expr = match suffix {
                ast::Suffix::Index(ast::Index::Dot { name: key, .. }) => {
                    written.push('.');
                    written.push_str(&name(key));
                    at = line(key);
                    index(expr, Expr::Text(name(key)))
                }
                ast::Suffix::Index(ast::Index::Brackets { expression, .. }) => index(expr, self.expr(expression)),
                ast::Suffix::Call(ast::Call::AnonymousCall(args)) => {
                    let args = self.arguments(args, &std::mem::take(&mut written), at);
                    Expr::Call(Box::new(Call { line: at, callee: expr, method: None, args }))
                }
                ast::Suffix::Call(ast::Call::MethodCall(it)) => {
                    let (method, args) = (Some(name(it.name())), self.arguments(it.args(), "", at));
                    Expr::Call(Box::new(Call { line: line(it.name()), callee: expr, method, args }))
                }
                _ => expr,
            };
        }
        expr
    }

    fn arguments(&mut self, args: &ast::FunctionArgs, callee: &str, line: u32) -> Vec<Expr> {
        let outer = self.fx_call;
        if matches!(callee, "fx.effect" | "fx.emitter" | "fx.beam" | "fx.canvas" | "fx.behavior") {
            self.fx_call = Some((line, 0));
        }
        let args = match args {
            ast::FunctionArgs::Parentheses { arguments, .. } => self.list(arguments),
            ast::FunctionArgs::String(token) => vec![literal(token)],
            ast::FunctionArgs::TableConstructor(table) => vec![self.table(table)],
            _ => vec![Expr::Unsupported("this syntax")],
        };
        self.fx_call = outer;
        if matches!(callee, "fx.random" | "math.random" | "fx.pick") {
            self.draws = Some(callee.into());
        } else if !callee.is_empty() && !callee.contains('.') {
            self.current().0.calls.push(callee.into());
        }
        args
    }

    fn table(&mut self, table: &ast::TableConstructor) -> Expr {
        let call = self.fx_call;
        self.fx_call = call.map(|(line, depth)| (line, depth + 1));
        let mut fields = Vec::new();
        for field in table.fields() {
            let (key, value, equal) = match field {
                ast::Field::NameKey { key, value, .. } => (Expr::Text(name(key)), value, key),
                ast::Field::ExpressionKey { key, value, equal, .. } => (self.expr(key), value, equal),
                ast::Field::NoKey(value) => {
                    fields.push((None, self.expr(value)));
                    continue;
                }
                _ => continue,
            };
            let before = self.draws.take();
            let value = self.expr(value);
            if let Expr::Text(name) = &key {
                self.chunk.sites.push(Site { name: name.clone(), line: line(equal), call, draws: self.draws.clone() });
            }
            self.draws = self.draws.take().or(before);
            fields.push((Some(key), value));
        }
        self.fx_call = call;
        Expr::Table(fields)
    }

    fn expr(&mut self, expr: &ast::Expression) -> Expr {
        use ast::Expression as E;
        match expr {
            E::Number(token) | E::String(token) | E::Symbol(token) => literal(token),
            E::Var(var) => self.var(var),
            E::FunctionCall(call) => self.chain(call.prefix(), call.suffixes()),
            E::Function(it) => self.function_body(it.body(), None, false),
            E::TableConstructor(table) => self.table(table),
            E::Parentheses { expression, .. } | E::TypeAssertion { expression, .. } => {
                Expr::Single(Box::new(self.expr(expression)))
            }
            E::BinaryOperator { lhs, binop, rhs } => {
                let may_skip = matches!(binop, ast::BinOp::And(_) | ast::BinOp::Or(_));
                let left = self.expr(lhs);
                let right = if may_skip { self.conditional(|lower| lower.expr(rhs)) } else { self.expr(rhs) };
                let operands = Box::new([left, right]);
                self.note_operator(Some(lhs), binop.token(), rhs);
                operator(&name(binop.token()))
                    .map_or(Expr::Unsupported("this operator"), |op| Expr::Binary(op, operands))
            }
            E::UnaryOperator { unop, expression } => {
                let operand = Box::new(self.expr(expression));
                self.note_operator(None, unop.token(), expression);
                match unop {
                    ast::UnOp::Minus(_) => Expr::Negate(operand),
                    ast::UnOp::Not(_) => Expr::Not(operand),
                    _ => Expr::Length(operand),
                }
            }
            E::IfExpression(it) => {
                let others = it.else_if_expressions().into_iter().flatten();
                let binds = it.binding().is_some() || others.clone().any(|arm| arm.binding().is_some());
                let arms = [it.condition(), it.if_expression()].into_iter();
                let arms = arms.chain(others.flat_map(|arm| [arm.condition(), arm.expression()]));
                let mut arms: Vec<Expr> = arms.map(|arm| self.conditional(|lower| lower.expr(arm))).collect();
                let mut rest = self.conditional(|lower| lower.expr(it.else_expression()));
                while let (Some(value), Some(when)) = (arms.pop(), arms.pop()) {
                    rest = Expr::If(Box::new([when, value, rest]));
                }
                if binds { Expr::Unsupported("a local declared in a condition") } else { rest }
            }
            E::InterpolatedString(it) => {
                let mut parts = Vec::new();
                for segment in it.segments() {
                    parts.extend([literal(&segment.literal), self.expr(&segment.expression)]);
                }
                parts.push(literal(it.last_string()));
                Expr::Interpolated(parts)
            }
            _ => Expr::Unsupported("this syntax"),
        }
    }
}

fn literal(token: &TokenReference) -> Expr {
    match token.token_type() {
        TokenType::Number { text } => strings::number(text).map_or(Expr::Unsupported("this number"), Expr::Number),
        TokenType::StringLiteral { literal, quote_type: StringLiteralQuoteType::Brackets, .. } => {
            Expr::Text(strings::long_text(literal).into())
        }
        TokenType::StringLiteral { literal, .. } | TokenType::InterpolatedString { literal, .. } => {
            strings::text(literal).map_or(Expr::Unsupported("a binary string"), |text| Expr::Text(text.into()))
        }
        TokenType::Symbol { symbol: Symbol::True } => Expr::Bool(true),
        TokenType::Symbol { symbol: Symbol::False } => Expr::Bool(false),
        TokenType::Symbol { symbol: Symbol::Ellipsis } => Expr::Varargs,
        _ => Expr::Nil,
    }
}

fn operator(symbol: &str) -> Option<Operator> {
    Some(match symbol {
        "+" => Operator::Arithmetic(Binary::Add, "__add"),
        "-" => Operator::Arithmetic(Binary::Sub, "__sub"),
        "*" => Operator::Arithmetic(Binary::Mul, "__mul"),
        "/" => Operator::Arithmetic(Binary::Div, "__div"),
        "%" => Operator::Arithmetic(Binary::Mod, "__mod"),
        "^" => Operator::Arithmetic(Binary::Pow, "__pow"),
        "//" => Operator::FloorDivide,
        ".." => Operator::Concat,
        "<" => Operator::Less,
        "<=" => Operator::LessEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterEqual,
        "==" => Operator::Equal,
        "~=" => Operator::NotEqual,
        "and" => Operator::And,
        "or" => Operator::Or,
        _ => return None,
    })
}
