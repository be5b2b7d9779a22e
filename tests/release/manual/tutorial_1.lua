return fx.emitter {
  name = "sparks",
  rate = 150,
  lifetime = fx.range(1.5, 2.5),
  direction = -math.pi / 2, spread = 0.5,
  speed = fx.range(300, 500),
  gravity = { 0, 600 },
}
