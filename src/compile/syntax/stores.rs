//! Notes what a statement assigns to, as it is lowered.

use full_moon::ast;

use super::{
    Expr, Name, Site, Variable,
    instrument::{Store, StoredKey, StoredTable},
    lower::{Lower, bytes, name},
};

/// The time is checked only within more functions than this.
const USUAL_NESTING: usize = 4;

impl Lower {
    /// The left side of an assignment.
    pub fn targets<'a>(
        &mut self,
        statement: &ast::Stmt,
        targets: impl IntoIterator<Item = &'a ast::Var>,
        line: u32,
    ) -> Vec<Expr> {
        let mut tables = Vec::new();
        let mut lowered = Vec::new();
        for target in targets {
            let expr = self.var(target);
            tables.extend(match (target, &expr) {
                (ast::Var::Expression(indexed), _) => Some(indexed_table(indexed)),
                (ast::Var::Name(token), Expr::Variable(variable)) => self.note_assignment(name(token), variable),
                _ => None,
            });
            self.note_for_warnings(&expr, line);
            lowered.push(expr);
        }
        self.note_store(statement, tables);
        lowered
    }

    /// `function a.b.c() end` assigns to `target`.
    pub fn note_declaration(&mut self, statement: &ast::Stmt, declared: &ast::FunctionName, target: &Expr) {
        let mut names: Vec<Name> = declared.names().iter().chain(declared.method_name()).map(name).collect();
        let table = match (names.pop(), target) {
            (Some(name), Expr::Variable(variable)) => self.note_assignment(name, variable),
            _ => Some(StoredTable::Path(names.join("."))),
        };
        self.note_store(statement, table.into_iter().collect());
    }

    fn note_store(&mut self, statement: &ast::Stmt, tables: Vec<StoredTable>) {
        // Finding where a statement ends goes through the functions within it, which is slow if they nest deeply.
        let has_given_up = self.open.len() > USUAL_NESTING && (self.is_out_of_time)();
        if !tables.is_empty() && !has_given_up {
            self.chunk.stores.push(Store { statement: bytes(statement), tables });
        }
    }

    /// Gives the table that the variable is in, if it is in one.
    fn note_assignment(&mut self, name: Name, variable: &Variable) -> Option<StoredTable> {
        self.chunk.assigned.insert(name.clone());
        let mut variable = variable.clone();
        for (function, _) in self.open.iter_mut().rev() {
            let Variable::Upvalue(index) = variable else { break };
            function.upvalues[index].is_assigned = true;
            variable = function.upvalues[index].from.clone();
        }
        let Variable::Global(_) = variable else { return None };
        self.chunk.changed_globals.insert(name);
        Some(StoredTable::Globals)
    }

    fn note_for_warnings(&mut self, target: &Expr, line: u32) {
        if let Expr::Index(parts) = target
            && let Expr::Text(name) = &parts[1]
        {
            self.chunk.sites.push(Site { name: name.clone(), line, call: None, draws: None });
        }
        let mut root = target;
        while let Expr::Index(parts) = root {
            root = &parts[0];
        }
        if let Expr::Variable(variable) = root
            && let Some(name) = self.file_level_name(variable)
        {
            self.current().0.shared_writes.push((name, line));
        }
    }

    /// A variable's name, if it is a global or is declared outside of the outermost function around this place.
    fn file_level_name(&self, variable: &Variable) -> Option<Name> {
        let (mut level, mut variable) = (self.open.len() - 1, variable);
        loop {
            match variable {
                Variable::Global(name) => return Some(name.clone()),
                Variable::Local(slot) => return (level == 0).then(|| self.open[0].0.locals[*slot].name.clone()),
                Variable::Upvalue(index) => (variable, level) = (&self.open[level].0.upvalues[*index].from, level - 1),
            }
        }
    }
}

/// The `a.b` and the `c` of `a.b[c]`.
fn indexed_table(indexed: &ast::VarExpression) -> StoredTable {
    let prefix = bytes(indexed.prefix());
    let suffixes: Vec<_> = indexed.suffixes().collect();
    let key = match suffixes.last() {
        Some(ast::Suffix::Index(ast::Index::Brackets { expression, .. })) => Some(match &**expression {
            ast::Expression::Var(ast::Var::Name(token)) => StoredKey::Variable(name(token)),
            other => StoredKey::Expression(bytes(other)),
        }),
        _ => None,
    };
    match (indexed.prefix(), &suffixes[..]) {
        (_, [.., before_last, _]) => StoredTable::Expression(prefix.start..bytes(*before_last).end, None, key),
        (ast::Prefix::Name(token), _) => StoredTable::Expression(prefix, Some(name(token)), key),
        _ => StoredTable::Expression(prefix, None, key),
    }
}
