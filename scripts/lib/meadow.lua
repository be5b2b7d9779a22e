-- Scenery for the fireflies' preview: grass against the last of the light, also shown while the param `meadow` is on.
local preview = require "./preview"
local M = {}

local BLADES = 420

local function scenery(count, keys, place)
  keys.lifetime, keys.layer = math.huge, -1
  keys.population = function(e) return preview.shows(e, "meadow") and count or 0 end
  keys.update = function(p, dt, e)
    place(p, e, e.bounds)
    if not preview.shows(e, "meadow") then p:kill() end
  end
  return fx.emitter(keys)
end

M.sky = scenery(1, { name = "sky", texture = "dot", color = "#0e2c40", size = 1 }, function(p, e, b)
  p.x, p.y = (b.left + b.right) / 2, b.bottom
  p.scale_x, p.scale_y = 2.4 * (b.right - b.left), 2 * (b.bottom - b.top)
end)

M.grass = scenery(BLADES, {
  name = "grass", texture = "images/blade.png", pivot = { 0.5, 1 }, color = fx.range("#010406", "#06161a"),
}, function(p, e, b)
  p.x, p.y = math.lerp(b.left, b.right, fx.hash(p.id, 1)), b.bottom + 4
  p.size = (b.bottom - b.top) * (0.02 + 0.05 * fx.hash(p.id, 2) ^ 3)
  p.scale_x = p.id % 2 * 2 - 1
  p.rotation = 0.4 * (fx.hash(p.id, 3) - 0.5) + 0.15 * fx.noise(p.x / 300 - e.time / 2)
end)

return M
