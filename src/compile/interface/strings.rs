//! Numbers for strings, so that an attribute or an array can hold one.

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::compile::syntax::Name;

/// Most distinct strings in the attributes of one emitter, and most bytes in one string.
const MOST_HELD: usize = 256;
const LONGEST: usize = 1024;
/// Most strings that an effect numbers for other reasons.
const MOST_NUMBERED: usize = 16_384;

/// The numbered strings of one effect. Equal strings have the same number.
#[derive(Debug, Default)]
pub struct Strings(Mutex<Numbered>);

#[derive(Debug, Default)]
struct Numbered {
    texts: Vec<Name>,
    numbers: HashMap<Name, u32>,
    /// By emitter, the numbers that its attributes may hold.
    held: Vec<Vec<u32>>,
}

impl Numbered {
    fn add(&mut self, text: &str) -> u32 {
        self.texts.push(text.into());
        self.numbers.insert(self.texts[self.texts.len() - 1].clone(), self.texts.len() as u32 - 1);
        self.texts.len() as u32 - 1
    }
}

impl Strings {
    /// A string's number. `None` if the string is too long, or there are too many.
    pub fn number(&self, text: &str) -> Option<u32> {
        let mut all = (text.len() <= LONGEST).then(|| self.0.lock())?;
        let has_room = all.texts.len() < MOST_NUMBERED;
        all.numbers.get(text).copied().or_else(|| has_room.then(|| all.add(text)))
    }

    /// The number of a string that an attribute of an emitter is to hold.
    ///
    /// # Errors
    /// The end of a sentence that starts with the attribute's name.
    pub fn hold(&self, emitter: usize, text: &str) -> Result<u32, String> {
        let all = &mut *self.0.lock();
        all.held.resize(all.held.len().max(emitter + 1), Vec::new());
        let known = all.numbers.get(text).copied();
        if let Some(number) = known.filter(|number| all.held[emitter].contains(number)) {
            return Ok(number);
        }
        if text.len() > LONGEST {
            return Err(format!("can't hold a string of more than {LONGEST} bytes"));
        }
        if all.held[emitter].len() == MOST_HELD {
            return Err(format!("would pass the limit of {MOST_HELD} distinct strings in one emitter's attrs"));
        }
        let number = known.unwrap_or_else(|| all.add(text));
        all.held[emitter].push(number);
        Ok(number)
    }

    /// Lets an emitter's attributes hold all of some numbered strings. If there is no room, it adds none of them.
    pub fn hold_all(&self, emitter: usize, numbers: &[u32]) -> bool {
        let held = self.held(emitter);
        let missing = numbers.iter().filter(|number| !held.contains(number));
        held.len() + missing.clone().count() <= MOST_HELD
            && missing.into_iter().all(|&number| self.hold(emitter, &self.text(number)).is_ok())
    }

    /// The numbers of the strings that an emitter's attributes may hold.
    pub fn held(&self, emitter: usize) -> Vec<u32> {
        self.0.lock().held.get(emitter).cloned().unwrap_or_default()
    }

    pub fn count_held(&self, emitter: usize) -> usize {
        self.0.lock().held.get(emitter).map_or(0, Vec::len)
    }

    /// The string with a number, or an empty string if there is none.
    pub fn text(&self, number: u32) -> Name {
        self.0.lock().texts.get(number as usize).cloned().unwrap_or_default()
    }
}
