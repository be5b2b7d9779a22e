-- A small one-shot, of the kind that a game plays many times in a frame.
return fx.effect {
  fx.emitter {
    name = "ring", burst = 1, lifetime = 0.12, texture = "glow", blend = "add",
    size = fx.curve(30, 80), alpha = fx.curve(1, 0),
  },
  fx.emitter {
    name = "shards", burst = 14, lifetime = fx.range(0.2, 0.5), speed = fx.range(120, 480), drag = 4,
    texture = "line", align = "velocity", blend = "add",
    update = function(p) p.scale_x = fx.length(p.vx, p.vy) / 160 end,
  },
  fx.emitter {
    name = "puffs", burst = 4, lifetime = 0.6, speed = 25, texture = "smoke",
    size = fx.curve(10, 28), alpha = fx.curve(0.4, 0),
  },
}
