//! Reads XML as leniently as the engines do. Only one element's children matter, and nothing after its end is read.

use anyhow::{Context, Result, bail, ensure};
use quick_xml::{
    Reader,
    escape::unescape,
    events::{BytesStart, Event},
};

/// Of tags, or of a binary property list's keys and values. A real file has under 250.
pub const MOST_PARTS: usize = 2000;

/// Its name and the names of its attributes are in lower case.
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub text: String,
}

/// The children of the first element whose name `is_parent` accepts.
pub fn children(xml: &str, is_parent: impl Fn(&str) -> bool) -> Result<Vec<Element>> {
    let mut reader = Reader::from_str(xml);
    let config = reader.config_mut();
    (config.expand_empty_elements, config.allow_dangling_amp) = (true, true);
    let mut children: Vec<Element> = Vec::new();
    // The depth is 0 outside the parent, and 2 in one of its children.
    let (mut depth, mut tags) = (0, 0);
    loop {
        let event = reader.read_event();
        let broken_at = |byte: u64| format!("it is not whole XML at line {}", line_of(xml, byte));
        let text = match event.with_context(|| broken_at(reader.error_position()))? {
            Event::Start(tag) => {
                tags += 1;
                ensure!(tags <= MOST_PARTS, "it has over {MOST_PARTS} tags, so it is not a particle effect");
                if depth == 1 {
                    children.push(element(&tag).with_context(|| broken_at(reader.buffer_position()))?);
                }
                depth += usize::from(depth > 0 || is_parent(&tag.name().0.to_lowercase()));
                continue;
            }
            Event::End(_) if depth == 1 => return Ok(children),
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                continue;
            }
            Event::Eof if depth == 0 => return Ok(children),
            Event::Eof => bail!("it is not whole XML: it ends too soon"),
            Event::Text(text) => text.into_inner(),
            Event::CData(text) => text.into_inner(),
            Event::GeneralRef(name) => unescaped(&format!("&{};", &*name)).into(),
            _ => continue,
        };
        if let Some(child) = children.last_mut().filter(|_| depth == 2) {
            child.text += &text;
        }
    }
}

fn element(tag: &BytesStart) -> Result<Element> {
    let mut attributes = Vec::new();
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute?;
        attributes.push((attribute.key.0.to_lowercase(), unescaped(&attribute.value)));
    }
    Ok(Element { name: tag.name().0.to_lowercase(), attributes, text: String::new() })
}

/// Editors write the `&` of a file's name as it is, so text that can't be unescaped is taken as written.
fn unescaped(text: &str) -> String {
    unescape(text).unwrap_or(text.into()).into_owned()
}

fn line_of(text: &str, byte: u64) -> usize {
    text.bytes().take(byte as usize).filter(|&byte| byte == b'\n').count() + 1
}
