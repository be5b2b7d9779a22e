-- A crate that bursts, with a shock wave. The game gives the pieces their texture, which is cut as this sheet is.
local WAVE_DEPTH = 14

return fx.effect {
  start = function(e) e:signal("shake") end,

  fx.emitter {
    name = "pieces", burst = 16, lifetime = fx.range(1.5, 2.5), shape = fx.box(24, 24),
    direction = -0.7, spread = 1.8, speed = fx.range(120, 380), gravity = { 0, 1100 }, spin = fx.range(-12, 12),
    collide = { radius = 4, bounce = 0.35, friction = 0.5 },
    texture = { "square", columns = 4, rows = 4 }, filter = "nearest", size = 8, alpha = fx.curve(1, 1, 1, 0),
    spawn = function(p) p.frame = p.index end,
    on_collide = function(p) p.spin = 0.4 * p.spin end,
  },

  fx.emitter {
    name = "wave", burst = 1, lifetime = 0.4, size = fx.curve { 0, 280, ease = "out" }, layer = 2,
    pixel = function(s, p)
      local x, y = 2 * s.u - 1, 2 * s.v - 1
      local crest = math.max(0, 1 - 6 * math.abs(fx.length(x, y) - 0.8)) * (1 - p.t)
      local r, g, b = s:scene(-WAVE_DEPTH * x * crest, -WAVE_DEPTH * y * crest)
      return r + 0.1 * crest, g + 0.1 * crest, b + 0.15 * crest
    end,
  },
}
