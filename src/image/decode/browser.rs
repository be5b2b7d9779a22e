//! Reads an image that the browser has decoded, as `bindings/web/src/files/images.ts` writes it.
//!
//! | bytes | are |
//! |---|---|
//! | 4 | `RGBA`, or `FAIL` if the image was not decoded |
//! | 4 and 4 | The width and the height, least significant byte first |
//! | the rest | The pixels, which are not premultiplied; or the reason that there are none, in UTF-8 |

use super::{CheckTime, NOT_AN_IMAGE};
use crate::image::{Allowance, Pixels};

pub fn decode(bytes: &[u8], allowance: &Allowance, check_time: CheckTime) -> Result<Pixels, String> {
    check_time()?;
    let (header, rest) = bytes.split_at_checked(12).ok_or(NOT_AN_IMAGE)?;
    let &[mark @ ([b'R', b'G', b'B', b'A'] | [b'F', b'A', b'I', b'L']), width, height] = header.as_chunks().0 else {
        return Err(NOT_AN_IMAGE.into());
    };
    let [width, height] = [width, height].map(u32::from_le_bytes);
    allowance.admit(width, height)?;
    if &mark == b"FAIL" {
        return Err(String::from_utf8_lossy(rest).into_owned());
    }
    let is_whole = !rest.is_empty() && u128::from(width) * u128::from(height) * 4 == rest.len() as u128;
    is_whole.then(|| Pixels::from_raw(width, height, rest.to_vec())).flatten().ok_or_else(|| NOT_AN_IMAGE.into())
}
