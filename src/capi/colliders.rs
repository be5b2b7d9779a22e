//! What particles can hit.

use std::{
    ffi::c_char,
    mem::{MaybeUninit, offset_of},
};

use self::moonspark_shape_kind::*;
use super::{
    pointers::{array, options, output, text},
    runtime::moonspark_runtime,
    status::{Outcome, guard, invalid, moonspark_status},
};
use crate::{Collider, ColliderId};

/// Names a collider within its runtime.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct moonspark_collider {
    /// Never 0 for a real one.
    pub id: u64,
}

impl From<moonspark_collider> for ColliderId {
    fn from(collider: moonspark_collider) -> Self {
        Self::from_bits(collider.id)
    }
}

/// What a moonspark_shape's `numbers` are.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum moonspark_shape_kind {
    /// x and y of two or more points: a chain of segments, solid from both sides.
    MOONSPARK_SHAPE_LINE = 1,
    /// x, y and radius.
    MOONSPARK_SHAPE_CIRCLE = 2,
    /// x and y of two opposite corners.
    MOONSPARK_SHAPE_RECT = 3,
    /// x and y of three or more points. It may be concave, and wind either way.
    MOONSPARK_SHAPE_POLYGON = 4,
    /// x and y of the top left, and the width of a tile. The tiles are in `rows`.
    MOONSPARK_SHAPE_TILES = 5,
    /// A line that stops only what comes from its left side, as seen going along the line on the screen. For a line from
    /// left to right, that is from above.
    MOONSPARK_SHAPE_ONE_WAY_LINE = 6,
}

/// Describes a collider. All but a line are solid inside.
#[repr(C)]
pub struct moonspark_shape {
    /// sizeof(moonspark_shape).
    pub size: usize,
    /// A moonspark_shape_kind.
    pub kind: u32,
    /// A number for scripts to tell it by.
    pub tag: f32,
    pub numbers: *const f32,
    pub number_count: usize,
    /// Strings of one length, going down the screen. "." and a space are empty, and any other character is solid.
    pub rows: *const *const c_char,
    pub row_count: usize,
    /// The name that scripts choose it by. Default "default".
    pub group: *const c_char,
}

/// # Safety
/// `shape` and the pointers in it follow the header's rules.
unsafe fn read(shape: *const moonspark_shape) -> Outcome<Collider> {
    const KINDS: [moonspark_shape_kind; 6] = [
        MOONSPARK_SHAPE_ONE_WAY_LINE,
        MOONSPARK_SHAPE_LINE,
        MOONSPARK_SHAPE_CIRCLE,
        MOONSPARK_SHAPE_RECT,
        MOONSPARK_SHAPE_POLYGON,
        MOONSPARK_SHAPE_TILES,
    ];
    // SAFETY: the struct starts with its size, and zero is valid for each field.
    let shape = unsafe { options(shape, offset_of!(moonspark_shape, group) + size_of::<usize>(), "shape") }?;
    let kind = KINDS.into_iter().find(|&kind| kind as u32 == shape.kind);
    let kind = kind.ok_or_else(|| invalid(format!("shape->kind is {}, which is no kind of shape", shape.kind)))?;
    // SAFETY: the host gives null or an array of that length.
    let numbers = unsafe { array(shape.numbers, shape.number_count, "shape->numbers") }?;
    let collider = match (kind, numbers, numbers.as_chunks::<2>()) {
        (MOONSPARK_SHAPE_LINE, _, (points, [])) => Collider::line(points.iter().copied()),
        (MOONSPARK_SHAPE_ONE_WAY_LINE, _, (points, [])) => Collider::line(points.iter().copied()).one_way(),
        (MOONSPARK_SHAPE_POLYGON, _, (points, [])) => Collider::polygon(points.iter().copied()),
        (MOONSPARK_SHAPE_CIRCLE, &[x, y, radius], _) => Collider::circle([x, y], radius),
        (MOONSPARK_SHAPE_RECT, &[x1, y1, x2, y2], _) => Collider::rect([x1, y1], [x2, y2]),
        (MOONSPARK_SHAPE_TILES, &[x, y, cell], _) => {
            // SAFETY: the host gives null or an array of that length, of null or strings.
            let rows =
                unsafe { array(shape.rows, shape.row_count, "shape->rows")?.iter().map(|&row| text(row, "a row")) };
            Collider::tiles(rows.collect::<Outcome<Vec<_>>>()?, cell, [x, y])
        }
        _ => return Err(invalid(format!("this kind of shape can't have {} numbers", numbers.len()))),
    };
    // SAFETY: the host gives null or a string.
    let group = if shape.group.is_null() { "default" } else { unsafe { text(shape.group, "shape->group") }? };
    Ok(collider.group(group).tag(shape.tag))
}

/// Adds something for particles to hit, from the next step on. `collider` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_add_collider(
    runtime: moonspark_runtime,
    shape: *const moonspark_shape,
    collider: Option<&mut MaybeUninit<moonspark_collider>>,
) -> moonspark_status {
    guard(|| {
        let mut unwanted = MaybeUninit::uninit();
        let collider = output(collider.or(Some(&mut unwanted)), Default::default(), "collider")?;
        // SAFETY: the host gives null or a shape.
        let described = unsafe { read(shape) }?;
        runtime.with(|host| {
            collider.id = host.runtime.add_collider(&described)?.to_bits();
            Ok(())
        })
    })
}

/// Says that a collider is now `x`, `y` from where it was described. It travels there during the next update, pushing
/// the particles in its way.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_move_collider(
    runtime: moonspark_runtime,
    collider: moonspark_collider,
    x: f32,
    y: f32,
) -> moonspark_status {
    runtime.try_call(|runtime| runtime.move_collider(collider.into(), [x, y]))
}

/// The same, with no travel and no velocity.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_teleport_collider(
    runtime: moonspark_runtime,
    collider: moonspark_collider,
    x: f32,
    y: f32,
) -> moonspark_status {
    runtime.try_call(|runtime| runtime.teleport_collider(collider.into(), [x, y]))
}

/// Makes one tile of a map solid or empty. Columns and rows count from 0 at the top left.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_set_tile(
    runtime: moonspark_runtime,
    collider: moonspark_collider,
    column: u32,
    row: u32,
    solid: bool,
) -> moonspark_status {
    runtime.try_call(|runtime| runtime.set_tile(collider.into(), column, row, solid))
}

/// Takes a collider away.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_remove_collider(
    runtime: moonspark_runtime,
    collider: moonspark_collider,
) -> moonspark_status {
    runtime.try_call(|runtime| runtime.remove_collider(collider.into()))
}
