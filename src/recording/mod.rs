//! Records an effect as evenly spaced pictures, and makes a GIF or a sheet of them.
//!
//! A [`Recording`] draws nothing itself, so it serves any graphics API. It works in small pieces, so a program with one
//! thread can do other things between them.

mod gif;
mod looping;
mod sheet;

use anyhow::Result;
pub use image::RgbaImage;

use self::looping::{Crossfade, Settling};
pub use self::{
    gif::Gif,
    looping::{LONGEST_EXTRA, Unsteady},
    sheet::Sheet,
};
use crate::{
    Frame,
    catalog::{Options, RATE, Session},
    editor::{BACKGROUND, Shot},
    tools,
};

/// What to record.
#[derive(Clone, Copy)]
pub struct Plan {
    /// How many pictures to make.
    pub count: usize,
    /// The time that they cover. Unless they loop, the last is at this time.
    pub seconds: f64,
    /// Whether the end is faded into the start, once the effect is steady.
    pub loops: bool,
    /// The colour behind the effect, in place of the preview's.
    pub background: Option<[f64; 4]>,
}

/// A recording that is under way.
pub struct Recording {
    session: Session,
    plan: Plan,
    shot: Shot,
    /// `None` once the effect is ready to be recorded.
    settling: Option<Settling>,
    crossfade: Crossfade,
    /// The steps and the pictures that have been taken since then.
    steps: u64,
    taken: usize,
    frame: Frame,
}

impl Recording {
    /// `options` are those that the session was started with.
    pub fn new(mut session: Session, options: &Options, plan: Plan) -> Self {
        let preview = session.runtime.effect(session.effect).map(|effect| effect.preview()).unwrap_or_default();
        if plan.background.is_some_and(|[.., alpha]| alpha < 1.0) {
            tools::hide_backdrop(&mut session.runtime, session.effect);
        }
        let shot = Shot {
            corners: [[0.0; 2], options.size.map(|side| side as f32)],
            background: plan.background.or(preview.background).unwrap_or(BACKGROUND),
            bloom: preview.bloom,
            presentation: options.presentation,
        };
        let overlap = if plan.loops { looping::overlap(plan.count, plan.seconds) } else { 0 };
        let (settling, crossfade) = (plan.loops.then(Settling::default), Crossfade::new(plan.count, overlap));
        Self { session, plan, shot, settling, crossfade, steps: 0, taken: 0, frame: Frame::new() }
    }

    /// Whether every picture has been given.
    pub fn is_done(&self) -> bool {
        self.taken == self.plan.count + self.crossfade.overlap
    }

    /// The steps that have been recorded, and how many there will be.
    pub fn progress(&self) -> [u64; 2] {
        [self.steps, self.moment_after(self.plan.count + self.crossfade.overlap).ceil() as u64]
    }

    /// The time of the last of so many pictures, in steps.
    fn moment_after(&self, pictures: usize) -> f64 {
        self.plan.seconds * RATE * pictures as f64 / self.plan.count as f64
    }

    /// Takes one step, or has `draw` make one picture with [straight alpha](straighten). Gives the next picture to keep, if
    /// one is ready.
    ///
    /// # Errors
    /// The script's error or that of `draw`, or [`Unsteady`].
    pub fn advance(&mut self, draw: impl FnOnce(&Frame, Shot) -> Result<RgbaImage>) -> Result<Option<RgbaImage>> {
        if let Some(settling) = &mut self.settling {
            if settling.step(&mut self.session)? {
                self.settling = None;
            }
            return Ok(None);
        }
        let moment = self.moment_after(self.taken + 1);
        if self.steps == 0 || (self.steps as f64) < moment - 1e-6 {
            self.session.step()?;
            self.steps += 1;
            return Ok(None);
        }
        self.session.runtime.write_frame_at(&mut self.frame, (1.0 - (self.steps as f64 - moment)) as f32);
        if self.plan.loops {
            looping::check_playing(&mut self.session)?;
        }
        self.taken += 1;
        Ok(self.crossfade.add(draw(&self.frame, self.shot)?))
    }
}

/// The size in pixels of a picture of some bounds.
pub fn picture_size(bounds: [u32; 2], scale: f64) -> [u32; 2] {
    bounds.map(|side| ((f64::from(side) * scale).round() as u32).max(1))
}

/// A premultiplied pixel with straight alpha.
pub fn straighten(pixel: [u8; 4]) -> [u8; 4] {
    let [r, g, b, a] = pixel.map(u32::from);
    // Added light has colour but no alpha. Straight alpha can show it only as the least cover that holds it.
    let a = a.max(r).max(g).max(b);
    let straight = |channel: u32| (channel * 255 + a / 2).checked_div(a).unwrap_or(0) as u8;
    [straight(r), straight(g), straight(b), a as u8]
}

/// The bytes of a PNG file.
///
/// # Errors
/// If the picture has no pixels.
pub fn png(picture: &RgbaImage) -> Result<Vec<u8>> {
    use image::codecs::png::{CompressionType, FilterType, PngEncoder};
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, CompressionType::Default, FilterType::Adaptive);
    picture.write_with_encoder(encoder)?;
    Ok(bytes)
}
