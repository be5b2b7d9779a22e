-- A pixel-art explosion, at 12 frames a second and in a palette of eight colours. It goes off once and finishes.
local PALETTE = { "#1c1428", "#443850", "#7c7088", "#8c2038", "#e04028", "#f89020", "#ffe060", "#ffffff" }
local FIRE = fx.gradient { { 0, "#ffffff" }, { 0.1, "#ffe060" }, { 0.2, "#f89020" }, { 0.32, "#e04028" }, { 0.42, "#6070a0" }, { 1, "#383c60" } }

return fx.effect {
  frame_rate = 12,

  fx.canvas {
    cell = 8,
    fx.emitter {
      name = "ring", burst = 1, lifetime = 0.5, texture = "square", size = fx.curve { 120, 700, ease = "out" }, color = "#ffe060",
      fx.arc { angle = 2 * math.pi, thickness = fx.curve { 0.4, 0, ease = "out" } },
    },
    fx.emitter {
      name = "sparks", burst = 22, lifetime = fx.range(0.5, 1.1), speed = fx.range(450, 1000), drag = 2.2, gravity = { 0, 500 },
      texture = "disc", size = fx.curve(22, 8), color = fx.gradient("#ffffff", "#ffe060", "#e04028"),
      trail = { duration = 0.09, width = fx.curve(1.3, 0.3), color = fx.gradient("#ffffff", "#ff6030") },
    },
    fx.emitter {
      name = "fireball", burst = { { count = 20 }, { time = 0.1, count = 10 }, { time = 0.2, count = 5 } }, order = "lifetime",
      lifetime = fx.range(0.7, 1.7), shape = fx.circle(30), speed = fx.range(80, 800), drag = 5, gravity = { 0, -260 },
      texture = "disc", size = fx.range(80, 150), scale = fx.curve { { 0, 0.5, ease = "out" }, { 0.2, 1 }, { 0.6, 0.85 }, { 1, 0 } }, color = FIRE,
      fx.lit { at = { -300, -400 }, height = 250, reach = 2000, color = "#ffffff", intensity = 0.55, ambient = "#e0a088" },
      fx.dissolve { amount = fx.curve { { 0.45, 0 }, { 1, 0.7 } }, detail = 2, edge = 0 },
    },
    fx.threshold {},
    fx.outline { width = 8, color = PALETTE[1] },
    fx.palette { colors = PALETTE },
  },

  preview = { background = "#38507c" },
}
