//! The text form of a playback: every count and signal, and a sample of the particles.

use std::collections::BTreeMap;

use super::playback::{Group, Playback};
use crate::support::Row;

/// Most particles written for one group.
const SAMPLE: usize = 4;

pub struct Recording {
    pub groups: Vec<SampledGroup>,
    pub signals: Vec<String>,
}

pub struct SampledGroup {
    pub title: String,
    pub count: usize,
    pub sample: Vec<SampledParticle>,
}

pub struct SampledParticle {
    pub id: u64,
    pub values: BTreeMap<String, f64>,
}

/// A paragraph for each group, and then one for the signals.
pub fn write(playback: &Playback) -> String {
    let mut paragraphs: Vec<String> = playback.groups.iter().map(write_group).collect();
    let signals: String = playback.signals.iter().map(|signal| format!("{signal}\n")).collect();
    paragraphs.push(format!("signals\n{signals}"));
    paragraphs.join("\n")
}

/// The particles that are recorded: the first, the last, and some evenly spread between them.
pub fn sample_of(rows: &[Row]) -> impl Iterator<Item = &Row> {
    let size = SAMPLE.min(rows.len());
    (0..size).map(move |n| &rows[n * (rows.len() - 1) / (size - 1).max(1)])
}

fn write_group(Group { title, rows }: &Group) -> String {
    let names: Vec<&str> = rows[0].values.keys().map(String::as_str).collect();
    let sample: String = sample_of(rows).map(write_row).collect();
    format!("{title}: {}\nid {}\n{sample}", rows.len(), names.join(" "))
}

fn write_row(row: &Row) -> String {
    // Adding 0 turns -0 into 0.
    let values: String = row.values.values().map(|value| format!(" {}", (value * 1e4).round() / 1e4 + 0.0)).collect();
    format!("{}{values}\n", row.id)
}

pub fn read(text: &str) -> Recording {
    let text = text.replace("\r\n", "\n");
    let (groups, signals) = text.rsplit_once("signals\n").unwrap();
    Recording {
        groups: groups.split_terminator("\n\n").map(read_group).collect(),
        signals: signals.lines().map(str::to_owned).collect(),
    }
}

fn read_group(paragraph: &str) -> SampledGroup {
    let mut lines = paragraph.lines();
    let (title, count) = lines.next().unwrap().rsplit_once(": ").unwrap();
    let names: Vec<String> = lines.next().unwrap().split(' ').skip(1).map(str::to_owned).collect();
    let sample = lines.map(|line| read_row(line, &names)).collect();
    SampledGroup { title: title.to_owned(), count: count.parse().unwrap(), sample }
}

fn read_row(line: &str, names: &[String]) -> SampledParticle {
    let mut words = line.split(' ');
    let id = words.next().unwrap().parse().unwrap();
    let values = names.iter().cloned().zip(words.map(|word| word.parse().unwrap())).collect();
    SampledParticle { id, values }
}
