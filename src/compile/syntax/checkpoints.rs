//! Chooses the operators before which an instrumented script checks the time, as the script is lowered.
//!
//! Luau checks the time only at calls and loop passes. An operator can take milliseconds if it is given huge strings, so
//! a long run of operators needs checks of its own.

use full_moon::{ast, tokenizer::TokenReference};

use super::lower::{Lower, start_of};

/// The most operators that run between two checks.
const LONGEST_RUN: usize = 64;
/// What `..` counts for. It copies its strings, which is slower than comparing them.
const COST_OF_JOINING: usize = 8;

/// Whether an expression is a number as written, such as `2` or `-1`.
fn is_numeral(expr: &ast::Expression) -> bool {
    match expr {
        ast::Expression::Number(_) => true,
        ast::Expression::UnaryOperator { expression, .. } | ast::Expression::Parentheses { expression, .. } => {
            is_numeral(expression)
        }
        _ => false,
    }
}

impl Lower {
    /// Lowers code that may be skipped, and so can't be relied on for a check.
    pub fn conditional<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.run;
        let result = inside(self);
        self.run = self.run.max(before);
        result
    }

    /// Counts `left operator right`, or an operator that has only a `right`, once its operands have been lowered.
    pub fn note_operator(
        &mut self,
        left: Option<&ast::Expression>,
        operator: &TokenReference,
        right: &ast::Expression,
    ) {
        let symbol = operator.token().to_string();
        let [left_is_numeral, right_is_numeral] = [left.is_none_or(is_numeral), is_numeral(right)];
        let is_constant = left_is_numeral && right_is_numeral && !symbol.ends_with('=');
        self.run += match &*symbol {
            "==" | "~=" | "and" | "or" | "not" | "#" => return,
            "<" | "<=" | ">" | ">=" if left_is_numeral || right_is_numeral => return,
            _ if is_constant => return,
            ".." | "..=" => COST_OF_JOINING,
            _ => 1,
        };
        if self.run < LONGEST_RUN {
            return;
        }
        let place = match (left, right) {
            // Luau works out a constant power in a way of its own, so the check goes round the whole power.
            (Some(base), _) if symbol == "^" => start_of(base),
            // The check would make Luau read the first local of such an operand sooner than it does.
            (_, ast::Expression::BinaryOperator { .. }) => None,
            _ => start_of(right),
        };
        if let Some(place) = place {
            self.chunk.checkpoints.push(place.bytes());
            self.run = 0;
        }
    }
}
