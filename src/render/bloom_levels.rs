//! How many times the bloom pass halves the scene, and how it mixes those levels. It is the same on every graphics API.

/// Halvings of the scene at one device pixel to a logical one. The last is blurred over about 64 pixels.
const LEVELS: f64 = 5.0;

/// The levels of a bloom pass. Level 0 is the scene, and each further level is half the size of the level before.
#[derive(Clone, Copy, Debug, Default)]
pub struct BloomLevels {
    /// Halvings from device pixels to logical ones. It need not be whole.
    octaves: f64,
}

impl BloomLevels {
    /// For a scene with so many device pixels in a logical one.
    pub fn new(pixel_ratio: f32) -> Self {
        Self { octaves: if pixel_ratio.is_nan() { 0.0 } else { f64::from(pixel_ratio.clamp(1.0 / 16.0, 16.0)).log2() } }
    }

    /// The size of each level after the scene.
    pub fn sizes(self, scene: [u32; 2]) -> impl ExactSizeIterator<Item = [u32; 2]> {
        (0..(LEVELS + self.octaves).ceil() as u32).map(move |level| scene.map(|side| side.div_ceil(2 << level)))
    }

    /// The weight that a level has as it is spread over the level before it.
    pub fn weight(self, level: usize) -> f64 {
        self.share_beyond(level.max(1) - 1) / self.share_beyond(level.max(2) - 2)
    }

    /// The share of the glow that is blurred by more than `level` halvings. The glow is spread evenly over the
    /// halvings of logical pixels, and where those fall between levels, two share one.
    fn share_beyond(self, level: usize) -> f64 {
        if level == 0 { 1.0 } else { ((LEVELS + self.octaves - level as f64) / LEVELS).clamp(0.0, 1.0) }
    }

    /// The shader's `settings` for a strength of bloom.
    pub fn settings(strength: f32) -> [f32; 4] {
        [if strength > 0.0 { 2.0 * strength.min(1e3) } else { 0.0 }; 4]
    }
}
