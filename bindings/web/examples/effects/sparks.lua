-- One burst of blue sparks.
return fx.emitter {
  burst = 120, lifetime = fx.range(0.4, 1), speed = fx.range(60, 380), drag = 2.5, gravity = { 0, 260 },
  size = fx.range(3, 7), scale = fx.curve(1, 0), color = fx.gradient("#ffffff", "#60b0ff"), blend = "add", glow = 2,
}
