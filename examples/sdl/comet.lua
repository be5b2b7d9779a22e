-- A comet: an orange ribbon for a tail, and blue stars shed along the way.
print("effects run on " .. _VERSION)

return fx.effect {
  fx.emitter {
    name = "tail",
    draw = "ribbon", rate = 120, lifetime = 0.9,
    size = 44, scale = fx.curve(1, 0), color = fx.gradient("#ffd080", "#ff6010", "#a01000"), blend = "add",
  },
  fx.emitter {
    name = "stars",
    rate = 70, lifetime = fx.range(0.8, 1.6), speed = fx.range(20, 90), gravity = { 0, 60 },
    texture = { "star", "glow" }, frame = fx.range(0, 2), size = fx.range(14, 32), spin = fx.range(-3, 3),
    color = "#50a0ff", alpha = fx.curve(1, 1, 0), blend = "add",
  },
  fx.emitter { name = "head", space = "local", burst = 1, lifetime = math.huge, size = 70, blend = "add" },
}
