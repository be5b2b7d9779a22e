//! What an editor may offer for each key.

use crate::effect::keys::{Bound, DELAY, Form, Key, NUMERIC, Owner, Spec};

/// One key that can be written as a literal.
#[derive(Clone, Debug)]
pub struct Guide {
    /// The key's name in scripts.
    pub name: &'static str,
    /// Lua for a value to start from: the key's default, or else an example.
    pub start: String,
    /// The strings that it takes.
    pub choices: &'static [&'static str],
    /// The strings that it takes in place of a number.
    pub words: &'static [&'static str],
    /// Whether it takes `fx.range`.
    pub takes_range: bool,
    /// Whether it takes `fx.curve`, or if it is a colour, `fx.gradient`.
    pub takes_curve: bool,
    /// Whether it takes `fx.param`.
    pub takes_param: bool,
    /// Whether its numbers are in radians, or in radians a second.
    pub is_angle: bool,
    /// The least number that is sure to be accepted.
    pub least: f64,
    /// Whether its numbers are whole.
    pub is_whole: bool,
}

/// The least that is offered for a number which must be above 0.
const JUST_ABOVE_ZERO: f64 = 0.001;

/// `None` for a key that has no literal to start from, such as a rule.
fn guide(spec: &Spec) -> Option<Guide> {
    let Spec { name, form, default, words, .. } = *spec;
    let start = match form {
        _ if let Some(example) = spec.example => example.to_owned(),
        Form::Other => return None,
        Form::Choice => format!("'{}'", words[default as usize]),
        Form::Flag => (default != 0.0).to_string(),
        Form::Pair => format!("{{ {default}, {default} }}"),
        Form::Color | Form::ColorOrGradient => format!("'#{}'", format!("{:02x}", (default * 255.0) as u8).repeat(3)),
        _ => default.to_string(),
    };
    let is_numeric = NUMERIC.iter().any(|key| key.spec().name == name && key.spec().owner == spec.owner);
    let bound = spec.offered.unwrap_or(spec.bound);
    Some(Guide {
        name,
        start,
        choices: if form == Form::Choice { words } else { &[] },
        words: if form == Form::Choice { &[] } else { words },
        takes_range: matches!(form, Form::Range | Form::RangeOrCurve | Form::Color),
        takes_curve: matches!(form, Form::NumberOrCurve | Form::RangeOrCurve | Form::Color | Form::ColorOrGradient),
        takes_param: match spec.owner {
            Owner::Trail => matches!(form, Form::NumberOrCurve | Form::ColorOrGradient),
            _ => name == DELAY.spec.name || is_numeric && !matches!(form, Form::Shape | Form::Choice),
        },
        is_angle: [Key::Direction, Key::Spread, Key::Rotation, Key::Spin].iter().any(|key| key.spec().name == name),
        least: match bound {
            Bound::Finite | Bound::Whole => f64::NEG_INFINITY,
            Bound::NotNegative | Bound::Count => 0.0,
            Bound::Span => JUST_ABOVE_ZERO,
            Bound::WholeFrom(least) => least.into(),
        },
        is_whole: matches!(bound, Bound::Whole | Bound::WholeFrom(_)),
    })
}

/// The keys of a table that can be literals, except `name`, `attrs` and `maps`.
pub fn guides(table: Owner) -> Vec<Guide> {
    table.specs().filter_map(guide).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Runtime, compile::Rule};

    #[test]
    fn all_that_is_offered_loads() {
        let scripts = [
            (Owner::Emitter, "fx.emitter { duration = 1, KEY }"),
            (Owner::Beam, "fx.beam { from = { 0, 0 }, to = { 9, 9 }, KEY }"),
            (Owner::Canvas, "fx.canvas { KEY }"),
            (Owner::Shadow, "fx.emitter { shadow = { KEY } }"),
            (Owner::Trail, "fx.emitter { trail = { duration = 1, KEY } }"),
            (Owner::Collide, "fx.emitter { collide = { KEY } }"),
            (Owner::Neighbors, "fx.emitter { neighbors = { radius = 9, KEY } }"),
        ];
        for (table, script) in scripts {
            for Guide { name, start, choices, words, takes_range, takes_curve, takes_param, least, .. } in guides(table)
            {
                let mut values: Vec<String> = choices.iter().chain(words).map(|choice| format!("'{choice}'")).collect();
                values.extend(takes_range.then(|| format!("fx.range({start}, {start})")));
                values.extend(
                    takes_curve.then(|| format!("fx.{}({start})", if name == "color" { "gradient" } else { "curve" })),
                );
                values.extend(least.is_finite().then(|| least.to_string()));
                values.extend(takes_param.then(|| "fx.param 'it'".into()));
                let kind = if start.starts_with('{') { "'pair'" } else { "nil" };
                let params =
                    if takes_param { format!("it = {{ default = {start}, kind = {kind} }}") } else { String::new() };
                for value in values.iter().chain([&start]) {
                    let emitter = script.replace("KEY", &format!("{name} = {value}"));
                    let script = format!("return fx.effect {{ params = {{ {params} }}, {emitter} }}");
                    Runtime::default().load_str("a.lua", &script).unwrap_or_else(|error| panic!("{script}: {error}"));
                }
            }
        }
    }

    #[test]
    fn every_key_is_offered_but_those_that_are_functions_or_the_scripts_own_names() {
        for table in
            [Owner::Emitter, Owner::Beam, Owner::Canvas, Owner::Shadow, Owner::Trail, Owner::Collide, Owner::Neighbors]
        {
            let others = [&Rule::ALL.map(Rule::name)[..], &["pixel", "name", "attrs", "maps"]].concat();
            let wanted = table.names().into_iter().filter(|name| !others.contains(name));
            assert!(guides(table).iter().map(|guide| guide.name).eq(wanted));
        }
    }
}
