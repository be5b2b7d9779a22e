//! The keys of an emitter, and of the tables within it.

use egui::{Popup, ScrollArea, Ui};
use moonspark::tools::{EmitterSource, Guide, Owner, guides};

use super::{
    controls::Hints,
    rows::{Editing, LiteralRow, Row, computed},
    theme::note,
};
use crate::editor::{Field, Held, Key, Keyframes, Literal};

/// One table of an emitter's keys.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    pub editing: &'a Editing<'a>,
    pub source: &'a EmitterSource,
    /// For `attrs` and `maps` there is none.
    pub table: Option<Owner>,
    /// What the names of its keys start with, among the source's.
    pub prefix: &'a str,
    /// Where it is written, with its fields. A table that a function builds has neither.
    pub written: Option<(&'a Key, &'a [Field])>,
}

impl Keys<'_> {
    pub fn show(self, ui: &mut Ui) {
        let guides = self.table.map(guides).unwrap_or_default();
        let fields = self.written.map_or(&[][..], |written| written.1);
        let mut names = vec!["name"];
        for (number, field) in fields.iter().enumerate() {
            let is_last = fields[number + 1..].iter().all(|later| later.name != field.name);
            let Some((name, (table, _))) = field.name.as_deref().filter(|_| is_last).zip(self.written) else {
                continue;
            };
            if name != "name" || !self.prefix.is_empty() {
                self.field(ui, &table.join(name), field, guides.iter().find(|guide| guide.name == name));
            }
            names.push(name);
        }
        // These are given to it somewhere else.
        for key in &self.source.keys {
            if let Some(name) =
                key.name.strip_prefix(self.prefix).filter(|name| !names.contains(name) && !name.contains('.'))
            {
                let is_removed = self.written.is_some_and(|(table, _)| self.editing.is_unsaved(&table.join(name)));
                if !is_removed {
                    self.computed(ui, name, key.location.line);
                }
                names.push(name);
            }
        }
        if let Some((table, _)) = self.written {
            self.editing.removed(ui, table);
            self.adder(ui, table, guides.iter().filter(|guide| !names.contains(&guide.name)).collect());
        }
    }

    fn computed(self, ui: &mut Ui, name: &str, line: u32) {
        let known = self.source.keys.iter().find(|key| key.name.strip_prefix(self.prefix) == Some(name));
        let place = match known.filter(|key| key.location.file != self.source.location.file) {
            Some(key) => format!("{}:{}", key.location.file, key.location.line),
            None => format!("line {line}"),
        };
        computed(ui, name, known.map_or("computed", |key| &key.value), &place);
    }

    fn field(self, ui: &mut Ui, key: &Key, field: &Field, guide: Option<&Guide>) {
        let name = field.name.as_deref().unwrap_or_default();
        let literal = field.value.literal();
        let menu = |ui: &mut Ui| {
            for (label, other) in
                guide.zip(literal.as_ref()).into_iter().flat_map(|(guide, literal)| other_forms(guide, literal))
            {
                self.editing.set(key, ui.button(label).clicked().then_some(other));
            }
            if ui.button("Remove this key").clicked() {
                self.editing.workspace.set(key, Held::Absent);
            }
        };
        let table = Owner::within(name);
        let is_nested = self.prefix.is_empty() && (table.is_some() || matches!(name, "attrs" | "maps"));
        if let Some(fields) = field.value.fields().filter(|_| is_nested) {
            let row = Row { name, is_marked: self.editing.is_unsaved(key), tooltip: format!("Line {}", field.line) };
            let shown = ui.push_id(key, |ui| row.show(ui, |_| {})).inner;
            literal.iter().for_each(|_| drop(Popup::menu(&shown.name).show(menu)));
            if shown.is_reverted {
                self.editing.workspace.revert(key);
            }
            ui.indent(key, |ui| {
                Keys { table, prefix: &format!("{name}."), written: Some((key, fields)), ..self }.show(ui)
            });
        } else if let Some(literal) = literal.as_ref().filter(|literal| literal.function() != Some("param")) {
            let hints = guide.map_or(Hints::NONE, Hints::of);
            self.editing.literal(ui, LiteralRow { name, key, literal, line: field.line, hints }, Some(&menu));
        } else if let Some(param) = literal {
            computed(ui, name, &param.to_string(), &format!("line {}", field.line));
        } else {
            self.computed(ui, name, field.line);
        }
    }

    fn adder(self, ui: &mut Ui, table: &Key, mut absent: Vec<&Guide>) {
        if absent.is_empty() {
            return;
        }
        absent.sort_by_key(|guide| guide.name);
        let button = ui.add(egui::Button::new(note("+ Add a key")).frame(false));
        Popup::menu(&button).show(|ui| {
            ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
                for guide in absent {
                    if ui.button(guide.name).clicked() {
                        self.editing.set(&table.join(guide.name), Literal::parse(&guide.start));
                    }
                }
            });
        });
    }
}

/// What else a key can be written as, starting from the values that it has.
fn other_forms(guide: &Guide, literal: &Literal) -> Vec<(&'static str, Literal)> {
    if guide.name == "shape" {
        let shapes = [
            ("Circle", "fx.circle(30)"),
            ("Ring", "fx.ring(20, 30)"),
            ("Box", "fx.box(80, 40)"),
            ("Line", "fx.line(-40, 0, 40, 0)"),
            ("Ellipse", "fx.ellipse(80, 40)"),
        ];
        return shapes.into_iter().filter_map(|(label, lua)| Some((label, Literal::parse(lua)?))).collect();
    }
    if matches!(literal, Literal::Text(_)) && !guide.words.is_empty() {
        return Literal::parse(&guide.start).map(|number| ("A number", number)).into_iter().collect();
    }
    let values: Vec<Literal> = match (Keyframes::of(literal), literal) {
        (Some(keys), _) => keys.keys.into_iter().map(|key| key.value).collect(),
        (_, Literal::Call { args, .. }) => args.clone(),
        _ => vec![literal.clone()],
    };
    let is_plain = |value: &&Literal| value.as_number().is_some() || value.as_color().is_some();
    let Some((first, last)) = values.first().filter(is_plain).zip(values.last()) else { return Vec::new() };
    let ends = |function: &str| Literal::call(function, [first.clone(), last.clone()]);
    let forms = [
        (true, "One value", first.clone()),
        (guide.takes_range, "A range", ends("range")),
        (guide.takes_curve && guide.name != "color", "A curve", ends("curve")),
        (guide.takes_curve && guide.name == "color", "A gradient", ends("gradient")),
    ];
    let others = forms.into_iter().filter(|form| form.0 && form.2.function() != literal.function());
    let words = guide.words.iter().map(|&word| (word, Literal::Text(word.into())));
    others.map(|(_, label, literal)| (label, literal)).chain(words).collect()
}
