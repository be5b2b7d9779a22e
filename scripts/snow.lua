-- Snow that is always where the camera is. The flakes stay in the world, and wrap round e.bounds as a game scrolls it.
local level = require "lib.level"

local MARGIN = 40
local street = level.street()

-- One depth of snow, with `density` flakes to each square of 100 pixels. Nearer flakes are larger and faster.
local function flakes(name, density, size, keys)
  local function area(e) return e.bounds.right - e.bounds.left + 2 * MARGIN, e.bounds.bottom - e.bounds.top + 2 * MARGIN end
  return fx.emitter {
    name = name, layer = keys.layer, lifetime = fx.range(6, 12), drag = 1.5, size = fx.range(0.7 * size, 1.3 * size),
    color = keys.color, alpha = fx.curve { { 0, 0 }, { 0.05, 1 }, { 0.95, 1 }, { 1, 0 } },
    shape = function(e) return fx.box(area(e)) end,
    gravity = function(e) return e.params.wind * keys.fall, keys.fall end,
    population = function(e)
      local width, height = area(e)
      return math.min(e.params.amount * density * width * height / 100 ^ 2, 8000)
    end,
    fx.turbulence { strength = 0.6 * keys.fall, size = 260 },
    fx.wave { amplitude = size, frequency = fx.range(0.3, 0.8) },
    fx.wrap { margin = MARGIN },
  }
end

return fx.effect {
  params = { amount = { default = 1, min = 0, max = 3 }, wind = { default = 0.5, min = -3, max = 3 }, scenery = false },
  prewarm = 1.5,
  fade_out = 1.5,

  level.scenery(street),
  flakes("far", 14, 5, { fall = 60, layer = -2, color = "#90a4d0" }),
  flakes("middle", 5, 9, { fall = 120, layer = 1, color = "#e8f0ff" }),
  flakes("near", 0.5, 24, { fall = 260, layer = 1, color = "#ffffff90" }),

  preview = level.preview(street, { background = "#27324f" }),
}
