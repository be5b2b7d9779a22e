//! Reads Particle Designer's two kinds of file, which have the same settings under nearly the same names.

use std::{collections::HashMap, io::Cursor};

use anyhow::{Context, Result, ensure};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use plist::stream::Event;

use super::xml::{self, MOST_PARTS};
use crate::import::{MOST_BYTES, lua::Range, numbers::NumberFormat};

/// The engine whose reading of a file is followed.
#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    /// For `.pex`.
    Starling,
    /// For `.plist`.
    Cocos,
}

/// They go by a `.plist`'s names, in any letter case. Each stays text until it is asked for, so that junk in a setting
/// that the effect doesn't use does no harm.
pub struct Settings {
    pub engine: Engine,
    values: HashMap<String, String>,
    format: NumberFormat,
}

impl Settings {
    /// `<gravity x="1"/>` is `gravityx`, and `<speed value="1"/>` is `speed`.
    pub fn from_pex(text: &str) -> Result<Self> {
        let mut values = HashMap::new();
        for element in xml::children(text, |_| true)? {
            for (attribute, value) in element.attributes {
                let name = format!("{}{attribute}", element.name);
                let name = match &*name {
                    "texturename" => "texturefilename",
                    "texturedata" => "textureimagedata",
                    other => other.strip_suffix("value").unwrap_or(other),
                };
                values.insert(name.into(), value);
            }
        }
        Self::new(Engine::Starling, values)
    }

    pub fn from_plist(bytes: &[u8]) -> Result<Self> {
        let text = (!bytes.starts_with(b"bplist")).then(|| crate::decode_script(bytes));
        let bytes = match text.as_deref().map(str::trim_start) {
            Some(text) if text.starts_with('<') => return Self::new(Engine::Cocos, read_xml_plist(text)?),
            text => text.map_or(bytes, str::as_bytes),
        };
        let entries = read_plist(bytes)?.into_dictionary().unwrap_or_default().into_iter();
        let values = entries.filter_map(|(name, value)| Some((name.to_lowercase(), text_of(value)?)));
        Self::new(Engine::Cocos, values.collect())
    }

    fn new(engine: Engine, values: HashMap<String, String>) -> Result<Self> {
        ensure!(values.contains_key("maxparticles"), "it has no maxParticles, so it is not a particle effect");
        Ok(Self { engine, format: NumberFormat::of(values.values().map(String::as_str)), values })
    }

    /// One that is empty counts as absent.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.values.get(&name.to_lowercase()).map(|text| text.trim()).filter(|text| !text.is_empty())
    }

    pub fn number_or(&self, name: &str, default: f64) -> Result<f64> {
        self.text(name).map_or(Ok(default), |text| self.format.parse(name, text))
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.number_or(name, 0.0)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name).is_some_and(|text| text.eq_ignore_ascii_case("true"))
            || self.number(name).is_ok_and(|on| on != 0.0)
    }

    pub fn range_by(&self, name: &str, variance: &str) -> Result<Range> {
        Ok(Range::around(self.number(name)?, self.number(variance)?))
    }

    pub fn range(&self, name: &str) -> Result<Range> {
        self.range_by(name, &format!("{name}Variance"))
    }
}

/// Unlike a strict reader of property lists, cocos2d-x takes any text in a `<real>`, and a fraction in an `<integer>`.
fn read_xml_plist(text: &str) -> Result<HashMap<String, String>> {
    let (mut values, mut key) = (HashMap::new(), String::new());
    for xml::Element { name, text, .. } in xml::children(text, |name| name == "dict")? {
        let value = match &*name {
            "key" => {
                key = text.trim().to_lowercase();
                continue;
            }
            "true" | "false" => u8::from(name == "true").to_string(),
            "integer" => text.trim().parse().map_or(text, |number: f64| number.trunc().to_string()),
            _ => text,
        };
        values.insert(key.clone(), value);
    }
    Ok(values)
}

/// Reads the binary and the OpenStep forms. A binary list can refer to a part many times over, so the limits are on what
/// comes out of it. The limit on parts also bounds nesting, and so the stack.
fn read_plist(bytes: &[u8]) -> Result<plist::Value> {
    const BROKEN: &str = "it is not a whole property list";
    let mut events = Vec::new();
    let mut size = 0;
    for event in plist::stream::Reader::new(Cursor::new(bytes)) {
        let event = event.ok().context(BROKEN)?;
        size += match &event {
            Event::String(text) => text.len(),
            Event::Data(data) => data.len(),
            _ => 0,
        };
        ensure!(size as u64 <= MOST_BYTES, "its values are over {} MiB", MOST_BYTES >> 20);
        ensure!(events.len() < MOST_PARTS, "it has over {MOST_PARTS} keys and values, so it is not a particle effect");
        events.push(Ok(event));
    }
    plist::Value::from_events(events).context(BROKEN)
}

fn text_of(value: plist::Value) -> Option<String> {
    match value {
        plist::Value::String(text) => Some(text),
        plist::Value::Real(number) => Some(number.to_string()),
        plist::Value::Integer(number) => Some(number.to_string()),
        plist::Value::Boolean(holds) => Some(u8::from(holds).to_string()),
        plist::Value::Data(bytes) => Some(BASE64_STANDARD.encode(bytes)),
        _ => None,
    }
}
