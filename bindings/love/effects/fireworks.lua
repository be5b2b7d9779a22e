-- Fireworks, for reaching the goal.
return fx.effect {
  fx.emitter {
    name = "rockets", rate = 2.5, duration = 8, lifetime = fx.range(0.6, 0.9), shape = fx.box(300, 0),
    direction = -math.pi / 2, spread = 0.5, speed = fx.range(260, 330), gravity = { 0, 260 },
    size = 4, color = "#ffd8a0", blend = "add", glow = 4, trail = { duration = 0.2, width = fx.curve(0.7, 0) },
    on_death = function(p)
      local r, g, b = fx.hsv(math.random(), 0.7, 1)
      p:emit("stars", 90, { r = r, g = g, b = b })
    end,
  },

  fx.emitter {
    name = "stars", lifetime = fx.range(0.8, 1.4), speed = fx.range(90, 190), drag = 2.2, gravity = { 0, 70 },
    size = fx.curve(5, 4, 0), blend = "add", glow = 2, trail = { duration = 0.12, width = fx.curve(0.7, 0) },
  },
}
