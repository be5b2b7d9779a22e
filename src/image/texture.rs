//! An image of the host's, for an emitter to draw in place of its own.

use std::{fmt, sync::Arc};

use parking_lot::Mutex;

use super::{Allowance, Image, Pixels, split_sheet};
use crate::{Error, Limits};

/// Pixels for [`Instance::set_texture`](crate::Instance::set_texture). Cheap to clone: make one for each sprite and
/// keep it. Instances that are given the same one share its [`Image`], and so can share a batch.
#[derive(Clone)]
pub struct Texture(Arc<Parts>);

struct Parts {
    pixels: Pixels,
    /// What has been made of them so far.
    images: Mutex<Vec<(Sheet, Arc<Image>)>>,
}

/// How an emitter makes its frames from an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sheet {
    /// Columns and rows.
    pub grid: [u32; 2],
    /// How many it has. One that lists several images has more than its grid.
    pub frames: usize,
    pub monochrome: bool,
}

impl Texture {
    /// `rgba` is sRGB red, green, blue and alpha, not premultiplied, in rows from the top.
    ///
    /// # Errors
    /// If it has no pixels, or `rgba` is not `width × height × 4` bytes long.
    pub fn from_rgba(width: u32, height: u32, rgba: &[u8]) -> Result<Self, Error> {
        let fits = !rgba.is_empty() && u128::from(width) * u128::from(height) * 4 == rgba.len() as u128;
        let pixels = fits.then(|| Pixels::from_raw(width, height, rgba.to_vec())).flatten();
        let wrong = || Error::Invalid(format!("{} bytes are not a {width} × {height} RGBA image", rgba.len()));
        Ok(Self(Arc::new(Parts { pixels: pixels.ok_or_else(wrong)?, images: Mutex::default() })))
    }

    pub(crate) fn image(&self, sheet: Sheet, limits: &Limits) -> Result<Arc<Image>, String> {
        let mut images = self.0.images.lock();
        if let Some((_, known)) = images.iter().find(|known| known.0 == sheet) {
            return Ok(known.clone());
        }
        let mut allowance = Allowance::new(limits);
        let cells = split_sheet(&self.0.pixels, sheet.grid[0], sheet.grid[1])?;
        let mut trial = allowance.clone();
        let copy = |cell: &Pixels| trial.take(cell.width(), cell.height()).map(|()| cell.clone());
        let frames = cells.iter().cycle().take(sheet.frames).map(copy).collect::<Result<_, _>>()?;
        let image = Image::from_frames(frames, &mut allowance)?;
        let image = Arc::new(if sheet.monochrome { image.monochrome() } else { image });
        images.push((sheet, image.clone()));
        Ok(image)
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Texture({}x{})", self.0.pixels.width(), self.0.pixels.height())
    }
}
