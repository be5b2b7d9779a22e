//! Reads the value of the `shape` key.

use std::sync::Arc;

use mlua::{Table, Value};

use super::values;
use crate::{
    Mask, diagnostic,
    effect::{
        Figure, Key, Keys, Polygon, Region,
        keys::{Bound, OF_MASK},
    },
    script::{data, images::ImageCache},
};

/// Puts a [`Figure`] in `keys`, or returns a polygon or a mask. Nil is a point. An error ends a sentence that starts
/// with the key's name.
pub fn shape(value: &Value, images: &mut ImageCache, keys: &mut Keys) -> Result<Option<Region>, String> {
    keys.set(Key::Shape, &[])?;
    let kind = data::kind(value).unwrap_or_default();
    let arguments = || value.as_table().into_iter().flat_map(Table::sequence_values::<Value>).flatten();
    let argument = |number: usize| arguments().nth(number).unwrap_or_default();
    if let Some(place) = Figure::NAMES.iter().position(|name| *name == kind) {
        let numbers: Option<Vec<f64>> = arguments().take(5).map(|argument| data::number(&argument)).collect();
        let numbers = numbers.ok_or_else(|| Figure::ALL[place].usage())?;
        return keys.set(Key::Shape, &[&[place as f64], &numbers[..]].concat()).map(|()| None);
    }
    match &*kind {
        _ if value.is_nil() => Ok(None),
        "polygon" => polygon(&argument(0)).map(|polygon| Some(Region::Polygon(Arc::new(polygon)))),
        "mask" => {
            let path = values::text(&argument(0)).map_err(|_| "must be fx.mask(path)")?;
            let found = mask(&path, &argument(1), images).map_err(|problem| format!("is unusable: {problem}"))?;
            Ok(Some(Region::Mask(found)))
        }
        _ => Err(values::not("fx.circle, fx.ring, fx.box, fx.line, fx.ellipse, fx.polygon or fx.mask", value)),
    }
}

fn polygon(corners: &Value) -> Result<Polygon, String> {
    let most = Polygon::MOST_CORNERS;
    let list = values::list(corners, 2 * most).filter(|list| list.len() >= 6 && list.len().is_multiple_of(2));
    let list = list.ok_or_else(|| format!("must be fx.polygon {{ x1, y1, x2, y2, ... }}, with 3 to {most} corners"))?;
    let numbers = list.iter().map(|number| values::number(number, Bound::Finite)).collect::<Result<Vec<_>, _>>()?;
    Polygon::new(numbers.as_chunks().0).ok_or_else(|| "is a polygon with no area; for a line, use fx.line".into())
}

/// Loads the mask at `path`. `options` is nil, or a table such as `{ color = true }`.
pub fn mask(path: &str, options: &Value, images: &mut ImageCache) -> Result<Mask, String> {
    let mut mask = images.mask(path)?;
    if !options.is_nil() && !options.is_table() {
        return Err(format!("the options of a mask {}", values::not("a table, { color = true }", options)));
    }
    for (key, value) in options.as_table().into_iter().flat_map(Table::pairs::<Value, Value>).flatten() {
        match (&*data::name(&key, "each of a mask's options")?, value) {
            ("color", Value::Boolean(true)) => mask = mask.with_colors(),
            ("color", Value::Boolean(false)) => {}
            ("color", other) => return Err(format!("a mask's 'color' {}", values::not("true or false", &other))),
            (other, _) => return Err(diagnostic::unknown("key", other, OF_MASK.iter().copied())),
        }
    }
    Ok(mask)
}
