//! A fitting control for each kind of literal. Each gives the new value in a frame in which it has changed.

mod color;
mod curve;
mod gradient;
mod keyframes;

use std::cell::Cell;

use egui::{ComboBox, DragValue, Id, TextEdit, Ui};

pub use self::color::{paint_checks, palette, swatch_button};
use super::theme::{self, note};
use crate::{
    editor::document::{Keyframes, Literal},
    tools::Guide,
};

const NUMBER_WIDTH: f32 = 50.0;
/// A table with more than this is only shown.
const MOST_PARTS: usize = 32;

/// What is known of the values that something takes.
#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub kind: Kind<'a>,
    /// Whether its numbers are in radians, and so are shown in degrees.
    pub is_angle: bool,
    /// These three are the forms that it can be turned into.
    pub takes_range: bool,
    pub takes_curve: bool,
    pub takes_param: bool,
    pub least: f64,
    pub is_whole: bool,
    pub choices: &'a [&'a str],
    /// The strings that are taken in place of a number.
    pub words: &'a [&'a str],
    /// Whether a number that is typed over a string is a number, and not a string of digits.
    pub takes_number: bool,
    /// Whether a list of three or four fractions is a colour.
    pub may_be_color: bool,
}

/// The values that need a control or a menu of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind<'a> {
    Plain,
    Shape,
    /// It may be endless.
    Lifetime,
    /// An image, a sheet or an atlas.
    Texture,
    /// Only an image.
    Image,
    /// A list of colours.
    Colors,
    /// The name of an emitter of the effect, or of the child effect that has this prefix.
    EmitterName(&'a str),
    Choice(&'a [Literal]),
}

impl<'a> Hints<'a> {
    pub const NONE: Self = Self {
        kind: Kind::Plain,
        is_angle: false,
        takes_range: false,
        takes_curve: false,
        takes_param: false,
        least: f64::NEG_INFINITY,
        is_whole: false,
        choices: &[],
        words: &[],
        takes_number: false,
        may_be_color: true,
    };
    /// A local may be given to any key.
    pub const LOCAL: Self = Self { takes_number: true, ..Self::NONE };
    pub const IMAGE: Self = Self { kind: Kind::Image, ..Self::NONE };

    pub fn of(guide: &'a Guide) -> Self {
        Self {
            kind: match guide.name {
                "shape" => Kind::Shape,
                "lifetime" => Kind::Lifetime,
                "texture" => Kind::Texture,
                _ => Kind::Plain,
            },
            is_angle: guide.is_angle,
            takes_range: guide.takes_range,
            takes_curve: guide.takes_curve,
            takes_param: guide.takes_param,
            least: guide.least,
            is_whole: guide.is_whole,
            choices: guide.choices,
            words: guide.words,
            takes_number: !guide.words.is_empty(),
            may_be_color: guide.name == "color",
        }
    }
}

/// The part that goes beside a name.
pub fn beside(ui: &mut Ui, literal: &Literal, hints: Hints) -> Option<Literal> {
    match literal {
        _ if let Some(keys) = Keyframes::of(literal) => keyframes::ease(ui, keys),
        Literal::Text(_) if literal.as_color().is_some() => color::color(ui, literal),
        Literal::Table(_) if hints.may_be_color && literal.as_color().is_some() => color::color(ui, literal),
        Literal::Number(f64::INFINITY) => {
            ui.label("endless");
            None
        }
        &Literal::Angle(degrees) => angle(ui, degrees, hints),
        &Literal::Number(radians) if hints.is_angle => angle(ui, (radians.to_degrees() * 10.0).round() / 10.0, hints),
        &Literal::Number(value) => number_or_word(ui, value, Hints { is_angle: false, ..hints }),
        &Literal::Bool(mut holds) => ui.checkbox(&mut holds, "").changed().then_some(Literal::Bool(holds)),
        Literal::Text(text) if hints.choices.contains(&text.as_str()) => {
            choice(ui, text, hints.choices).map(Literal::Text)
        }
        Literal::Text(text) => {
            let field = TextField { id: ui.auto_id_with("text"), width: 130.0, is_live: false };
            field.show(ui, text).map(|new| typed_over(text, new, hints))
        }
        Literal::Table(entries) if entries.len() <= MOST_PARTS => {
            let mut new = entries.clone();
            for entry in &mut new {
                entry.name.iter().for_each(|name| drop(ui.label(note(name))));
                edit_part(ui, &mut entry.value, hints);
            }
            (new != *entries).then_some(Literal::Table(new))
        }
        Literal::Table(entries) => {
            ui.label(note(format!("a table of {}", entries.len())));
            None
        }
        Literal::Call { function, args } => {
            let is_range = function == "range";
            let is_size = ["circle", "ring", "box", "ellipse"].contains(&function.as_str());
            let hints = if is_size { Hints { least: 0.0, ..hints } } else { hints };
            let hints = Hints { is_angle: hints.is_angle || literal.has_angle(), ..hints };
            let mut new = args.clone();
            for (number, arg) in new.iter_mut().enumerate() {
                match number {
                    0 if !is_range => drop(ui.label(note(function))),
                    1 if is_range => drop(ui.label(note("to"))),
                    2 if function == "line" => {
                        ui.end_row();
                        ui.label(note("    to"));
                    }
                    _ => {}
                }
                edit_part(ui, arg, hints);
            }
            (new != *args).then(|| Literal::call(function, new))
        }
    }
}

fn edit_part(ui: &mut Ui, part: &mut Literal, hints: Hints) {
    beside(ui, part, Hints { words: &[], ..hints }).into_iter().for_each(|new| *part = new);
}

/// The part that goes under that, if there is one.
pub fn below(ui: &mut Ui, literal: &Literal, hints: Hints) -> Option<Literal> {
    let old = Keyframes::of(literal)?;
    let mut keys = old.clone();
    if keys.is_gradient {
        gradient::gradient(ui, &mut keys)
    } else {
        curve::curve(ui, &mut keys, hints)
    }
    (keys != old).then(|| keys.to_literal()).filter(|new| new != literal)
}

/// To about three significant digits of `scale`.
pub fn rounded(value: f64, scale: f64) -> f64 {
    let decimals = (2.0 - scale.abs().max(1e-3).log10().floor()).clamp(0.0, 5.0);
    egui::emath::round_to_decimals(value, decimals as usize)
}

/// Spaces and a degree sign are ignored, a typographic minus is a minus, and a decimal comma is a point.
fn parse_number(text: &str) -> Option<f64> {
    let bare = text.replace(|it: char| it.is_whitespace() || it == '°', "");
    // A comma before three digits may as well be between thousands.
    let is_decimal =
        |(whole, part): (&str, &str)| part.len() != 3 || whole.trim_start_matches(['-', '−', '0']).is_empty();
    let bare = if bare.split_once(',').is_some_and(is_decimal) { bare.replace(',', ".") } else { bare };
    bare.replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite())
}

/// The one of the hints' words that a text is, in any letter case and with or without quotes.
fn parse_word(text: &str, hints: Hints) -> Option<Literal> {
    let bare = text.trim().trim_matches(['"', '\'']);
    hints.words.iter().find(|word| word.eq_ignore_ascii_case(bare)).map(|&word| Literal::Text(word.into()))
}

/// What a string becomes when `new` is typed over it. A local that held a string of digits stays a string.
fn typed_over(old: &str, new: String, hints: Hints) -> Literal {
    let takes_number = hints.takes_number && (parse_number(old).is_none() || !hints.words.is_empty());
    let number = parse_number(&new).filter(|_| takes_number);
    let number = number.map(if hints.is_angle { Literal::angle } else { Literal::Number });
    number.or_else(|| parse_word(&new, hints)).unwrap_or(Literal::Text(new))
}

/// A number that is dragged or typed.
pub fn number(ui: &mut Ui, old: f64, hints: Hints) -> Option<f64> {
    number_or_word(ui, old, hints)?.as_number()
}

fn angle(ui: &mut Ui, degrees: f64, hints: Hints) -> Option<Literal> {
    let new = number_or_word(ui, degrees, Hints { is_angle: true, is_whole: true, ..hints })?;
    Some(new.as_number().map_or(new, Literal::angle))
}

/// As [`number`], but one of the hints' words may be typed too.
fn number_or_word(ui: &mut Ui, old: f64, hints: Hints) -> Option<Literal> {
    let mut value = old;
    let word = Cell::new(None);
    let speed = (old.abs() / 100.0).max(if hints.is_angle {
        1.0
    } else if hints.is_whole {
        0.1
    } else if old == 0.0 {
        0.02
    } else {
        0.002
    });
    let field =
        DragValue::new(&mut value).speed(speed).range(hints.least..=f64::INFINITY).clamp_existing_to_range(false);
    let field = field.custom_formatter(|value, _| Literal::Number(value).to_string());
    let field = field.custom_parser(|text| {
        word.set(parse_word(text, hints));
        parse_number(text)
    });
    let field = if hints.is_angle { field.suffix("°") } else { field };
    let response = ui.add(field.min_size([NUMBER_WIDTH, theme::ROW].into()));
    if response.dragged() && value != old {
        value = if hints.is_whole { value.round() } else { rounded(value, value.abs().max(0.1)).max(hints.least) };
    }
    let word = word.take().filter(|_| !response.has_focus());
    word.or((value != old && value.is_finite()).then_some(Literal::Number(value)))
}

pub fn choice(ui: &mut Ui, current: &str, choices: &[impl AsRef<str>]) -> Option<String> {
    let mut chosen = current;
    ComboBox::from_id_salt(ui.next_auto_id()).width(2.0 * NUMBER_WIDTH).selected_text(current).show_ui(ui, |ui| {
        choices.iter().map(AsRef::as_ref).for_each(|choice| drop(ui.selectable_value(&mut chosen, choice, choice)));
    });
    (chosen != current).then(|| chosen.to_owned())
}

/// A choice among strings, numbers or booleans.
pub fn literal_choice(ui: &mut Ui, current: &Literal, choices: &[Literal]) -> Option<Literal> {
    let words = |literal: &Literal| literal.as_text().map_or_else(|| literal.to_string(), str::to_owned);
    let chosen = choice(ui, &words(current), &choices.iter().map(words).collect::<Vec<_>>())?;
    choices.iter().find(|choice| words(choice) == chosen).cloned()
}

/// Lets typing replace all that a field holds.
pub fn select_all(ui: &Ui, output: &mut egui::text_edit::TextEditOutput) {
    output.state.cursor.set_char_range(Some(egui::text::CCursorRange::select_all(&output.galley)));
    output.state.clone().store(ui.ctx(), output.response.id);
}

/// It keeps what is being typed, which may not yet be a value.
pub struct TextField {
    pub id: Id,
    pub width: f32,
    /// Whether it gives each change, and not only what it is left with.
    pub is_live: bool,
}

impl TextField {
    pub fn show(self, ui: &mut Ui, current: &str) -> Option<String> {
        let mut text = ui.data_mut(|data| data.remove_temp::<String>(self.id)).unwrap_or(current.into());
        let field = TextEdit::singleline(&mut text).id(self.id);
        let mut output = field.desired_width(self.width).show(ui);
        if output.response.gained_focus() {
            select_all(ui, &mut output);
        }
        if output.response.has_focus() {
            ui.data_mut(|data| data.insert_temp(self.id, text.clone()));
        }
        let is_given = if self.is_live { output.response.changed() } else { output.response.lost_focus() };
        (is_given && text != current).then_some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::{Owner, guides};

    #[test]
    fn a_typed_number_is_a_string_only_where_a_string_is_meant() {
        let guides = guides(Owner::Emitter);
        let of = |name: &str| Hints::of(guides.iter().find(|guide| guide.name == name).unwrap());
        let cases = [
            (of("direction"), "outward", "-90", "-math.pi / 2"),
            (of("direction"), "outward", " −2,5° ", "math.rad(-2.5)"),
            (of("direction"), "-1.57", "0", "0"),
            (of("direction"), "out", "'Outward'", "'outward'"),
            (of("direction"), "outward", "inf", "'inf'"),
            (of("texture"), "a.png", "1", "'1'"),
            (Hints::LOCAL, "outward", ".5", "0.5"),
            (Hints::LOCAL, "outward", "1,000", "'1,000'"),
            (Hints::LOCAL, "007", "008", "'008'"),
            (Hints::NONE, "fire", "2", "'2'"),
        ];
        for (hints, old, new, lua) in cases {
            assert_eq!(typed_over(old, new.into(), hints), Literal::parse(lua).unwrap(), "{new} over {old}");
        }
    }
}
