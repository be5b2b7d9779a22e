//! An effect's params. A control edits the default in the script; if that is computed, it sets only the instance.

use egui::{Popup, Slider, SliderClamping, Ui};

use super::{
    controls::{self, Hints},
    editing::Editing,
    rows::Row,
    theme::{Icon, note},
};
use crate::{
    Param, ParamKind, Value,
    editor::{
        document::{Entry, Held, Key, Keyframe, Keyframes, Literal},
        stage::Stage,
    },
};

pub fn param(ui: &mut Ui, stage: &mut Stage, editing: &Editing, param: &Param) {
    let key = stage.param_key(&param.name);
    let in_file = key.as_ref().and_then(|key| editing.workspace.script(&key.file).outline.literal(&key.address));
    let value = stage.get(&param.name).unwrap_or_else(|| param.default.clone());
    let literal = in_file.filter(|_| value == param.default).unwrap_or_else(|| to_literal(&value, &param.kind));
    let is_overridden = stage.is_overridden(&param.name);
    let is_marked = is_overridden || key.as_ref().is_some_and(|key| editing.is_unsaved(key));
    let tooltip = match (&key, is_overridden) {
        (Some(_), false) => "Changing it changes its default in the script.",
        (Some(_), true) => "It is set by --set, in place of its default.",
        (None, _) => "Its default is computed, so a change here is not saved.",
    };
    let row = Row { name: &param.name, is_marked, tooltip: tooltip.into(), menu: key.as_ref().map(|_| Icon::More) };
    let shown = row.show(ui, |ui| control(ui, param, &literal));
    if let Some((button, effect)) = shown.menu.zip(stage.effect_key()) {
        Popup::menu(&button).show(|ui| menu(ui, editing, &effect.join("params"), &param.name));
    }
    if is_overridden {
        ui.label(note("      set here only, over the script's default"));
    }
    match (shown.inner.or(controls::below(ui, &literal, Hints::NONE)), &key) {
        (Some(new), Some(key)) => {
            stage.unset(&param.name);
            editing.set(key, Some(new));
        }
        (Some(new), None) => stage.set(&param.name, to_value(&new)),
        (None, _) if shown.is_reverted && is_overridden => stage.unset(&param.name),
        (None, Some(key)) if shown.is_reverted => editing.workspace.revert(key),
        (None, _) => {}
    }
}

fn menu(ui: &mut Ui, editing: &Editing, params: &Key, name: &str) {
    if ui.button("Remove this param").clicked() {
        let is_last = editing.workspace.script(&params.file).outline.fields(&params.address).len() == 1;
        editing
            .workspace
            .set(&if is_last && editing.params.len() == 1 { params.clone() } else { params.join(name) }, Held::Absent);
    }
}

fn control(ui: &mut Ui, param: &Param, literal: &Literal) -> Option<Literal> {
    match (&param.kind, literal) {
        (ParamKind::Choice(choices), _) => {
            let choices: Vec<Literal> = choices.iter().map(|choice| to_literal(choice, &param.kind)).collect();
            controls::literal_choice(ui, literal, &choices)
        }
        (&ParamKind::Number { min: Some(min), max: Some(max), .. }, &Literal::Number(old)) => {
            let mut number = old;
            ui.spacing_mut().slider_width = (ui.available_width() - 64.0).max(20.0);
            let slid =
                ui.add(Slider::new(&mut number, min..=max).clamping(SliderClamping::Never).show_value(false)).changed();
            let slid = slid.then(|| controls::rounded(number, max - min)).filter(|&new| new != old);
            slid.or(controls::number(ui, old, Hints::NONE)).map(Literal::Number)
        }
        _ => controls::beside(ui, literal, Hints::NONE),
    }
}

pub fn to_literal(value: &Value, kind: &ParamKind) -> Literal {
    let items = |list: Option<&Value>| match list {
        Some(Value::List(items)) => items.iter().map(|item| to_literal(item, kind)).collect(),
        _ => Vec::new(),
    };
    match value {
        Value::Bool(holds) => Literal::Bool(*holds),
        Value::Text(text) => Literal::Text(text.clone()),
        Value::Color(color) => Literal::Text(String::new()).with_color(*color),
        Value::List(_) if *kind == ParamKind::Pair => Literal::list(items(Some(value))),
        Value::List(_) => Literal::call("range", items(Some(value))),
        Value::Map(_) => {
            let keys = items(value.get("times")).into_iter().zip(items(value.get("values")));
            let mut eases = items(value.get("ease")).into_iter();
            let keys = keys.map(|(time, value)| {
                let ease = eases.next().and_then(|ease| if let Literal::Text(name) = ease { Some(name) } else { None });
                let key = Keyframe {
                    time: time.as_number().unwrap_or_default(),
                    value,
                    ease: ease.filter(|it| it != "linear"),
                };
                Entry { name: None, value: key.to_literal() }
            });
            let ease = value.get("ease").filter(|ease| ease.as_text().is_some_and(|name| name != "linear"));
            let ease = ease.map(|ease| Entry { name: Some("ease".into()), value: to_literal(ease, kind) });
            let function = if *kind == ParamKind::Gradient { "gradient" } else { "curve" };
            Literal::call(function, [Literal::Table(keys.chain(ease).collect())])
        }
        _ => Literal::Number(value.as_number().unwrap_or_default()),
    }
}

fn to_value(literal: &Literal) -> Value {
    let list = |items: &mut dyn Iterator<Item = &Literal>| Value::List(items.map(to_value).collect());
    match literal {
        _ if let Some(curve) = Keyframes::of(literal) => Value::map([
            ("times", Value::List(curve.keys.iter().map(|key| key.time.into()).collect())),
            ("values", list(&mut curve.keys.iter().map(|key| &key.value))),
            ("ease", Value::List(curve.keys.iter().map(|key| curve.ease_of(key).into()).collect())),
        ]),
        Literal::Number(number) => Value::Number(*number),
        Literal::Angle(degrees) => Value::Number(degrees.to_radians()),
        Literal::Bool(holds) => Value::Bool(*holds),
        Literal::Text(text) => Value::Text(text.clone()),
        Literal::Table(entries) => list(&mut entries.iter().map(|entry| &entry.value)),
        Literal::Call { args, .. } => list(&mut args.iter()),
    }
}
