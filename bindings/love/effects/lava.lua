-- A pool of lava, one tile deep, under air that shimmers.
local DEPTH, HAZE_HEIGHT = 32, 130

local function width(e) return e.params.width end

return fx.effect {
  params = { width = 320 },

  fx.emitter {
    name = "pool", burst = 1, lifetime = math.huge, size = 1, scale_x = width, scale_y = DEPTH, glow = 0.8,
    pixel = function(s, p, e)
      if s.v < 0.14 + 0.1 * math.sin(s.x / 17 + 2 * e.time) then return end
      local heat = 0.6 - 0.4 * s.v + 0.5 * fx.noise(s.x / 22 - 0.3 * e.time, s.y / 9, 0.5 * e.time)
      return 0.75 + heat, 0.1 + 0.8 * heat, 0.2 * heat
    end,
  },

  fx.emitter {
    name = "spits", rate = 14, lifetime = fx.range(0.5, 1), shape = function(e) return fx.box(e.params.width, 0) end,
    direction = -math.pi / 2, spread = 0.7, speed = fx.range(120, 300), gravity = { 0, 600 }, collide = { bounce = 0.3 },
    size = fx.curve(6, 4, 0), color = "#ffa030", blend = "add", glow = 1,
  },

  fx.emitter {
    name = "haze", burst = 1, lifetime = math.huge, size = 1, scale_x = width, scale_y = HAZE_HEIGHT, pivot = { 0.5, 1 }, layer = 2,
    pixel = function(s, p, e)
      local strength = 10 * s.v * s.u * (1 - s.u)
      return s:scene(strength * fx.noise(s.x / 14, s.y / 10 + 4 * e.time), 0)
    end,
  },
}
