//! Reads a canvas, and the emitters and beams that are drawn into it.
//!
//! A canvas is kept as an emitter that has no births, so that its keys and its pixel rule work as an emitter's do.

use super::{KeyTable, Read, Reading, behaviors::is_behavior, emitter};
use crate::{
    Param,
    effect::{Canvas, keys::Owner},
    script::Vm,
};

/// `first` is the number of the first emitter of the canvas's effect.
pub(super) fn read(vm: &mut Vm, reading: &mut Reading, keys: &KeyTable, first: usize, params: &[Param]) -> Read<()> {
    let earlier = |from: usize| reading.effect.emitters[from..].iter().filter(|it| it.canvas.is_some()).count();
    if earlier(0) == Canvas::MOST {
        let message = format!("the effect and its children have more than the limit of {} canvases", Canvas::MOST);
        return Err(vm.diagnostic(keys.place, message));
    }
    reading.check_room(vm, keys.place)?;
    let (behaviors, members): (Vec<_>, Vec<_>) =
        keys.flattened_items(vm, &Owner::Canvas.names())?.into_iter().partition(is_behavior);
    let (mut names, canvas) = emitter::read(vm, keys, (Owner::Canvas, &behaviors), &reading.schema, params)?;
    if keys.get("name").is_nil() {
        names.name = if earlier(first) == 0 { "canvas".into() } else { format!("canvas {}", earlier(first) + 1) };
    }
    let number = reading.effect.emitters.len();
    reading.add(vm, keys, (names, canvas), first)?;
    members.iter().try_for_each(|member| reading.add_emitter(vm, member, keys.place, first, params))?;
    for member in &mut reading.effect.emitters[number + 1..] {
        (member.drawn_into, member.is_plainly_placed, member.has_plain_sprites) = (Some(number), false, false);
    }
    Ok(())
}
