return fx.effect {
  -- New:
  params = { wind = { default = 80, min = -400, max = 400 } },

  fx.emitter {
    name = "sparks",
    rate = 150,
    lifetime = fx.range(1.5, 2.5),
    direction = -math.pi / 2, spread = 0.5,
    speed = fx.range(300, 500),
    gravity = { 0, 600 },
    texture = "glow", blend = "add",
    size = fx.range(10, 20),
    color = fx.gradient("#fff4d0", "#ffa030", "#e03010"),
    trail = { duration = 0.12, width = fx.curve(0.25, 0) },

    -- New:
    update = function(p, dt, e)
      p.vx = p.vx + e.params.wind * dt
      local floor = e.y + 120
      if p.y > floor then
        p.y, p.vy = floor, -0.5 * math.abs(p.vy)
      end
    end,
  },
}
