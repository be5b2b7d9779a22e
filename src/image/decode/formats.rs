//! Decodes PNG and JPEG files.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};

use ::image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::{CheckTime, NOT_AN_IMAGE};
use crate::image::{Allowance, Pixels};

/// The time is checked after this much of a file. A PNG may expand a thousandfold.
const BYTES_PER_CHECK: usize = 8 << 10;
/// A JPEG's decoder can't be stopped, and goes over the whole image for each scan. This bounds scans times pixels.
const MOST_SCANNED_PIXELS: u64 = 1 << 30;

/// Decodes a PNG or JPEG, whatever its file is called, checking its size before its pixels are read.
pub fn decode(bytes: &[u8], allowance: &Allowance, check_time: CheckTime) -> Result<Pixels, String> {
    let (format, scans) = match ::image::guess_format(bytes) {
        Ok(ImageFormat::Png) => (ImageFormat::Png, 1),
        Ok(ImageFormat::Jpeg) => (ImageFormat::Jpeg, count_jpeg_scans(bytes).ok_or("the file is cut short")?),
        _ => return Err(NOT_AN_IMAGE.into()),
    };
    let failed = |error: ::image::ImageError| {
        check_time().err().unwrap_or_else(|| format!("the file is damaged or cut short ({error})"))
    };
    let file = BufReader::with_capacity(BYTES_PER_CHECK, TimedFile { bytes: Cursor::new(bytes), check_time });
    let mut decoder = ImageReader::with_format(file, format).into_decoder().map_err(failed)?;
    let (width, height) = decoder.dimensions();
    allowance.admit(width, height)?;
    let most_scans = MOST_SCANNED_PIXELS / (u64::from(width) * u64::from(height)).max(1);
    if scans > most_scans.max(1) {
        return Err(format!("it has {scans} scans, over the limit of {most_scans} for a JPEG of its size"));
    }
    let orientation = decoder.orientation().map_err(failed)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(failed)?;
    image.apply_orientation(orientation);
    Ok(image.into_rgba8())
}

/// A file that can't be read any further once the time is up.
struct TimedFile<'a> {
    bytes: Cursor<&'a [u8]>,
    check_time: CheckTime,
}

impl Read for TimedFile<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        (self.check_time)().map_err(io::Error::other)?;
        self.bytes.read(into)
    }
}

impl Seek for TimedFile<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(to)
    }
}

/// `None` if the file has no end marker after its last scan, in which case the decoder would paint what is missing grey.
/// Segments are stepped over, since one may hold a thumbnail with markers of its own.
fn count_jpeg_scans(mut bytes: &[u8]) -> Option<u64> {
    const START_OF_SCAN: u8 = 0xda;
    const END: u8 = 0xd9;
    let mut scans = 0;
    loop {
        bytes = match *bytes {
            [0xff, END, ..] if scans > 0 => return Some(scans),
            [0xff, marker @ (0xc0..=0xcf | 0xda..=0xfe), high, low, ..] => {
                scans += u64::from(marker == START_OF_SCAN);
                bytes.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default()
            }
            [_, ..] => &bytes[1..],
            [] => return None,
        }
    }
}
