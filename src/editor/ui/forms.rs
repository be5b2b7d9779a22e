//! The menu that turns a value into another form: one value, a range, a curve or a param.

use anyhow::bail;
use egui::{TextEdit, Ui};

use super::{
    controls::{Hints, Kind, rounded},
    editing::Editing,
    rows::ValueRow,
    theme::{Icon, note},
};
use crate::{
    ParamKind,
    editor::document::{Address, Form, Held, Keyframes, Literal, Root, lua_name, unused_name},
};

const SHAPES: [(&str, &str); 6] = [
    ("Circle", "fx.circle(30)"),
    ("Ring", "fx.ring(20, 30)"),
    ("Box", "fx.box(80, 40)"),
    ("Line", "fx.line(-40, 0, 40, 0)"),
    ("Ellipse", "fx.ellipse(80, 40)"),
    ("Polygon", "fx.polygon { 0, -40, 40, 30, -40, 30 }"),
];

pub struct Forms<'a> {
    row: ValueRow<'a>,
    editing: &'a Editing,
}

impl<'a> Forms<'a> {
    pub fn of(row: ValueRow<'a>, editing: &'a Editing) -> Self {
        Self { row, editing }
    }

    /// The icon of the form that the value has now. `None` if there is nothing to offer.
    pub fn icon(&self) -> Option<Icon> {
        let icon = match self.row.literal.function() {
            Some("range") => Icon::Range,
            Some("curve" | "gradient") => Icon::Curve,
            Some("param") => Icon::Param,
            _ => Icon::Value,
        };
        let Hints { kind, takes_range, takes_curve, takes_param, .. } = self.row.hints;
        let has_forms = takes_range || takes_curve || takes_param || kind == Kind::Shape;
        has_forms.then_some(icon).or(self.row.removal.map(|_| Icon::More))
    }

    /// The name of the param that the value is, if it is a param.
    fn param_name(&self) -> Option<&str> {
        let Literal::Call { function, args } = self.row.literal else { return None };
        args.first()?.as_text().filter(|_| function == "param")
    }

    /// The value; or for a param, that param's default.
    fn value(&self) -> Literal {
        let param = self.editing.params.iter().find(|param| Some(param.name.as_str()) == self.param_name());
        param.map_or(self.row.literal.clone(), |param| super::params::to_literal(&param.default, &param.kind))
    }

    pub fn menu(&self, ui: &mut Ui) {
        let ValueRow { key, literal, hints, removal, local, .. } = self.row;
        for (label, other) in other_forms(&self.value(), hints) {
            let is_current = local.is_none() && is_same_form(&other, literal);
            if ui.selectable_label(is_current, label).clicked() {
                self.editing.set(key, Some(other).filter(|_| !is_current));
                ui.close();
            }
        }
        if hints.takes_param && key.file == self.editing.file {
            ui.separator();
            self.params(ui);
        }
        if let Some(removal) = removal {
            ui.separator();
            if ui.button(removal).clicked() {
                self.editing.workspace.set(key, Held::Absent);
                ui.close();
            }
        }
    }

    fn params(&self, ui: &mut Ui) {
        let ValueRow { name, key, hints, .. } = self.row;
        let value = self.value();
        let outline = &self.editing.workspace.script(&key.file).outline;
        let is_in_child =
            outline.effect_of(&key.address.root).is_some_and(|own| Some(&own) != outline.returned_effect());
        for param in self.editing.params.iter().filter(|param| !is_in_child && suits(&param.kind, &value, hints)) {
            let is_current = self.param_name() == Some(&param.name);
            if ui.selectable_label(is_current, format!("The param {}", param.name)).clicked() {
                self.editing.set(key, Some(Literal::call("param", [Literal::text(&param.name)])));
                ui.close();
            }
        }
        let Some(declared) = declaration(&value, hints) else { return };
        let is_taken = |name: &str| self.editing.params.iter().any(|param| param.name == name);
        let id = ui.scope_id().with("new param");
        let mut typed = ui.data(|data| data.get_temp(id)).unwrap_or_else(|| unused_name(&lua_name(name), is_taken));
        let is_chosen = ui.horizontal(|ui| {
            let button = ui.button("A new param").on_hover_text("A game can set a param on each instance");
            ui.label(note("called"));
            let field =
                ui.add(TextEdit::singleline(&mut typed).desired_width(90.0)).accessible_name("Name of the param");
            button.clicked() || field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter))
        });
        ui.data_mut(|data| data.insert_temp(id, typed.clone()));
        if is_chosen.inner {
            ui.data_mut(|data| data.remove::<String>(id));
            self.make_param(&lua_name(&typed), declared);
            ui.close();
        }
    }

    fn make_param(&self, name: &str, declared: Literal) {
        let key = self.row.key;
        self.editing.edit("make a param", &key.file, |document| {
            let own: Option<Root> = document.script().outline.effect_of(&key.address.root);
            let params = own.map_or_else(|| document.effect(), |effect| Ok(Address::of(&effect)))?.join("params");
            let outline = &document.script().outline;
            if outline.node(&params).is_some_and(|node| !matches!(node.form, Form::Table(_))) {
                bail!("the script computes its params");
            } else if outline.node(&params.join(name)).is_some() {
                bail!("there is a param called '{name}' already");
            }
            document.set(&params.join(name), Held::Literal(declared));
            document.set(&key.address, Held::Literal(Literal::call("param", [Literal::text(name)])));
            Ok(())
        });
    }
}

fn is_same_form(a: &Literal, b: &Literal) -> bool {
    let is_word =
        |it: &Literal| it.as_text().is_some() && it.as_color().is_none() || it.as_number() == Some(f64::INFINITY);
    let is_list = |it: &Literal| matches!(it, Literal::Table(_)) && it.as_color().is_none();
    if is_word(a) || is_word(b) { a == b } else { a.function() == b.function() && is_list(a) == is_list(b) }
}

/// The plain values within a value: its keys, its ends, or just itself.
fn parts_of(literal: &Literal) -> Vec<Literal> {
    match (Keyframes::of(literal), literal) {
        (Some(keys), _) => keys.keys.into_iter().map(|key| key.value).collect(),
        (_, Literal::Call { args, .. }) => args.clone(),
        _ if let Some(count) = literal.items().and_then(|bursts| bursts.first()?.get("count")) => parts_of(count),
        _ => vec![literal.clone()],
    }
}

/// Every form that a value can take, each starting from the numbers or colours that the value has.
fn other_forms<'a>(literal: &Literal, hints: Hints<'a>) -> Vec<(&'a str, Literal)> {
    if hints.kind == Kind::Shape {
        return SHAPES.into_iter().filter_map(|(label, lua)| Some((label, Literal::parse(lua)?))).collect();
    }
    let is_finite = |part: &Literal| part.as_number().is_some_and(f64::is_finite);
    let mut parts = parts_of(literal);
    parts.retain(|part| is_finite(part) || part.as_color().is_some());
    if !hints.words.is_empty() || literal.as_number().is_some() {
        parts.extend(parts.is_empty().then_some(Literal::Number(if hints.least > 0.0 { 1.0 } else { 0.0 })));
    }
    let Some((first, last)) = parts.first().zip(parts.last()) else {
        return Vec::from_iter(hints.takes_param.then(|| ("One value", literal.clone())));
    };
    let ends = |function: &str| Literal::call(function, [first.clone(), last.clone()]);
    let forms = [
        (hints.takes_range || hints.takes_curve || hints.takes_param, "One value", first.clone()),
        (hints.takes_range, "A range", ends("range")),
        (hints.takes_curve && is_finite(first), "A curve", ends("curve")),
        (hints.takes_curve && !is_finite(first), "A gradient", ends("gradient")),
        (hints.kind == Kind::Lifetime, "Endless", Literal::Number(f64::INFINITY)),
    ];
    let words = hints.words.iter().map(|&word| (word, Literal::text(word)));
    forms.into_iter().filter(|form| form.0).map(|(_, label, literal)| (label, literal)).chain(words).collect()
}

/// Whether a param of some kind can be given to the key that has this value.
fn suits(kind: &ParamKind, value: &Literal, hints: Hints) -> bool {
    let is_color = parts_of(value).first().is_some_and(|part| part.as_color().is_some());
    let is_pair = value.items().is_some() && value.numbers().is_some_and(|numbers| numbers.len() == 2);
    let is_flag = matches!(value, Literal::Bool(_));
    let is_number = !is_color && !is_pair && !is_flag;
    match kind {
        ParamKind::Number { .. } => is_number,
        ParamKind::Range => is_number && hints.takes_range,
        ParamKind::Curve => is_number && hints.takes_curve,
        ParamKind::Color => is_color,
        ParamKind::ColorRange => is_color && hints.takes_range,
        ParamKind::Gradient => is_color && hints.takes_curve,
        ParamKind::Pair => is_pair,
        ParamKind::Bool => is_flag,
        ParamKind::Choice(_) => false,
    }
}

/// The entry of `params` whose default is this value. A number gets a slider that reaches twice as far.
fn declaration(value: &Literal, hints: Hints) -> Option<Literal> {
    let default = ("default", value.clone());
    match value {
        _ if let Some(number) = value.as_number() => {
            let reach = if hints.is_angle { std::f64::consts::TAU } else { (2.0 * number.abs()).max(1.0) };
            let least = if number < 0.0 { -reach } else { hints.least.max(0.0) };
            let end = |end: f64| match hints.is_angle {
                true => Literal::angle(end.to_degrees()),
                false => Literal::Number(if end == hints.least { end } else { rounded(end, reach) }),
            };
            number.is_finite().then(|| Literal::table([default, ("min", end(least)), ("max", end(reach))]))
        }
        _ if value.as_color().is_some() => Some(value.clone()),
        Literal::Table(_) => value.numbers().map(|_| Literal::table([default, ("kind", Literal::text("pair"))])),
        Literal::Text(_) => None,
        _ => Some(value.clone()),
    }
}
