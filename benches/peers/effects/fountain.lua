-- Keys only. At the default rate it holds 100,000 particles. love/main.lua sets LÖVE up the same way.
return fx.effect {
  params = { rate = 50000 },
  fx.emitter {
    max_particles = 120000,
    rate = function(e) return e.params.rate end,
    lifetime = fx.range(1, 3),
    speed = fx.range(100, 400), direction = -math.pi / 2, spread = 1,
    drag = 0.3, gravity = { 0, 200 },
    spin = fx.range(-3, 3),
    size = fx.curve(4, 8, 2),
    color = fx.gradient("#ffffff", "#ff8020", "#80100000"),
  },
}
