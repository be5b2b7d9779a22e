-- A gem that bobs until it is sent `take`, and then bursts into sparks that bounce off the level.
local function tint(e) return fx.rgb(e.params.tint) end

return fx.effect {
  params = { tint = "#50ffd0" },

  fx.emitter {
    name = "gem", burst = 1, lifetime = math.huge, space = "local",
    texture = "square", size = 10, rotation = math.pi / 4, color = tint, glow = 3,
    update = function(p, dt, e) p.y = 3 * math.sin(3 * e.time + e.x) end,
  },

  fx.emitter {
    name = "glints", rate = 5, lifetime = 0.6, shape = fx.circle(14),
    texture = "star", size = fx.curve(0, 12, 0), blend = "add",
  },

  fx.emitter {
    name = "sparks", lifetime = fx.range(0.6, 1.3), speed = fx.range(60, 280), gravity = { 0, 600 }, collide = { bounce = 0.5 },
    size = fx.curve(5, 4, 0), color = tint, blend = "add", glow = 1, trail = { duration = 0.06, width = fx.curve(0.8, 0) },
  },

  events = {
    take = function(e)
      e:emit("sparks", 50)
      e:stop()
    end,
  },
}
