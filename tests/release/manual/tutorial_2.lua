return fx.emitter {
  name = "sparks",
  rate = 150,
  lifetime = fx.range(1.5, 2.5),
  direction = -math.pi / 2, spread = 0.5,
  speed = fx.range(300, 500),
  gravity = { 0, 600 },

  -- New:
  texture = "glow", blend = "add",
  size = fx.range(10, 20),
  color = fx.gradient("#fff4d0", "#ffa030", "#e03010"),
  trail = { duration = 0.12, width = fx.curve(0.25, 0) },
}
