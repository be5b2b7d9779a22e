//! The errors that Lua would raise in a pixel rule. A shader can't report them, so they are found while compiling.

use std::collections::BTreeSet;

use crate::compile::interface::{Place, Refusal};
use crate::diagnostic::printable;
use crate::ir::{Binary, Graph, Id, Node, Ternary, Unary};

const MOST_WARNINGS: usize = 8;
const REASON: &str = "Lua would raise an error";

#[derive(Default)]
pub struct PixelErrors {
    /// The first error that every pixel raises, with the values that the rule can read now.
    for_all: Option<Refusal>,
    /// Errors that any pixel raises if it comes to their line.
    warnings: Vec<Refusal>,
    latest: Option<Refusal>,
    /// The likely cause of an error on a line.
    hint: Option<(Place, String)>,
    /// How many values of several kinds are being split into cases. An error in one case may never be raised.
    pub open_cases: usize,
    /// The conditions that say whether a varying index is in its table. The script may well have made sure that it is.
    index_tests: BTreeSet<Id>,
}

impl PixelErrors {
    pub fn set_hint(&mut self, hint: Option<(Place, String)>) {
        self.hint = hint.map(|(place, cause)| (place, printable(&cause, 200)));
    }

    pub fn has_hint_at(&self, place: Place) -> bool {
        self.hint.as_ref().is_some_and(|hint| hint.0 == place)
    }

    pub fn add_index_test(&mut self, is_found: Id) {
        self.index_tests.insert(is_found);
    }

    /// Whether any of `conditions` depends on whether some index is in its table.
    pub fn tests_an_index(&self, graph: &Graph, mut conditions: Vec<Id>) -> bool {
        let mut visited = BTreeSet::new();
        while let Some(id) = conditions.pop() {
            let logic = match graph.node(id) {
                Node::Unary(Unary::Not, ids) => &ids[..],
                Node::Binary(Binary::And | Binary::Or, ids) => ids,
                Node::Ternary(Ternary::Select, ids) => ids,
                _ => &[],
            };
            conditions.extend(if visited.insert(id) { logic } else { &[] });
        }
        visited.iter().any(|id| self.index_tests.contains(id) && graph.as_constant(*id).is_none())
    }

    /// Records a trap. A trap that `is_likely` to be reached becomes a warning, if a hint gives its cause.
    pub fn add(&mut self, place: Place, is_for_all: bool, is_likely: bool) {
        let cause = self.hint.take().filter(|hint| hint.0 == place).map(|hint| format!(": {}", hint.1));
        let error = Refusal { place, reason: format!("{REASON}{}", cause.as_deref().unwrap_or_default()) };
        let is_new = self.warnings.len() < MOST_WARNINGS && self.warnings.iter().all(|known| known.place != place);
        if is_for_all {
            self.for_all.get_or_insert(error.clone());
        } else if is_likely && cause.is_some() && self.open_cases == 0 && is_new {
            self.warnings.push(error.clone());
        }
        self.latest = Some(error);
    }

    /// The error for every pixel, and the warnings. If no path returns, `failed_at` is the last line compiled.
    pub fn finish(self, failed_at: Option<Place>) -> (Option<Refusal>, Vec<Refusal>) {
        let last = failed_at.map(|place| self.latest.unwrap_or(Refusal { place, reason: REASON.into() }));
        (self.for_all.or(last), self.warnings)
    }
}
