-- Particles that are moved by four behaviors. `own_rules.lua` has the same lines in the emitter's own rule.
return fx.effect {
  params = { rate = 50000 },
  fx.emitter {
    rate = fx.param "rate", lifetime = 2, speed = fx.range(50, 300), spin = 9, max_particles = 200000,
    fx.attract { strength = fx.range(100, 300) }, fx.turbulence { strength = fx.curve(0, 300) }, fx.flicker {}, fx.spin_drag {},
  },
}
