-- The neon effects' sparks: one pool, and one rule that fades, stretches, bounces and slows them.
-- They bounce off the game's colliders too.
local fit = require "./fit"
local M = {}

M.FRAME = 1 / 60 -- the neon numbers are per frame at 60 Hz
M.LINE, M.GLOW = 0, 1

local POOL = 20480
local AT_REST = 1e-11 / M.FRAME

local function update(p, dt, e)
  local vx, vy = p.vx, p.vy
  local speed = fx.length(vx, vy) * M.FRAME
  local alpha = math.min(1, 2 * (1 - p.t), speed) ^ 2
  p.alpha, p.rotation = alpha, math.atan2(vy, vx)
  p.scale_x = math.min(1, 0.1 * speed + 0.1, alpha)

  local bounds = e.bounds
  if p.x < bounds.left then vx = math.abs(vx) elseif p.x > bounds.right then vx = -math.abs(vx) end
  if p.y < bounds.top then vy = math.abs(vy) elseif p.y > bounds.bottom then vy = -math.abs(vy) end

  local keep = e.params.damping ^ (dt / M.FRAME)
  vx, vy = vx * keep, vy * keep
  if math.abs(vx) + math.abs(vy) < AT_REST then vx, vy = 0, 0 end
  p.vx, p.vy = vx, vy
end

local function merge(into, ...)
  for _, from in ipairs { ... } do
    for key, value in pairs(from) do into[key] = value end
  end
  return into
end

-- The params that sparks read, with those of any tables given.
function M.params(...)
  return merge({
    spark_size = { default = 56, min = 8, max = 120 },
    damping = { default = 0.96, min = 0.85, max = 1 },
    brightness = { default = 1.6, min = 0.5, max = 4 },
    fit = true,
  }, ...)
end

-- The emitter "sparks", with the keys of any tables given.
function M.emitter(...)
  return fx.emitter(merge({
    name = "sparks", max_particles = POOL,
    texture = { "images/streak.png", "glow" }, blend = "add", glow = 1,
    size = function(e) return e.params.spark_size * fit(e) end,
    intensity = function(e) return e.params.brightness end,
    update = update, collide = { bounce = 1 },
  }, ...))
end

return M
