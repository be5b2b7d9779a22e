//! The built-in functions that are compiled from a definition in Lua, in `builtins.lua`.

use std::{
    rc::Rc,
    sync::{Arc, LazyLock},
};

use foldhash::HashMap;

use crate::compile::interface::BUILTINS;
use crate::compile::syntax::{Chunk, Expr, Function, StmtKind, Variable};
use crate::compile::values::{Closure, Val};

static DEFINITIONS: LazyLock<HashMap<String, Arc<Function>>> = LazyLock::new(|| {
    let parsed = Chunk::parse_own(include_str!("builtins.lua"));
    let body = parsed.expect("the definitions parse").functions.pop().expect("a file has a body");
    let definition = |kind: &StmtKind| match kind {
        StmtKind::Assign(targets, values) if let [Expr::Function(function)] = &values[..] => {
            Some((dotted_name(&targets[0])?, function.clone()))
        }
        _ => None,
    };
    body.body.iter().filter_map(|statement| definition(&statement.kind)).collect()
});

fn dotted_name(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Variable(Variable::Global(name)) | Expr::Text(name) => Some(name.to_string()),
        Expr::Index(parts) => Some(format!("{}.{}", dotted_name(&parts[0])?, dotted_name(&parts[1])?)),
        _ => None,
    }
}

/// The definition of a built-in function, by its full name, such as `bit32.bnot`.
pub fn definition(name: &str) -> Option<Val> {
    let syntax = DEFINITIONS.get(name)?.clone();
    Some(Val::Closure(Rc::new(Closure { file: BUILTINS, syntax, upvalues: Vec::new() })))
}
