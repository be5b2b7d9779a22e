-- Sparks that bounce off the game's ledges and light them. The event `bang` sets off a shock wave.

return fx.effect {
  fx.emitter {
    name = "light", population = 1, lifetime = math.huge, space = "local",
    texture = "dot", size = 700, color = "#ffb060", intensity = 2, blend = "light",
  },

  fx.emitter {
    name = "sparks", rate = 220, lifetime = fx.range(1, 2),
    speed = fx.range(60, 320), gravity = { 0, 600 }, inherit_velocity = 0.3,
    texture = "glow", size = fx.range(10, 18), blend = "add",
    color = fx.gradient("#fff4d0", "#ffa030", "#e0301000"),
    trail = { duration = 0.08, width = fx.curve(0.25, 0) },
    collide = { bounce = 0.45 },
  },

  fx.emitter {
    name = "wave", lifetime = 0.6, size = fx.curve { 0, 700, ease = "out" }, layer = 1,
    pixel = function(s, p)
      local x, y = 2 * s.u - 1, 2 * s.v - 1
      local crest = math.max(0, 1 - 6 * math.abs(fx.length(x, y) - 0.8)) * (1 - p.t)
      local r, g, b = s:scene(-30 * x * crest, -30 * y * crest)
      return r + 0.1 * crest, g + 0.1 * crest, b + 0.2 * crest
    end,
  },

  events = {
    bang = function(e)
      e:emit("wave", 1)
      e:emit("sparks", 300, { speed = fx.range(200, 700) })
      e:signal("bang")
    end,
  },
}
