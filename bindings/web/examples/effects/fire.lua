-- A small fire with smoke and embers.
local UP = -math.pi / 2

return fx.effect {
  prewarm = 2,

  fx.emitter {
    name = "smoke", rate = 8, lifetime = fx.range(2, 3), shape = fx.line(-8, -60, 8, -60),
    direction = UP, spread = 0.4, speed = fx.range(40, 60), gravity = { 10, -10 }, spin = fx.range(-0.6, 0.6),
    texture = "smoke", size = fx.range(60, 90), scale = fx.curve(0.4, 1.4), color = "#70646c", alpha = fx.curve(0, 0.3, 0),
  },

  fx.emitter {
    name = "flames", rate = 260, lifetime = fx.range(0.5, 1), shape = fx.box(60, 8),
    direction = UP, spread = 0.5, speed = fx.range(15, 45), gravity = { 0, -80 }, drag = 1, align = "velocity",
    texture = "smoke", size = fx.range(18, 36), scale = fx.curve(0.7, 1, 0.6, 0.15), scale_x = fx.curve(1, 2.6),
    color = fx.gradient("#ffb050", "#ff7818", "#f04008", "#901808"), alpha = fx.curve(0.1, 0.25, 0.3, 0.4, 0),
    blend = "add", glow = 0.6,
    fx.turbulence { strength = 150, size = 45, speed = 1.5 },
    fx.attract { strength = 340, at = { 0, -110 } }, -- so that the fire comes to a point
  },

  fx.emitter {
    name = "embers", rate = 14, lifetime = fx.range(1, 2.2), shape = fx.line(-18, -20, 18, -20),
    direction = UP, spread = 0.9, speed = fx.range(60, 130), size = fx.range(2, 4),
    color = "#ffb050", alpha = fx.curve(1, 1, 0), blend = "add", glow = 1.5,
    fx.turbulence { strength = 160, size = 50, speed = 1.5 },
  },
}
