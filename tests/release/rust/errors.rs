//! Errors and diagnostics.

use moonspark::{Error, Event, Play, Runtime};

use super::host::{Host, MARKER, config};

#[test]
fn a_script_at_fault_is_shown_at_its_line() {
    let error = Runtime::new(config()).load_str("bad.lua", "return fx.emitter {\n rat = 1 }").unwrap_err();
    let Error::Script(diagnostic) = error.clone() else { panic!("{error:?}") };
    assert_eq!(diagnostic.path(), "bad.lua");
    assert_eq!(diagnostic.line(), Some(2));
    assert!(diagnostic.message().contains("'rat'"));
    assert!(diagnostic.excerpt().unwrap().contains("rat = 1"));
    assert_eq!(diagnostic.to_string(), format!("bad.lua:2: {}", diagnostic.message()));
    assert!(format!("{diagnostic:#}").contains("rat = 1"));
    assert_eq!(Error::from(diagnostic).to_string(), error.to_string());
}

#[test]
fn a_host_at_fault_is_told_why() {
    let mut host = Host::new(MARKER);
    assert!(matches!(host.instance().set("absent", 1), Err(Error::Invalid(why)) if why.contains("absent")));
    host.runtime.unload(host.effect);
    assert!(matches!(host.runtime.play(host.effect, Play::at([0.0, 0.0])), Err(Error::NotLoaded)));
    assert!(matches!(host.runtime.reload(host.effect), Err(Error::NotLoaded)));
    assert_eq!(Error::Limit("too many".to_owned()).to_string(), "too many");
}

#[test]
fn a_fault_while_playing_halts_the_instance() {
    let mut host = Host::new("return fx.effect { tick = function() error('boom') end }");
    assert!(!host.instance().is_halted());
    host.step();
    let events = host.runtime.take_events();
    let [Event::Error { effect, instance, error, .. }] = &events[..] else { panic!("{events:?}") };
    assert_eq!(*effect, host.effect);
    assert_eq!(*instance, Some(host.id));
    assert!(error.message().contains("boom"));
    assert!(host.instance().is_halted());
}
