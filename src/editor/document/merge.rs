//! Applies a change to a text that has been changed by someone else meanwhile.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// New text for a span of the old.
#[derive(Clone, Debug, PartialEq)]
pub struct Hunk {
    pub span: Range<usize>,
    pub text: String,
}

impl Hunk {
    /// One hunk that turns `old` into `new`, without the start and the end that the two share. It covers whole words and
    /// numbers, so that two changes to one number overlap.
    pub fn between(old: &str, new: &str) -> Self {
        fn shared(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
            old.zip(new).take_while(|(old, new)| old == new).map(|(old, _)| old.len_utf8()).sum()
        }
        let start = shared(old.chars(), new.chars());
        let end = shared(old[start..].chars().rev(), new[start..].chars().rev());
        let is_in_word = |letter: char| letter.is_alphanumeric() || "_.#-".contains(letter);
        let start = old[..start].trim_end_matches(is_in_word).len();
        let end = old[old.len() - end..].trim_start_matches(is_in_word).len();
        Self { span: start..old.len() - end, text: new[start..new.len() - end].into() }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.span.start < other.span.end && other.span.start < self.span.end
    }
}

/// The hunks that turn `old` into `new`: one for each line that differs, or for each run of lines that came or went.
pub fn differences(old: &str, new: &str) -> Vec<Hunk> {
    let [old, new] = [old, new].map(|text| text.split_inclusive(['\n', '\r']).collect::<Vec<_>>());
    let mut hunks = Vec::new();
    let mut start = 0;
    for operation in similar::capture_diff_slices(Algorithm::Patience, &old, &new) {
        let (old, new) = (&old[operation.old_range()], &new[operation.new_range()]);
        let pairs = match old.len() == new.len() {
            true => old.iter().zip(new).map(|(&old, &new)| (old.to_owned(), new.to_owned())).collect(),
            false => vec![(old.concat(), new.concat())],
        };
        for (old, new) in pairs {
            if operation.tag() != DiffTag::Equal {
                let Hunk { span, text } = Hunk::between(&old, &new);
                hunks.push(Hunk { span: start + span.start..start + span.end, text });
            }
            start += old.len();
        }
    }
    hunks
}

/// `base` with my hunks and with their changes, and the changes of theirs that were left out because mine overlap them.
pub fn merge(base: &str, mine: &[Hunk], theirs: &str) -> (String, Vec<Hunk>) {
    let theirs = differences(base, theirs).into_iter().filter(|hunk| !mine.contains(hunk));
    let (conflicts, mut hunks): (Vec<Hunk>, Vec<Hunk>) =
        theirs.partition(|hunk| mine.iter().any(|own| own.overlaps(hunk)));
    hunks.extend_from_slice(mine);
    hunks.sort_by_key(|hunk| (hunk.span.start, hunk.span.end));
    let (mut merged, mut kept) = (String::new(), 0);
    for Hunk { span, text } in hunks {
        merged.extend([&base[kept..span.start], &text]);
        kept = span.end;
    }
    (merged + &base[kept..], conflicts)
}
