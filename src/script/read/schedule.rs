//! Reads when an emitter emits: its delay, its duration and its bursts.

use mlua::{Table, Value};

use super::{KeyTable, Read, param_keys, values};
use crate::{
    Param, ParamKind,
    effect::{
        Amount, Schedule,
        keys::{self, Bound},
    },
    script::{Vm, data},
};

/// The shortest `duration` that may loop, in seconds.
const SHORTEST_LOOP: f64 = 0.001;
const MOST_BURSTS: usize = 1024;

pub fn read(vm: &mut Vm, keys: &KeyTable, params: &[Param]) -> Read<Schedule> {
    let duration = keys.amount(vm, keys::DURATION)?;
    let loops = keys.flag(vm, keys::LOOP)? && duration.is_finite();
    if loops && duration < SHORTEST_LOOP {
        return Err(keys.error(vm, "duration", "must be at least 0.001 (1 ms) to loop"));
    }
    let mut bursts = match keys.get("burst") {
        Value::Nil => Vec::new(),
        ref value @ Value::Table(ref list) if data::kind(value).is_none() => burst_list(vm, keys, list, params)?,
        _ => vec![(0.0, None)],
    };
    bursts.retain(|&(time, _)| time < duration || time == 0.0);
    bursts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let advice = [
        ("delay", "use fx.range"),
        ("duration", "it can't be an fx.range either, so draw in start and emit from tick"),
    ];
    for (key, advice) in advice.into_iter().filter(|(key, _)| !keys.get(key).is_nil()) {
        keys.warn_of_draw(vm, key, advice);
    }
    let delay = amount(vm, keys, "delay", params)?.unwrap_or_default();
    Ok(Schedule { bursts, delay, duration, loops, rate: None })
}

/// A number, a range or a param, which is not below 0.
fn amount(vm: &Vm, keys: &KeyTable, key: &str, params: &[Param]) -> Read<Option<Amount>> {
    if let Some(param) = param_keys::named(vm, keys, key, params)? {
        if !matches!(param.kind, ParamKind::Number { .. } | ParamKind::Range) {
            return Err(keys.error(vm, key, param_keys::unsuitable(param)));
        }
        let slots = [param.slot, param.slot + param.width() - 1];
        let mut numbers = vec![0.0; slots[1] + 1];
        param.write(&param.default, &mut numbers).map_err(|problem| keys.error(vm, key, problem))?;
        return Ok(Some(Amount { ends: slots.map(|slot| numbers[slot].max(0.0)), slots: Some(slots) }));
    }
    let ends = |value: &Value| match data::kind(value).as_deref() {
        Some("range") => values::numbers(value, Bound::NotNegative, "a range of two numbers, fx.range(low, high)"),
        _ if data::number(value).is_none() => Err(values::not("a number or fx.range(low, high)", value)),
        _ => values::number(value, Bound::NotNegative).map(|number| [number; 2]),
    };
    Ok(keys.with(vm, key, ends)?.map(|ends| Amount { ends, slots: None }))
}

fn burst_list(vm: &Vm, keys: &KeyTable, list: &Table, params: &[Param]) -> Read<Vec<(f64, Option<Amount>)>> {
    let wrong =
        || keys.error(vm, "burst", format!("must be a count or a list of up to {MOST_BURSTS} {{ time =, count = }}"));
    let items = keys.within(vm, "burst", list.clone(), 1).items(vm, &[]).map_err(|_| wrong())?;
    let mut previous = None;
    let burst = |item: &Value| {
        let table = item.as_table().filter(|_| items.len() <= MOST_BURSTS).ok_or_else(wrong)?;
        let burst = keys.within(vm, "burst", table.clone(), 2).after(vm, previous.take(), "count");
        burst.only(vm, keys::OF_BURST)?;
        let time = burst.number(vm, "time", Bound::NotNegative)?.unwrap_or_default();
        let count = amount(vm, &burst, "count", params)?.ok_or_else(wrong)?;
        previous = Some(burst);
        Ok((time, Some(count)))
    };
    items.iter().map(burst).collect()
}
