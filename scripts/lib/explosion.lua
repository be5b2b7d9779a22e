-- A ring of sparks in two neighbouring hues. Speeds are in pixels a frame, and lives in frames.
local fit = require "./fit"
local spark = require "./spark"
local M = {}

local SATURATION, THICKNESS = 0.5, 1.5

M.params = {
  explosion_count = { default = 120, min = 1, max = 2000 },
  explosion_speed = { default = 18, min = 1, max = 40 },
  explosion_life = { default = 190, min = 10, max = 400 },
}

function M.emit(e, x, y)
  local hue = math.random()
  local r1, g1, b1 = fx.hsv(hue, SATURATION, 1)
  local r2, g2, b2 = fx.hsv(hue + fx.random(0, 1 / 3), SATURATION, 1)
  local top_speed = e.params.explosion_speed * fit(e)
  for _ = 1, e.params.explosion_count do
    local mix = math.random()
    e:emit("sparks", 1, {
      x = x, y = y, scale_y = THICKNESS,
      -- Most come close to the top speed, which is what makes a ring.
      speed = top_speed * (1 - 1 / fx.random(1, 10)) / spark.FRAME,
      lifetime = e.params.explosion_life * spark.FRAME,
      r = math.lerp(r1, r2, mix), g = math.lerp(g1, g2, mix), b = math.lerp(b1, b2, mix),
    })
  end
  e:signal("sound", { volume = 0.5, pitch = fx.random(-0.2, 0.2) })
end

return M
