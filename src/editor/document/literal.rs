//! A value that is written out in a script, with nothing computed.

use std::fmt::{self, Write};

use super::parser::outline;

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// It is finite, or `math.huge`.
    Number(f64),
    /// In degrees. It is written with `math.pi` or `math.rad`.
    Angle(f64),
    Bool(bool),
    Text(String),
    Table(Vec<Entry>),
    /// Of a function of `fx` that only describes a value, such as `range`.
    Call {
        function: String,
        args: Vec<Literal>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// An item of the list has none.
    pub name: Option<String>,
    pub value: Literal,
}

impl Literal {
    pub fn parse(lua: &str) -> Option<Self> {
        outline(&format!("local value = {lua}")).roots.first()?.node.literal()
    }

    pub fn angle(degrees: f64) -> Self {
        if degrees == 0.0 { Self::Number(0.0) } else { Self::Angle((degrees * 1e9).round() / 1e9) }
    }

    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    /// A table of named values.
    pub fn table<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Table(entries.into_iter().map(|(name, value)| Entry { name: Some(name.into()), value }).collect())
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Table(items.into_iter().map(|value| Entry { name: None, value }).collect())
    }

    pub fn call(function: &str, args: impl IntoIterator<Item = Self>) -> Self {
        Self::Call { function: function.into(), args: args.into_iter().collect() }
    }

    /// An angle is in radians.
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Angle(degrees) => Some(degrees.to_radians()),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The numbers of a list, or of a call's arguments.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        let parts = if let Self::Call { args, .. } = self { args.iter().collect() } else { self.items()? };
        parts.into_iter().map(Self::as_number).collect()
    }

    /// The value of one of a table's names.
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Table(entries) = self else { return None };
        entries.iter().rfind(|entry| entry.name.as_deref() == Some(name)).map(|entry| &entry.value)
    }

    /// Whether it is an angle, or has an angle within it.
    pub fn has_angle(&self) -> bool {
        match self {
            Self::Table(entries) => entries.iter().any(|entry| entry.value.has_angle()),
            Self::Call { args, .. } => args.iter().any(Self::has_angle),
            _ => matches!(self, Self::Angle(_)),
        }
    }

    pub fn function(&self) -> Option<&str> {
        if let Self::Call { function, .. } = self { Some(function) } else { None }
    }

    /// The items of a table that has no names.
    pub fn items(&self) -> Option<Vec<&Self>> {
        let Self::Table(entries) = self else { return None };
        entries.iter().map(|entry| entry.name.is_none().then_some(&entry.value)).collect()
    }

    pub fn as_color(&self) -> Option<[f64; 4]> {
        if let Self::Text(text) = self {
            return crate::parse_color(text);
        }
        let part = |item: &Self| item.as_number().filter(|part| (0.0..=1.0).contains(part));
        match self.items()?.into_iter().map(part).collect::<Option<Vec<f64>>>()?[..] {
            [r, g, b] => Some([r, g, b, 1.0]),
            [r, g, b, a] => Some([r, g, b, a]),
            _ => None,
        }
    }

    /// Another colour, written in the way that this one is.
    pub fn with_color(&self, color: [f64; 4]) -> Self {
        let parts = &color[..if color[3] < 1.0 { 4 } else { 3 }];
        let hex: String = parts.iter().map(|part| format!("{:02x}", (part * 255.0).round() as u8)).collect();
        match self {
            Self::Table(entries) => {
                let parts = &color[..parts.len().max(entries.len().min(4))];
                Self::list(parts.iter().map(|part| Self::Number((part * 1e3).round() / 1e3)))
            }
            Self::Text(old) if old.contains(char::is_uppercase) => Self::Text(format!("#{}", hex.to_uppercase())),
            _ => Self::Text(format!("#{hex}")),
        }
    }
}

fn write_text(f: &mut fmt::Formatter, text: &str) -> fmt::Result {
    f.write_char('"')?;
    for character in text.chars() {
        match character {
            '"' | '\\' => write!(f, "\\{character}"),
            _ if character.is_control() || f.alternate() && !character.is_ascii() => {
                write!(f, "{}", character.escape_unicode())
            }
            _ => f.write_char(character),
        }?;
    }
    f.write_char('"')
}

fn write_angle(f: &mut fmt::Formatter, degrees: f64) -> fmt::Result {
    let sign = if degrees < 0.0 { "-" } else { "" };
    match degrees.abs() {
        90.0 => write!(f, "{sign}math.pi / 2"),
        180.0 => write!(f, "{sign}math.pi"),
        size if size % 180.0 == 0.0 => write!(f, "{} * math.pi", Literal::Number(degrees / 180.0)),
        _ => write!(f, "math.rad({})", Literal::Number(degrees)),
    }
}

fn write_list<T: fmt::Display>(f: &mut fmt::Formatter, [open, close]: [&str; 2], items: &[T]) -> fmt::Result {
    f.write_str(open)?;
    for (number, item) in items.iter().enumerate() {
        f.write_str(if number == 0 { "" } else { ", " })?;
        item.fmt(f)?;
    }
    f.write_str(close)
}

/// As Lua. With `{:#}`, that is all ASCII.
impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) if *number == 0.0 => f.write_char('0'),
            Self::Number(number) if *number == f64::INFINITY => f.write_str("math.huge"),
            Self::Number(number) if (1e-6..1e15).contains(&number.abs()) => write!(f, "{number}"),
            Self::Number(number) => write!(f, "{number:e}"),
            Self::Angle(degrees) => write_angle(f, *degrees),
            Self::Bool(holds) => write!(f, "{holds}"),
            Self::Text(text) => write_text(f, text),
            Self::Table(entries) if entries.is_empty() => f.write_str("{}"),
            Self::Table(entries) => write_list(f, ["{ ", " }"], entries),
            Self::Call { function, args } => {
                write!(f, "fx.{function}")?;
                let is_bare = matches!(args[..], [Self::Table(_)]) || function == "param";
                write_list(f, if is_bare { [" ", ""] } else { ["(", ")"] }, args)
            }
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.name.iter().try_for_each(|name| write!(f, "{name} = "))?;
        self.value.fmt(f)
    }
}

/// A number, as Lua.
pub fn lua_number(number: f64) -> String {
    Literal::Number(number).to_string()
}

/// Any text, as a Lua string.
pub fn lua_text(text: &str) -> String {
    Literal::text(text).to_string()
}

/// A colour whose parts are from 0 to 1, as a Lua string.
pub fn lua_color(color: [f64; 4]) -> String {
    Literal::text("").with_color(color).to_string()
}
