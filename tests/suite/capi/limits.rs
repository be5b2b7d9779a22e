//! Each limit that a C host lowers by name takes effect.

use std::{collections::BTreeSet, fs, process::Command};

use moonspark::Limits;

use super::{HEADER, c_program, run};
use crate::{files::png, support::repository};

/// A script that is within the usual limits, and past one that is lowered.
struct Trial {
    limit: &'static str,
    value: f64,
    script: &'static str,
    /// What `limits.c` prints only if the limit is lowered.
    outcome: &'static str,
}

const TRIALS: [Trial; 20] = [
    Trial { limit: "source_bytes", value: 10.0, script: "return fx.emitter {}", outcome: "10 bytes (source_bytes)" },
    Trial {
        limit: "nesting",
        value: 5.0,
        script: "local t = {{{{{{{{}}}}}}}} return fx.emitter {}",
        outcome: "(nesting)",
    },
    Trial {
        limit: "lua_memory",
        value: 4e6,
        script: "KEPT = string.rep('x', 8e6) return fx.emitter {}",
        outcome: "(lua_memory)",
    },
    // No machine is fast enough for a limit of 0.
    Trial {
        limit: "load_time",
        value: 0.0,
        script: "for _ = 1, 1e5 do end return fx.emitter {}",
        outcome: "(load_time)",
    },
    Trial {
        limit: "step_time",
        value: 0.0,
        script: "return fx.effect { tick = function() for _ = 1, 1e5 do end end }",
        outcome: "(step_time)",
    },
    Trial { limit: "prewarm", value: 0.5, script: "return fx.effect { prewarm = 1 }", outcome: "(prewarm)" },
    Trial {
        limit: "emitters",
        value: 1.0,
        script: "return fx.effect { fx.emitter { name = 'a' }, fx.emitter { name = 'b' } }",
        outcome: "(emitters)",
    },
    Trial {
        limit: "attrs",
        value: 1.0,
        script: "return fx.emitter { attrs = { one = 1, two = 2 } }",
        outcome: "(attrs)",
    },
    Trial { limit: "particles", value: 3.0, script: "return fx.emitter { burst = 9 }", outcome: "sprites: 3." },
    Trial { limit: "fill", value: 4.0, script: "return fx.emitter { burst = 9, size = 1e4 }", outcome: "undrawn: 5." },
    Trial {
        limit: "image_side",
        value: 200.0,
        script: "return fx.emitter { texture = 'a.png' }",
        outcome: "(image_side)",
    },
    Trial {
        limit: "image_bytes",
        value: 2e5,
        script: "return fx.emitter { texture = 'a.png' }",
        outcome: "(image_bytes)",
    },
    // The rule is left to the VM, whose numbers have 64 bits and can tell 2²⁴ + 1 from 2²⁴.
    Trial {
        limit: "loop_passes",
        value: 4.0,
        script: "return fx.emitter { burst = 1, size = 1, update = function(p)
            local n, all = p.size, {}
            for i = 1, 8 do all[i] = function() n *= 8 end end
            for _, multiply in all do multiply() end
            if n + 1 > n then p:kill() end
          end }",
        outcome: "sprites: 0.",
    },
    Trial {
        limit: "argument_bytes",
        value: 100.0,
        script: "return fx.effect { start = function(e) e:signal('s', { string.rep('x', 200) }) end }",
        outcome: "(argument_bytes)",
    },
    Trial {
        limit: "queued_events",
        value: 3.0,
        script: "return fx.effect { start = function(e) for _ = 1, 9 do e:signal('s') end end }",
        outcome: "signals: 3.",
    },
    Trial {
        limit: "emit_calls",
        value: 3.0,
        script: "return fx.effect { fx.emitter {}, start = function(e) for _ = 1, 9 do e:emit('main', 2) end end }",
        outcome: "sprites: 6.",
    },
    Trial {
        limit: "prints_per_second",
        value: 0.0,
        script: "print('hello') return fx.emitter {}",
        outcome: "(prints_per_second)",
    },
    // These three are passed by what the host gives.
    Trial { limit: "collider_segments", value: 3.0, script: "return fx.emitter {}", outcome: "(collider_segments)" },
    Trial { limit: "shared_bytes", value: 10.0, script: "return fx.emitter {}", outcome: "(shared_bytes)" },
    Trial { limit: "field_bytes", value: 10.0, script: "return fx.emitter {}", outcome: "(field_bytes)" },
];

/// But for `gpu_bytes`, since a C host has no simulator.
fn fields_of_limits() -> BTreeSet<String> {
    let debug = format!("{:#?}", Limits::default());
    let names = debug.lines().filter_map(|line| Some(line.split_once(':')?.0.trim().to_owned()));
    names.filter(|name| name != "gpu_bytes").collect()
}

#[test]
fn every_limit_can_be_set_by_its_name() {
    assert_eq!(BTreeSet::from(TRIALS.map(|trial| trial.limit.to_owned())), fields_of_limits());
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.png"), png([256, 256], [255; 4])).unwrap();
    let host = c_program("tests/suite/capi/limits.c", &[], folder.path());
    let printed = |arguments: &[&str]| {
        let mut command = Command::new(host.get_program());
        command.envs(host.get_envs().filter_map(|(name, value)| Some((name, value?))));
        run(command.current_dir(folder.path()).args(arguments))
    };
    for Trial { limit, value, script, outcome } in TRIALS {
        fs::write(folder.path().join("main.lua"), script).unwrap();
        let usual = printed(&[]);
        assert!(usual.contains("sprites: ") && !usual.contains(outcome), "with {limit} as usual: {usual}");
        let lowered = printed(&[limit, &value.to_string()]);
        assert!(lowered.contains(outcome), "with {limit} at {value}: {lowered}");
    }
}

#[test]
fn the_header_documents_every_limit() {
    let header = fs::read_to_string(repository(HEADER)).unwrap();
    for name in fields_of_limits() {
        assert!(header.contains(&name), "the header lacks {name}");
    }
}
