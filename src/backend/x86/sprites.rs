//! Packs sprites at the end of a loop, straight from registers.

use super::{
    body::{Body, Kind, Value},
    codes::*,
};
use crate::store::{LANES, Lanes};

/// Adds the writing of sprites, given a register for each of their words.
pub fn pack(body: &mut Body, set: Set, fields: [Value; 8]) {
    if set == Set::Avx512 {
        for (number, pair) in in_pairs(body, fields).into_iter().enumerate() {
            body.add(Kind::Sprites(number), &[pair]);
        }
        return;
    }
    let [fronts, backs] = in_halves(body, fields);
    (0..8).for_each(|lane| _ = body.add(Kind::Sprites(lane), &[fronts[lane % 4], backs[lane % 4]]));
}

/// The records of the living, two to a register, with no gaps.
fn in_pairs(body: &mut Body, fields: [Value; 8]) -> [Value; 8] {
    // The indices that interleave one half of two registers, `width` floats at a time.
    let zip = |body: &mut Body, width: usize| {
        [0, LANES / 2].map(|half| {
            body.constant(Lanes(std::array::from_fn(|i| {
                (i / width % 2 * LANES + half + i / width / 2 * width + i % width) as u32
            })))
        })
    };
    let [ones, twos, fours] = [1, 2, 4].map(|width| zip(body, width));
    // Leaving out the dead in the first round's indices costs less than doing so in each field.
    let lanes = body.constant(Lanes(std::array::from_fn(|lane| lane as u32)));
    let living = body.add(Kind::Compress, &[lanes]);
    let width = body.constant(Lanes::splat(LANES as u32));
    let in_second = body.plain(INT_ADD, &[living, width]);
    let of_living = ones.map(|indices| body.add(Kind::Permute, &[indices, living, in_second]));

    let permute =
        |body: &mut Body, indices: [Value; 2], a, b| indices.map(|indices| body.add(Kind::Permute, &[indices, a, b]));
    let [places, sizes, looks, rests] = [0, 2, 4, 6].map(|i| {
        let same_for_all = fields[i..i + 2].iter().all(|&field| body.instructions[field].invariant);
        permute(body, if same_for_all { ones } else { of_living }, fields[i], fields[i + 1])
    });
    let mut records = Vec::new();
    for half in 0..2 {
        let fronts = permute(body, twos, places[half], sizes[half]);
        let backs = permute(body, twos, looks[half], rests[half]);
        (0..2).for_each(|quarter| records.extend(permute(body, fours, fronts[quarter], backs[quarter])));
    }
    std::array::from_fn(|i| records[i])
}

/// The first four words of each lane's record, and the last four. AVX2's shuffles keep to 128-bit halves, so a register has them
/// for one lane of each half.
fn in_halves(body: &mut Body, fields: [Value; 8]) -> [[Value; 4]; 2] {
    [0, 4].map(|first| {
        let [low, high] =
            [UNPACK_LOW, UNPACK_HIGH].map(|codes| [0, 2].map(|i| body.plain(codes, &fields[first + i..][..2])));
        [(low, 0x44), (low, 0xee), (high, 0x44), (high, 0xee)]
            .map(|(pairs, picks)| body.immediate(SHUFFLE, &pairs, picks))
    })
}
