//! Writing past the cache. An ordinary store first reads the memory that it overwrites, which doubles the
//! traffic for a pool too large to be cached.
//!
//! Only whole lines can be written so, and each only once. So machine code packs sprites into spare room, and as it goes on
//! copies out the lines that it has finished.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{LANES, SLACK};
use crate::Sprite;

/// What is written for a pool with this many places would be out of the cache before anyone read it.
pub const STREAMED: usize = 1 << 18;
/// Groups that are packed before the spare room is used again.
const STAGED: usize = 32;
/// Bytes that are copied for each group, if twice as many are waiting. Reading the newest would stall.
pub const BURST: usize = LANES * size_of::<Sprite>();
const LINE: usize = 64;

/// Where machine code has got to. It moves all three on.
#[repr(C)]
pub struct Stream {
    /// The next byte to copy, in the spare room, and where it goes, which is the start of a line.
    pub from: *const u8,
    pub to: *mut u8,
    /// Where the next sprite is packed.
    pub end: *mut Sprite,
}

/// Fills the start of `out`. `pack` is given some of `live`, with how many groups came before, and has room at the
/// stream's end for all of them and a group more.
pub fn stream(live: &[u16], out: &mut [Sprite], mut pack: impl FnMut(usize, &[u16], &mut Stream)) {
    let mut room = [Sprite::default(); (4 + STAGED) * LANES + SLACK];
    let out: &mut [u8] = cast_slice_mut(out);
    let head = out.as_ptr().addr().wrapping_neg() % LINE;
    // In bytes of `out`: where the room starts, how far it has been filled, and how far that has been copied.
    let (mut start, mut filled, mut copied) = (0, 0, head);
    for (before, live) in (0..).step_by(STAGED).zip(live.chunks(STAGED)) {
        let (first, to) = (room.as_mut_ptr(), out.as_mut_ptr().wrapping_add(copied));
        let (from, end) = (first.wrapping_byte_add(copied - start).cast(), first.wrapping_byte_add(filled - start));
        let mut stream = Stream { from, to, end };
        pack(before, live, &mut stream);
        (filled, copied) = (filled + (stream.end.addr() - end.addr()), copied + (stream.to.addr() - to.addr()));
        if copied > head {
            if start == 0 {
                out[..head].copy_from_slice(&cast_slice(&room)[..head]);
            }
            let [done, held] = [copied, filled].map(|bytes| (bytes - start) / size_of::<Sprite>());
            room.copy_within(done..held, 0);
            start += done * size_of::<Sprite>();
        }
    }
    let copied = if start == 0 { 0 } else { copied };
    out[copied..filled].copy_from_slice(&cast_slice(&room)[copied - start..filled - start]);
    fence();
}

/// Makes what this thread has streamed visible before anything that it writes next.
#[inline]
pub fn fence() {
    // SAFETY: SSE is part of x86-64.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
