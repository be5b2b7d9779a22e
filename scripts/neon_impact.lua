-- A neon shooter's bullet impact. It goes off once and finishes, unless it is given an interval to repeat at.
-- Click for another.
local every = require "lib.every"
local impact = require "lib.impact"
local preview = require "lib.preview"
local spark = require "lib.spark"

local WAIT = 0.2 -- seconds for which it waits for a click, before it stops
local PREVIEW_INTERVAL = 0.145

local function strike(e, x, y)
  e:emit("sparks", e.params.impact_count, { x = x, y = y })
  e.state.latest = e.time
end

return fx.effect {
  params = spark.params(impact.params, { interval = { default = 0, min = 0, max = 3 }, fit = false }),

  spark.emitter(impact.keys, { glow = 5 }),

  tick = function(e, dt)
    if not e.state.latest or every(e.params.interval, e, dt) > 0 then strike(e, e.x, e.y) end
    if e.params.interval <= 0 and e.time > e.state.latest + WAIT then e:stop() end
  end,

  events = { click = function(e, at) strike(e, at.x, at.y) end },

  preview = {
    background = "#04030c",
    drive = function(host, t)
      if not preview.is_due(PREVIEW_INTERVAL, t) then return end
      local b = host.bounds
      local x, y = fx.polar(0.18, 7 * t)
      host:send("click", { x = math.lerp(b.left, b.right, 0.5 + x), y = math.lerp(b.top, b.bottom, 0.5 + y) })
    end,
  },
}
