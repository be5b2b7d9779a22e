//! What a loaded effect says about itself.

use moonspark::{Param, ParamKind, Tier, Value};

use super::host::Host;

#[test]
fn an_effect_lists_its_params_events_and_preview() {
    let host = Host::new(
        "return fx.effect {
          params = {
            wind = { default = 3, min = -5, max = 5 },
            lit = true,
            tint = '#ff0000',
            kind = { choices = { 'fire', 'ice' } },
          },
          events = { hit = function() end },
          preview = { background = '#0000ff', bloom = 0.5 },
        }",
    );
    let effect = host.runtime.effect(host.effect).unwrap();
    assert_eq!(effect.path(), "main.lua");
    assert_eq!(effect.events().collect::<Vec<&str>>(), ["hit"]);
    assert_eq!(effect.preview().background, Some([0.0, 0.0, 1.0, 1.0]));
    assert_eq!(effect.preview().bloom, 0.5);

    let [Param { name, kind, default, .. }, lit, tint, choice] = effect.params() else { panic!("not four params") };
    assert_eq!(name, "wind");
    assert_eq!(*default, Value::Number(3.0));
    assert!(matches!(kind, ParamKind::Number { min: Some(-5.0_f64), max: Some(5.0_f64), .. }));
    assert_eq!(lit.kind, ParamKind::Bool);
    assert_eq!(tint.kind, ParamKind::Color);
    assert_eq!(choice.kind, ParamKind::Choice(vec!["fire".into(), "ice".into()]));
}

#[test]
fn an_effect_says_how_its_rules_run() {
    let mut host = Host::new(
        "return fx.emitter { burst = 1,
          spawn = function(p) p.x = 1 end,
          on_death = function(p) print(p.x) end }",
    );
    host.step();
    let effect = host.runtime.effect(host.effect).unwrap();
    let [spawn, on_death] = &effect.emitters()[0].rules[..] else { panic!("not two rules") };
    assert_eq!(spawn.name, "spawn");
    assert_eq!(spawn.tier, Tier::Simd);
    assert_eq!(spawn.line, 2);
    assert_eq!(spawn.reason, None);
    assert_eq!(on_death.name, "on_death");
    assert_eq!(on_death.tier, Tier::Lua);
    assert_eq!(on_death.reason.as_ref().unwrap().line(), Some(3));
    assert_eq!(effect.warnings().iter().map(|warning| warning.line()).collect::<Vec<_>>(), [Some(3)]);
}

#[test]
fn an_effect_counts_its_particles() {
    let mut host = Host::new(
        "return fx.effect {
          fx.emitter { name = 'drops', burst = 5, max_particles = 3, overflow = 'drop' },
          fx.emitter { name = 'recycles', burst = 5, max_particles = 4 },
          fx.emitter { name = 'breaks', burst = 1, update = function(p) p.x = math.huge end },
          fx.beam { name = 'beam', from = { 0, 0 }, to = { 9, 0 } },
        }",
    );
    let start = std::time::Instant::now();
    host.step();
    let emitters = host.runtime.effect(host.effect).unwrap().emitters();
    let [drops, recycles, breaks, beam] = &emitters[..] else { panic!("{emitters:?}") };
    assert_eq!(drops.name, "drops");
    assert_eq!(drops.live, 3);
    assert_eq!(drops.limit, Some(3));
    assert_eq!(drops.dropped, 2);
    assert!(drops.time <= start.elapsed());
    assert_eq!(recycles.recycled, 1);
    assert_eq!(breaks.invalid, 1);
    assert_eq!(beam.limit, None);

    host.runtime.unload(host.effect);
    assert!(host.runtime.effect(host.effect).is_none());
    assert!(host.runtime.instance(host.id).is_none());
}
