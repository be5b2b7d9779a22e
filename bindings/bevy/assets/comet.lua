-- A comet's tail. It flares at the event `flare`, and tells the game with the signal `flash`.

return fx.effect {
  params = { tint = "#60b0ff" },

  fx.emitter {
    name = "tail", rate = 60, rate_over_distance = 0.8, lifetime = fx.range(0.5, 1.3),
    speed = fx.range(10, 70), drag = 1.5,
    texture = "glow", size = fx.range(16, 40), scale = fx.curve(1, 0), color = fx.param "tint", blend = "add",
    update = function(p, dt, e)
      local x, y = fx.curl(p.x / 90, p.y / 90, e.time)
      p.vx, p.vy = p.vx + 200 * x * dt, p.vy + 200 * y * dt
    end,
  },

  events = {
    flare = function(e)
      e:emit("tail", 250, { speed = fx.range(150, 600) })
      e:signal("flash")
    end,
  },
}
