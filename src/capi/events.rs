//! Events, from the host to scripts and back.

use std::{ffi::c_char, mem::MaybeUninit, ptr};

use self::moonspark_event_kind::*;
use super::{
    arena::Arena,
    effects::moonspark_effect,
    instances::moonspark_instance,
    pointers::{output, text},
    runtime::moonspark_runtime,
    status::{guard, moonspark_status},
    value::{Reader, moonspark_value},
};
use crate::{Event, Value};

/// What a moonspark_event reports, and so which of its fields are set.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum moonspark_event_kind {
    /// `instance`, of `effect`, has nothing left to draw or emit, and is gone.
    MOONSPARK_EVENT_FINISHED = 1,
    /// The script of `instance`, of `effect`, called e:signal with `name` and `args`, in `step`.
    MOONSPARK_EVENT_SIGNAL = 2,
    /// A new version of `effect` is playing.
    MOONSPARK_EVENT_RELOADED = 3,
    /// `effect` failed, with `message` at `path` and `line`. If `instance` is set, that one is halted until the next
    /// good reload; otherwise a changed file failed to load, and the old version plays on.
    MOONSPARK_EVENT_ERROR = 4,
    /// `effect` has begun to run slow, because catching up would pass the update's budget. It is reported again only
    /// after it has kept up for a second.
    MOONSPARK_EVENT_SLOWED = 5,
}

/// Something that happened. The fields that its kind doesn't name are zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct moonspark_event {
    pub kind: moonspark_event_kind,
    /// From 1, or 0 if the whole file is at fault.
    pub line: u32,
    pub effect: moonspark_effect,
    pub instance: moonspark_instance,
    /// The runtime's steps are counted from 1.
    pub step: u64,
    pub name: *const c_char,
    pub args: moonspark_value,
    pub path: *const c_char,
    pub message: *const c_char,
}

fn describe(arena: &mut Arena, event: Event) -> moonspark_event {
    let of = |kind| moonspark_event {
        kind,
        line: 0,
        effect: Default::default(),
        instance: Default::default(),
        step: 0,
        name: ptr::null(),
        args: Default::default(),
        path: ptr::null(),
        message: ptr::null(),
    };
    match event {
        Event::Finished { instance, effect } => {
            moonspark_event { instance: instance.into(), effect: effect.into(), ..of(MOONSPARK_EVENT_FINISHED) }
        }
        Event::Signal { instance, effect, name, args, step } => moonspark_event {
            effect: effect.into(),
            instance: instance.into(),
            name: arena.text(&name),
            args: arena.value(&args),
            step,
            ..of(MOONSPARK_EVENT_SIGNAL)
        },
        Event::Reloaded { effect } => moonspark_event { effect: effect.into(), ..of(MOONSPARK_EVENT_RELOADED) },
        Event::Slowed { effect } => moonspark_event { effect: effect.into(), ..of(MOONSPARK_EVENT_SLOWED) },
        Event::Error { effect, instance, error } => moonspark_event {
            effect: effect.into(),
            instance: instance.map(Into::into).unwrap_or_default(),
            path: arena.text(error.path()),
            line: error.line().unwrap_or(0),
            message: arena.text(error.message()),
            ..of(MOONSPARK_EVENT_ERROR)
        },
    }
}

/// Sends an event, which the instance's script handles in the next step or, with no handler, ignores. NULL or nil
/// `args` arrive as an empty table. An event that finds the queue full (queued_events) gives MOONSPARK_LIMIT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonspark_send(
    runtime: moonspark_runtime,
    instance: moonspark_instance,
    name: *const c_char,
    args: Option<&moonspark_value>,
) -> moonspark_status {
    guard(|| {
        // SAFETY: the host gives null or a string.
        let name = unsafe { text(name, "name") }?;
        runtime.with(|host| {
            // SAFETY: the host gives a value whose pointers are null or good.
            let args = args.map_or(Ok(Value::Nil), |args| unsafe { Reader::new(&host.limits).read(args, 0) })?;
            if !host.instance(instance)?.send(name, args) {
                return Err(
                    crate::Error::Limit("too many events are waiting for the instance (queued_events)".into()).into()
                );
            }
            Ok(())
        })
    })
}

/// Takes the oldest event, or gives NULL if there is none. Valid until this is next called on the runtime.
/// Take them all after each update: the queue is bounded.
#[unsafe(no_mangle)]
pub extern "C" fn moonspark_poll(
    runtime: moonspark_runtime,
    event: Option<&mut MaybeUninit<*const moonspark_event>>,
) -> moonspark_status {
    guard(|| {
        let event = output(event, ptr::null(), "event")?;
        runtime.with(|host| {
            if host.events.is_empty() {
                host.events = host.runtime.take_events().into();
            }
            let mut arena = Arena::default();
            if let Some(next) = host.events.pop_front() {
                let described = describe(&mut arena, next);
                *event = arena.one(described);
            }
            host.lent.event = arena;
            Ok(())
        })
    })
}
