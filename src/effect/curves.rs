//! Curves as formulas.

use crate::{
    curve::{Curve, CurveSlots, EARLY, Ease, UPRIGHT},
    ir::{Binary, Input, Term},
};

/// A curve's value at a `t` from 0 to 1.
pub fn follow<'a>(curve: &Curve, t: Term<'a>) -> Term<'a> {
    if let Some(slots) = curve.param {
        return follow_param(slots, t);
    }
    curve.ramps.iter().fold(t.of(curve.start.into()), |sum, ramp| {
        let mut share = (t - f64::from(ramp.from)) * f64::from(ramp.slope);
        // The first and last ramps often need only one bound.
        if ramp.from > 0.0 {
            share = t.of(0.0).max(share);
        }
        if (1.0 - ramp.from) * ramp.slope > 1.0 {
            share = share.min(t.of(1.0));
        }
        ramp.ease.apply(share, |number| t.of(number.into())) * f64::from(ramp.rise) + sum
    })
}

/// One formula serves for any keys and ease, so that instances which differ in them share a kernel.
fn follow_param<'a>(slots: CurveSlots, t: Term<'a>) -> Term<'a> {
    let param = |slot: usize| t.terms().build(|graph| graph.input(Input::Param(slot as u32), 0.0));
    (1..slots.capacity).fold(param(slots.value(0)), |sum, key| {
        let is = |ease: Ease| param(slots.ease(key - 1)).binary(Binary::Equal, t.of(ease as usize as f64));
        let by_ease = |[smooth, into, out, straight]: [f64; 4]| {
            let rest = is(Ease::In).select(t.of(into), is(Ease::Out).select(t.of(out), t.of(straight)));
            is(Ease::Smooth).select(t.of(smooth), rest)
        };
        // Each ease is a cubic.
        let linear = by_ease([0.0, 0.0, 2.0, 1.0]);
        let square = by_ease([3.0, 1.0, -1.0, 0.0]);
        let cube = by_ease([-2.0, 0.0, 0.0, 0.0]);
        let [earlier, later] = [key - 1, key].map(|key| param(slots.time(key)));
        let from = is(Ease::Step).select(later - EARLY, earlier);
        let slope = is(Ease::Step).select(t.of(UPRIGHT), (t.of(1.0) / (later - earlier)).min(t.of(UPRIGHT)));
        let share = ((t - from) * slope).saturate();
        let rise = param(slots.value(key)) - param(slots.value(key - 1));
        share * (share * (share * cube + square) + linear) * rise + sum
    })
}
