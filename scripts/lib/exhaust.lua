-- A ship's flame: a middle stream, and two that weave across it. Speeds are in pixels a frame, and lives in frames.
local every = require "./every"
local fit = require "./fit"
local spark = require "./spark"
local M = {}

local DIM = 0.7
local MIDDLE = { color = "#ffbb1e", scatter = 1 }
local SIDE = { color = "#c82609", scatter = 0.3 }
local GLOW_SIZE, GLOW_THICKNESS = 2.3, 0.3 -- times a line's size, and times its own

M.params = {
  exhaust_offset = { default = 25, min = 0, max = 80 },
  exhaust_speed = { default = 3, min = 0, max = 10 },
  exhaust_life = { default = 60, min = 10, max = 200 },
  exhaust_sway = { default = 0.6, min = 0, max = 2 },
  exhaust_sway_rate = { default = 10, min = 0, max = 30 },
  exhaust_idle = { default = 8, min = 0, max = 20 }, -- the speed that it gains at rest; at 0, it goes out
}

local function puff(e, stream, x, y, vx, vy)
  local dx, dy = fx.polar(fx.random(0, stream.scatter), fx.random(0, 2 * math.pi))
  local r, g, b = fx.rgb(stream.color)
  local values = {
    x = x, y = y, vx = (vx + dx) / spark.FRAME, vy = (vy + dy) / spark.FRAME,
    lifetime = e.params.exhaust_life * spark.FRAME,
    frame = spark.LINE, r = DIM, g = DIM, b = DIM,
  }
  e:emit("sparks", 1, values)
  values.frame, values.size, values.scale_y = spark.GLOW, GLOW_SIZE * e.params.spark_size * fit(e), GLOW_THICKNESS
  values.r, values.g, values.b = r * DIM, g * DIM, b * DIM
  e:emit("sparks", 1, values)
end

-- Call it each step. `ship` is anything with x, y, vx and vy, such as `e` itself.
function M.emit(e, dt, ship)
  local is_at_rest = ship.vx == 0 and ship.vy == 0
  if is_at_rest and e.params.exhaust_idle <= 0 then return end
  if not is_at_rest then e.state.heading = math.atan2(ship.vy, ship.vx) end
  local back_x, back_y = fx.polar(-fit(e), e.state.heading or e.rotation)
  local vx, vy = back_x * e.params.exhaust_speed, back_y * e.params.exhaust_speed
  local idle = is_at_rest and e.params.exhaust_idle or 0
  local stream_x, stream_y = vx + back_x * idle, vy + back_y * idle
  -- A long step holds several frames; each puffs from where the ship then was.
  for frame = every(spark.FRAME, e, dt) - 1, 0, -1 do
    local ago = frame * spark.FRAME
    local x = ship.x - ship.vx * ago + back_x * e.params.exhaust_offset
    local y = ship.y - ship.vy * ago + back_y * e.params.exhaust_offset
    local sway = e.params.exhaust_sway * math.sin(e.params.exhaust_sway_rate * (e.time - ago))
    puff(e, MIDDLE, x, y, stream_x, stream_y)
    puff(e, SIDE, x, y, stream_x - vy * sway, stream_y + vx * sway)
    puff(e, SIDE, x, y, stream_x + vy * sway, stream_y - vx * sway)
  end
end

return M
