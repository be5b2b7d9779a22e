//! A value that is written out in a script, with nothing computed.

use std::fmt::{self, Write};

use super::parser::outline;

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// It is finite.
    Number(f64),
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

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Table(items.into_iter().map(|value| Entry { name: None, value }).collect())
    }

    pub fn call(function: &str, args: impl IntoIterator<Item = Self>) -> Self {
        Self::Call { function: function.into(), args: args.into_iter().collect() }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn function(&self) -> Option<&str> {
        if let Self::Call { function, .. } = self { Some(function) } else { None }
    }

    /// Those of a table that has no names.
    pub fn items(&self) -> Option<Vec<&Self>> {
        let Self::Table(entries) = self else { return None };
        entries.iter().map(|entry| entry.name.is_none().then_some(&entry.value)).collect()
    }

    pub fn as_color(&self) -> Option<[f64; 4]> {
        if let Self::Text(text) = self {
            return moonspark::parse_color(text);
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
            Self::Number(number) if (1e-6..1e15).contains(&number.abs()) => write!(f, "{number}"),
            Self::Number(number) => write!(f, "{number:e}"),
            Self::Bool(holds) => write!(f, "{holds}"),
            Self::Text(text) => write_text(f, text),
            Self::Table(entries) if entries.is_empty() => f.write_str("{}"),
            Self::Table(entries) => write_list(f, ["{ ", " }"], entries),
            Self::Call { function, args } => {
                write!(f, "fx.{function}")?;
                write_list(f, if matches!(args[..], [Self::Table(_)]) { [" ", ""] } else { ["(", ")"] }, args)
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
