//! Checks the values that keys take. An error ends a sentence that starts with the key's name, as in "must be a number".

use mlua::{Table, Value};

use crate::{
    Field, Limits,
    curve::{Curve, Ease},
    diagnostic,
    effect::{
        Key, Keys,
        keys::{Bound, Form, OF_FIELD},
    },
    level::SharedValue,
    parse_color,
    script::data::{self, describe},
};

/// Most items in a list of numbers.
const LONGEST_LIST: usize = 1 << 22;
/// Most keys in a curve that is drawn, since each costs time for every particle.
const MOST_CURVE_KEYS: usize = 256;
const COLOR: &str = "a color: \"#rgb\", \"#rrggbb\", \"#rrggbbaa\" or { r, g, b } from 0 to 1";

const PAIR: &str = "a pair of numbers, as in { 0, 400 }";

type Problem<T> = Result<T, String>;

/// The error for a value that is not what was `wanted`.
pub fn not(wanted: &str, value: &Value) -> String {
    format!("must be {wanted}, not {}", describe(value))
}

pub fn number(value: &Value, bound: Bound) -> Problem<f64> {
    bound.check(data::number(value).ok_or_else(|| not("a number", value))?)
}

pub fn text(value: &Value) -> Problem<String> {
    let text = value.as_string().filter(|text| (1..=1024).contains(&text.as_bytes().len()));
    text.map(|text| text.to_string_lossy()).ok_or_else(|| not("a short string", value))
}

/// The index of a string among `words`.
pub fn choice(value: &Value, words: &[&str]) -> Problem<usize> {
    let given = text(value).unwrap_or_default();
    words.iter().position(|word| *word == given).ok_or_else(|| {
        let all: Vec<String> = words.iter().map(|word| format!("\"{word}\"")).collect();
        let near = diagnostic::nearest(&given, words.iter().copied());
        not(&all.join(" or "), value) + &near.map(|near| format!("; did you mean \"{near}\"?")).unwrap_or_default()
    })
}

/// The items of a table that has exactly `N`, and no other key but `kind`.
pub fn items<const N: usize>(value: &Value) -> Option<[Value; N]> {
    let table = value.as_table()?;
    let entries = table.pairs::<Value, Value>().take(N + 2).count() - usize::from(data::kind(value).is_some());
    let items: [Value; N] = std::array::from_fn(|i| table.raw_get(i + 1).unwrap_or_default());
    (entries == N && !items.contains(&Value::Nil)).then_some(items)
}

/// The items of a table that has no more than `most`, and no other keys.
pub fn list(value: &Value, most: usize) -> Option<Vec<Value>> {
    let table = value.as_table().filter(|table| table.raw_len() <= most)?;
    let items: Vec<Value> = table.sequence_values().flatten().collect();
    (table.pairs::<Value, Value>().take(items.len() + 1).count() == items.len()).then_some(items)
}

/// A table of exactly `N` numbers. `form` shows how to write it.
pub fn numbers<const N: usize>(value: &Value, bound: Bound, form: &str) -> Problem<[f64; N]> {
    let items = items::<N>(value).filter(|items| items.iter().all(|item| data::number(item).is_some()));
    let mut numbers = [0.0; N];
    for (out, item) in numbers.iter_mut().zip(&items.ok_or_else(|| format!("must be {form}"))?) {
        *out = number(item, bound)?;
    }
    Ok(numbers)
}

pub fn pair(value: &Value) -> Problem<[f64; 2]> {
    match value {
        Value::Table(_) if data::kind(value).is_none() => numbers(value, Bound::Finite, PAIR),
        _ => Err(not(PAIR, value)),
    }
}

pub fn color(value: &Value) -> Problem<[f64; 4]> {
    let parts = match value {
        Value::String(text) => return parse_color(&data::start_of(text)).ok_or_else(|| not(COLOR, value)),
        Value::Number(_) | Value::Integer(_) => {
            return Err(not(COLOR, value) + "; fx.hsv and fx.rgb give three numbers, so write { fx.hsv(h, s, v) }");
        }
        _ if data::kind(value).is_some() => None,
        _ if let Some([r, g, b]) = items(value) => Some([r, g, b, Value::Nil]),
        _ if let Some(parts) = items(value) => Some(parts),
        Value::Table(table) => Some(["r", "g", "b", "a"].map(|channel| table.raw_get(channel).unwrap_or_default())),
        _ => None,
    };
    let parts = parts
        .map(|[r, g, b, a]| [r, g, b, if a.is_nil() { Value::Number(1.0) } else { a }].map(|part| data::number(&part)));
    let Some([Some(r), Some(g), Some(b), Some(a)]) = parts else { return Err(not(COLOR, value)) };
    if ![r, g, b, a].iter().all(|part| (0.0..=1.0).contains(part)) {
        let bytes = [r, g, b].map(|part| format!("{:02x}", part as u8)).concat();
        return Err(format!("must have parts from 0 to 1; for parts from 0 to 255, write \"#{bytes}\""));
    }
    Ok([r, g, b, a])
}

/// The curve through the `times` of an `fx.curve` or `fx.gradient` and its field named `list`, such as `values` or `r`.
pub fn curve(value: &Value, list: &str, bound: Bound) -> Problem<Curve> {
    let read = |name: &str, bound: Bound| {
        let list =
            value.as_table().and_then(|table| table.raw_get::<Table>(name).ok()).ok_or("is not a whole curve")?;
        if list.raw_len() > MOST_CURVE_KEYS {
            return Err(format!("has more than the limit of {MOST_CURVE_KEYS} keys"));
        }
        (1..=list.raw_len())
            .map(|at| number(&list.raw_get(at).unwrap_or_default(), bound))
            .collect::<Problem<Vec<f64>>>()
    };
    let eases = value.as_table().and_then(|table| table.raw_get::<Value>("ease").ok()).unwrap_or_default();
    let key = |((time, value), number): ((f64, f64), usize)| {
        let ease = eases.as_table().map_or(eases.clone(), |eases| eases.raw_get(number).unwrap_or_default());
        let ease = (!ease.is_nil()).then(|| choice(&ease, &Ease::CHOICES.map(|choice| choice.0))).transpose()?;
        Ok((time, value, ease.map_or(Ease::Linear, |index| Ease::CHOICES[index].1)))
    };
    let keys = read("times", Bound::Finite)?.into_iter().zip(read(list, bound)?).zip(1..);
    Ok(Curve::new(&keys.map(key).collect::<Problem<Vec<_>>>()?))
}

/// The curves of an `fx.gradient`'s red, green, blue and alpha.
pub fn gradient(value: &Value) -> Problem<[Curve; 4]> {
    let [r, g, b, a] = ["r", "g", "b", "a"].map(|channel| curve(value, channel, Bound::Finite));
    Ok([r?, g?, b?, a?])
}

/// Puts a value that is neither a function nor a curve in `keys`.
pub fn numeric(key: Key, value: &Value, keys: &mut Keys) -> Problem<()> {
    let (spec, kind) = (key.spec(), data::kind(value));
    let is_range = kind.as_deref() == Some("range");
    match spec.form {
        Form::Pair => keys.set(key, &pair(value)?),
        Form::Choice => choice(value, spec.words).map(|index| keys[key].fill(index as f64)),
        Form::Color if is_range => {
            let [low, high] = items(value).ok_or("must be a range of two colors")?;
            keys[key].copy_from_slice([color(&low)?, color(&high)?].as_flattened());
            Ok(())
        }
        Form::Color if kind.as_deref() == Some("curve") => Err("takes fx.gradient, not fx.curve".into()),
        Form::Color => keys.set(key, &color(value)?),
        _ if data::number(value).is_some() => keys.set(key, &[number(value, spec.bound)?]),
        Form::Number => Err(not("a number or a function(e)", value)),
        Form::NumberOrCurve => Err(not("a number, fx.curve(start, ..., finish) or a function(e)", value)),
        _ if is_range => {
            keys.set(key, &numbers::<2>(value, spec.bound, "a range of two numbers, fx.range(low, high)")?)
        }
        form => {
            let curve = if form == Form::RangeOrCurve { ", fx.curve(start, ..., finish)" } else { "" };
            Err(not(&format!("a number, fx.range(low, high){curve} or a function(e)"), value))
        }
    }
}

/// Sets a key from the first result of its function, when that result is not a number.
pub fn returned(key: Key, first: &Value, keys: &mut Keys) -> Problem<()> {
    match data::kind(first).as_deref() {
        Some("curve" | "gradient") => {
            Err("is a function, so it can't return a curve or gradient; give the key one directly".into())
        }
        _ => numeric(key, first, keys),
    }
}

pub fn number_list(value: &Value) -> Problem<Vec<f32>> {
    let wrong = || not("a list of numbers", value);
    let table = value.as_table().filter(|table| table.raw_len() <= LONGEST_LIST).ok_or_else(wrong)?;
    // A list may have millions of items, so it is gone through once, with no handle for any item.
    let (mut numbers, mut count) = (vec![0.0; table.raw_len()], 0);
    let copied = table.for_each(|key: Value, item: Value| {
        let place = key.as_usize().and_then(|key| numbers.get_mut(key.checked_sub(1)?));
        let place = place.ok_or_else(|| mlua::Error::runtime(wrong()))?;
        *place = number(&item, Bound::Finite).map_err(mlua::Error::runtime)? as f32;
        count += 1;
        Ok(())
    });
    match copied {
        Ok(()) if count == numbers.len() => Ok(numbers),
        Err(mlua::Error::RuntimeError(problem)) => Err(problem),
        _ => Err(wrong()),
    }
}

pub fn corners(value: &Value) -> Problem<[[f32; 2]; 2]> {
    let sides = numbers::<4>(value, Bound::Finite, "{ left, top, right, bottom }")?;
    Ok(bytemuck::cast(sides.map(|side| side as f32)))
}

/// A value for `e.shared`: plain data, or an `fx.field`. Its error is a whole sentence.
pub fn shared_value(value: &Value, limits: &Limits) -> Problem<SharedValue> {
    let keys = value.as_table().filter(|_| data::kind(value).as_deref() == Some("field")).map(|field| field.raw_get(1));
    match keys {
        None => {
            let (value, _) = data::from_lua(value, limits)?;
            value.shared_size(limits).map_err(|error| error.to_string())?;
            Ok(SharedValue::Data(value))
        }
        Some(Ok(Value::Table(keys))) => field(&keys).map(SharedValue::Field),
        Some(_) => Err("fx.field takes a table, { columns =, rows =, rect =, values = }".into()),
    }
}

fn field(keys: &Table) -> Problem<Field> {
    let mut names = keys.pairs::<String, Value>().flatten().map(|pair| pair.0);
    if let Some(unknown) = names.find(|name| !OF_FIELD.contains(&name.as_str())) {
        return Err(diagnostic::unknown("key of fx.field", &unknown, OF_FIELD.iter().copied()));
    }
    let get = |name: &str| keys.raw_get::<Value>(name).unwrap_or_default();
    let named = |name: &'static str| move |problem: String| format!("a field's '{name}' {problem}");
    let count = |name| number(&get(name), Bound::WholeFrom(1)).map_err(named(name));
    let [columns, rows] = [count("columns")? as u32, count("rows")? as u32];
    let [corner, opposite] = corners(&get("rect")).map_err(named("rect"))?;
    let values = number_list(&get("values")).map_err(named("values"))?;
    Field::new(columns, rows, corner, opposite, &values).map_err(|error| error.to_string())
}
