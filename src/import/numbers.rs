//! Reads the numbers of a file, which may have been saved with decimal commas.

use anyhow::{Context, Result, ensure};

use super::quoted;

#[derive(Clone, Copy, Default)]
pub struct NumberFormat {
    /// Whether some number of the file has a comma that can only be a decimal mark.
    has_decimal_commas: bool,
}

impl NumberFormat {
    /// The format of a file that has these values, which need not all be numbers.
    pub fn of<'a>(mut values: impl Iterator<Item = &'a str>) -> Self {
        let has_decimal_comma = |text: &str| text.contains(',') && parse(text).is_some() && !may_be_thousands(text);
        Self { has_decimal_commas: values.any(has_decimal_comma) }
    }

    /// Reads the value of the setting called `name`.
    pub fn parse(self, name: &str, text: &str) -> Result<f64> {
        let number =
            parse(text).with_context(|| format!("{name} is {}, which is not a usable number", quoted(text)))?;
        ensure!(
            self.has_decimal_commas || !may_be_thousands(text),
            "{name} is {}, which could be {number} or {}: write it with no comma",
            quoted(text),
            text.trim().replace(',', "")
        );
        Ok(number)
    }
}

fn parse(text: &str) -> Option<f64> {
    text.trim().replacen(',', ".", 1).parse().ok().filter(|number: &f64| number.abs() < 1e12)
}

/// Whether a number's comma could be there to group its digits, as in `1,500`.
fn may_be_thousands(text: &str) -> bool {
    let Some((before, after)) = text.trim().trim_start_matches(['-', '+']).split_once(',') else { return false };
    matches!(before.as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3) && after.len() == 3
}
