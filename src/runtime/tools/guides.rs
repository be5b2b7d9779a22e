//! What an editor may offer for each key.

use crate::effect::keys::{self, Bound, Form, NUMERIC, Owner};

/// A table of keys.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is named for its key or its function")]
pub enum Table {
    Emitter,
    Beam,
    Trail,
    Collide,
    Neighbors,
}

/// One key that can be written as a literal.
#[derive(Clone, Debug)]
pub struct Guide {
    /// As it is written.
    pub name: &'static str,
    /// Lua for a value to start from: its default, if it has one that can be written.
    pub start: String,
    /// The strings that it takes.
    pub choices: &'static [&'static str],
    /// The strings that it takes in place of a number.
    pub words: &'static [&'static str],
    /// Whether it takes `fx.range`.
    pub takes_range: bool,
    /// Whether it takes `fx.curve`, or if it is a colour, `fx.gradient`.
    pub takes_curve: bool,
    /// No less than this is sure to be accepted.
    pub least: f64,
    /// Whether its numbers are whole.
    pub is_whole: bool,
}

/// The least that is offered for a number which must be above 0.
const JUST_ABOVE_ZERO: f64 = 0.001;

/// The keys whose values are chosen from some strings. The first is the default.
const CHOICES: [(&str, &[&str]); 9] = [
    ("space", &["world", "local"]),
    ("texture", &["dot", "glow", "disc", "square", "ring", "star", "smoke", "line"]),
    ("filter", &["linear", "nearest"]),
    ("align", &["none", "velocity"]),
    ("blend", &["alpha", "add", "screen", "multiply", "light"]),
    ("draw", &["sprites", "ribbon"]),
    ("order", &["newest_in_front", "oldest_in_front", "lowest_in_front"]),
    ("overflow", &["recycle", "drop"]),
    ("spline", &["catmull_rom", "line", "bezier"]),
];

/// Its start and its bound, unless it is a choice, a function or an image, or [`NUMERIC`] says all.
fn other(table: Table, name: &str) -> Option<(&'static str, Bound)> {
    Some(match (table, name) {
        (Table::Beam, "space") => ("'local'", Bound::Finite),
        (Table::Trail, "duration") => ("0.3", Bound::Span),
        (Table::Trail, "width" | "alpha") => ("1", Bound::Finite),
        (Table::Neighbors, "radius") => ("20", Bound::Span),
        (_, "max") => ("32", Bound::WholeFrom(1)),
        (_, "monochrome" | "frame_blend" | "loop" | "essential" | "kill") => ("false", Bound::Finite),
        (_, "delay" | "snap") => ("0", Bound::NotNegative),
        (_, "duration") => ("1", Bound::Span),
        (_, "max_particles") => ("10000", Bound::WholeFrom(0)),
        (_, "strands") => ("1", Bound::WholeFrom(0)),
        (_, "nodes") => ("5", Bound::WholeFrom(0)),
        (_, "pivot") => ("{ 0.5, 0.5 }", Bound::Finite),
        (_, "color") => ("'#ffffff'", Bound::Finite),
        (_, "shape") => ("fx.circle(20)", Bound::Finite),
        (_, "gravity" | "from" | "to") => ("{ 0, 0 }", Bound::Finite),
        (_, "with") => ("'default'", Bound::Finite),
        (_, "trail") => ("{ duration = 0.3 }", Bound::Finite),
        (_, "collide") => ("{ bounce = 0.5 }", Bound::Finite),
        (_, "neighbors") => ("{ radius = 20 }", Bound::Finite),
        _ => return None,
    })
}

fn guide(table: Table, name: &'static str) -> Option<Guide> {
    let spec = NUMERIC.iter().find(|spec| spec.name == name && !matches!(table, Table::Trail | Table::Neighbors));
    let choices = CHOICES.into_iter().find(|choice| choice.0 == name).map_or(&[][..], |choice| choice.1);
    let (start, bound) = match (other(table, name), choices.first(), spec) {
        (Some((start, bound)), ..) => (start.to_owned(), bound),
        (_, Some(default), _) => (format!("'{default}'"), Bound::Finite),
        (.., spec) => (spec?.default.to_string(), spec?.bound),
    };
    let form = spec.map(|spec| spec.form);
    Some(Guide {
        name,
        start,
        choices,
        words: if name == "direction" { &["outward"] } else { &[] },
        takes_range: matches!(form, Some(Form::Range | Form::RangeOrCurve | Form::Color)),
        takes_curve: matches!(form, Some(Form::NumberOrCurve | Form::RangeOrCurve | Form::Color))
            || table == Table::Trail && matches!(name, "width" | "alpha" | "color"),
        least: match bound {
            Bound::Finite | Bound::Whole => f64::NEG_INFINITY,
            Bound::NotNegative | Bound::Count => 0.0,
            Bound::Span => JUST_ABOVE_ZERO,
            Bound::WholeFrom(least) => least.into(),
        },
        is_whole: matches!(bound, Bound::Whole | Bound::WholeFrom(_)) || matches!(name, "burst" | "population"),
    })
}

/// Those of a table's keys that can be literals, but for `name`, `attrs` and `maps`.
pub fn guides(table: Table) -> Vec<Guide> {
    let names = match table {
        Table::Emitter => keys::names(Owner::Emitter),
        Table::Beam => keys::names(Owner::Beam),
        Table::Collide => keys::names(Owner::Collide),
        Table::Trail => keys::OF_TRAIL.into(),
        Table::Neighbors => keys::OF_NEIGHBORS.into(),
    };
    names.into_iter().filter_map(|name| guide(table, name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Runtime, compile::Rule};

    #[test]
    fn all_that_is_offered_loads() {
        let scripts = [
            (Table::Emitter, "fx.emitter { duration = 1, KEY }"),
            (Table::Beam, "fx.beam { from = { 0, 0 }, to = { 9, 9 }, KEY }"),
            (Table::Trail, "fx.emitter { trail = { duration = 1, KEY } }"),
            (Table::Collide, "fx.emitter { collide = { KEY } }"),
            (Table::Neighbors, "fx.emitter { neighbors = { radius = 9, KEY } }"),
        ];
        for (table, script) in scripts {
            for Guide { name, start, choices, words, takes_range, takes_curve, least, .. } in guides(table) {
                let mut values: Vec<String> = choices.iter().chain(words).map(|choice| format!("'{choice}'")).collect();
                values.extend(takes_range.then(|| format!("fx.range({start}, {start})")));
                values.extend(
                    takes_curve.then(|| format!("fx.{}({start})", if name == "color" { "gradient" } else { "curve" })),
                );
                values.extend(least.is_finite().then(|| least.to_string()));
                for value in values.iter().chain([&start]) {
                    let script = format!("return {}", script.replace("KEY", &format!("{name} = {value}")));
                    Runtime::default().load_str("a.lua", &script).unwrap_or_else(|error| panic!("{script}: {error}"));
                }
            }
        }
    }

    #[test]
    fn every_key_is_offered_but_those_that_are_functions_or_the_scripts_own_names() {
        for (table, owner) in [(Table::Emitter, Owner::Emitter), (Table::Beam, Owner::Beam)] {
            let others = [&Rule::ALL.map(Rule::name)[..], &["pixel", "name", "attrs", "maps"]].concat();
            let wanted = keys::names(owner).into_iter().filter(|name| !others.contains(name));
            assert!(guides(table).iter().map(|guide| guide.name).eq(wanted));
        }
    }
}
