//! Grids of numbers that are laid over the world.

use std::{fmt, sync::Arc};

use glam::DVec2;

use super::{packed::PackedField, rect::Rect};
use crate::Error;

/// Most numbers in a cell.
pub const MOST_CHANNELS: usize = 4;

/// A grid of 1 to 4 numbers a cell, such as a flow map, for [`Runtime::share_field`](crate::Runtime::share_field).
/// Scripts read it blended between the centres of its cells, and level beyond its edge. Cheap to clone.
#[derive(Clone, PartialEq)]
pub struct Field {
    columns: usize,
    rows: usize,
    channels: usize,
    pub(crate) area: Rect,
    values: Arc<[f32]>,
}

impl Field {
    /// A field over the rectangle between two opposite corners, in the host's units. `values` go cell by cell, in rows
    /// from the top left of the screen, and their number decides how many a cell has. They are not converted.
    ///
    /// # Errors
    /// [`Error::Invalid`] if a number is not finite, the rectangle has no area, or the values don't fill the cells.
    pub fn new(
        columns: u32,
        rows: u32,
        corner: impl Into<[f32; 2]>,
        opposite: impl Into<[f32; 2]>,
        values: &[f32],
    ) -> Result<Self, Error> {
        let invalid = |message: String| Err(Error::Invalid(message));
        let corners = [corner.into(), opposite.into()].map(|corner| DVec2::from(corner.map(f64::from)));
        let cells = u64::from(columns) * u64::from(rows);
        let channels = (values.len() as u64).checked_div(cells).unwrap_or(0) as usize;
        if !(1..=MOST_CHANNELS).contains(&channels) || channels as u64 * cells != values.len() as u64 {
            let count = values.len();
            return invalid(format!(
                "a field of {columns} × {rows} cells needs 1 to 4 values for each, not {count} in all"
            ));
        }
        let size = corners[1] - corners[0];
        if !size.is_finite() || size.element_product() == 0.0 {
            return invalid("a field's rect needs a finite width and height, above 0".into());
        }
        if let Some(value) = values.iter().find(|value| !value.is_finite()) {
            return invalid(format!("a field's values must be finite, not {value}"));
        }
        let area = Rect::between(corners[0], corners[1]);
        Ok(Self { columns: columns as usize, rows: rows as usize, channels, area, values: values.into() })
    }

    pub(crate) fn channels(&self) -> usize {
        self.channels
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.values)
    }

    pub(crate) fn values(&self) -> &Arc<[f32]> {
        &self.values
    }

    /// For a device that has its values at a place.
    pub(crate) fn packed(&self, values: u32) -> PackedField {
        PackedField {
            values,
            cells: glam::UVec2::new(self.columns as u32, self.rows as u32),
            channels: self.channels as u32,
            corner: self.area.min.as_vec2(),
            size: (self.area.max - self.area.min).as_vec2(),
        }
    }

    /// Its numbers at a point, and 0 for those that it lacks.
    #[inline]
    pub(crate) fn sample(&self, point: DVec2) -> [f32; MOST_CHANNELS] {
        let cells = DVec2::new(self.columns as f64, self.rows as f64);
        let at = (point - self.area.min) / (self.area.max - self.area.min) * cells - 0.5;
        let [across, down] = [Between::new(at.x, self.columns), Between::new(at.y, self.rows)];
        let mut sample = [0.0; MOST_CHANNELS];
        for (channel, sample) in sample.iter_mut().enumerate().take(self.channels) {
            let value =
                |column: usize, row: usize| self.values[(row * self.columns + column) * self.channels + channel];
            *sample = down.blend(|row| across.blend(|column| value(column, row)));
        }
        sample
    }
}

/// A place along one axis, between two cells' centres.
#[derive(Clone, Copy)]
struct Between {
    cells: [usize; 2],
    share: f32,
}

impl Between {
    /// NaN is taken as the first cell.
    #[inline]
    fn new(at: f64, count: usize) -> Self {
        let at = if at > 0.0 { at.min((count - 1) as f64) } else { 0.0 };
        let first = at as u32;
        Self { cells: [first as usize, (first as usize + 1).min(count - 1)], share: (at - f64::from(first)) as f32 }
    }

    #[inline]
    fn blend(self, value: impl Fn(usize) -> f32) -> f32 {
        let first = value(self.cells[0]);
        first + (value(self.cells[1]) - first) * self.share
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field({}x{}, {} a cell)", self.columns, self.rows, self.channels)
    }
}
