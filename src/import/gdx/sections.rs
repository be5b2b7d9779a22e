//! Reads a `.p` file. Each emitter is its name, and then sections of `key: value` lines under a `- Title -`.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use super::scaled::Scaled;
use crate::import::{lua::Range, numbers::NumberFormat};

const FIRST_TITLE: &str = "delay";
const LAST_TITLES: [&str; 2] = ["image path", "image paths"];
/// As in a script.
const MOST_KEYS: f64 = 256.0;

/// One emitter's. Titles and keys are in lower case.
#[derive(Default)]
pub struct Sections<'a> {
    pub name: &'a str,
    pub images: Vec<&'a str>,
    by_title: HashMap<String, HashMap<String, &'a str>>,
    format: NumberFormat,
}

pub fn parse(text: &str) -> Result<Vec<Sections<'_>>> {
    let title_of = |line: &str| Some(line.trim().strip_prefix("- ")?.strip_suffix(" -")?.trim().to_lowercase());
    let most = crate::Limits::default().emitters;
    let mut emitters: Vec<Sections> = Vec::new();
    let (mut title, mut name) = (String::new(), "");
    let mut lines = text.lines().map(str::trim).peekable();
    while let Some(line) = lines.next() {
        if let Some(next) = title_of(line) {
            title = next;
            if title == FIRST_TITLE {
                ensure!(emitters.len() < most, "it has more than the {most} emitters that a script may have");
                emitters.push(Sections { name: std::mem::take(&mut name), ..Default::default() });
            }
            let emitter = emitters.last_mut().context("it doesn't start with an emitter's name and '- Delay -'")?;
            emitter.by_title.entry(title.clone()).or_default();
        } else if lines.peek().and_then(|next| title_of(next)).is_some_and(|next| next == FIRST_TITLE) {
            name = line;
        } else if let Some(emitter) = emitters.last_mut().filter(|_| !line.is_empty()) {
            if LAST_TITLES.contains(&&*title) {
                emitter.images.push(line);
            } else if let Some(((key, value), section)) = line.split_once(':').zip(emitter.by_title.get_mut(&title)) {
                section.insert(key.trim().to_lowercase(), value.trim());
            }
        }
    }
    ensure!(!emitters.is_empty(), "it has no '- Delay -' section, so it is not a libGDX effect");
    let sections = emitters.iter().flat_map(|emitter| emitter.by_title.values());
    let format = NumberFormat::of(sections.flat_map(|section| section.values().copied()));
    emitters.iter_mut().for_each(|emitter| emitter.format = format);
    Ok(emitters)
}

impl<'a> Sections<'a> {
    pub fn find(&'a self, title: &'a str) -> Option<Section<'a>> {
        self.by_title.get(&title.to_lowercase()).map(|values| Section { title, values, format: self.format })
    }

    pub fn get(&'a self, title: &'a str) -> Result<Section<'a>> {
        self.find(title).with_context(|| format!("its section '- {title} -' is missing"))
    }

    /// One that may be absent or switched off.
    pub fn active(&'a self, title: &'a str) -> Option<Section<'a>> {
        self.find(title).filter(|section| section.text("active").is_none() || section.is_on("active"))
    }

    /// The range of a value that has no timeline. It is 0 if the section is absent or switched off.
    pub fn low(&self, title: &str) -> Result<Range> {
        self.active(title).map_or(Ok(Range::default()), |section| section.range("low"))
    }

    pub fn scaled(&self, title: &str) -> Result<Scaled> {
        self.active(title).map_or(Ok(Scaled::ZERO), Section::scaled)
    }
}

#[derive(Clone, Copy)]
pub struct Section<'a> {
    title: &'a str,
    values: &'a HashMap<String, &'a str>,
    format: NumberFormat,
}

impl<'a> Section<'a> {
    pub fn text(self, key: &str) -> Option<&'a str> {
        self.values.get(&key.to_lowercase()).copied()
    }

    pub fn is(self, key: &str, word: &str) -> bool {
        self.text(key).is_some_and(|text| text.eq_ignore_ascii_case(word))
    }

    pub fn is_on(self, key: &str) -> bool {
        self.is(key, "true")
    }

    pub fn number(self, key: &str) -> Result<f64> {
        let name = format!("{}'s {key}", self.title);
        self.format.parse(&name, self.text(key).with_context(|| format!("{name} is missing"))?)
    }

    /// From `lowMin` and `lowMax`, for one.
    pub fn range(self, end: &str) -> Result<Range> {
        Ok(Range::between(self.number(&format!("{end}Min"))?, self.number(&format!("{end}Max"))?))
    }

    /// `width` numbers for each key of the timeline.
    pub fn list(self, name: &str, width: usize) -> Result<Vec<f64>> {
        let keys = self.number("timelineCount")?;
        ensure!((1.0..=MOST_KEYS).contains(&keys), "{}'s timelineCount is not from 1 to {MOST_KEYS}", self.title);
        (0..keys as usize * width).map(|at| self.number(&format!("{name}{at}"))).collect()
    }

    pub fn scaled(self) -> Result<Scaled> {
        Ok(Scaled {
            low: self.range("low")?,
            high: self.range("high")?,
            is_relative: self.is_on("relative"),
            times: self.list("timeline", 1)?,
            shares: self.list("scaling", 1)?,
        })
    }
}
