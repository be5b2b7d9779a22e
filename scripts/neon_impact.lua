-- A neon shooter's bullet impact. It goes off once and finishes, unless it is given an interval to repeat at.
local every = require "lib.every"
local impact = require "lib.impact"
local spark = require "lib.spark"

local PREVIEW_INTERVAL = 0.13

return fx.effect {
  params = spark.params(impact.params, { interval = { default = 0, min = 0, max = 3 } }),

  spark.emitter(impact.keys),

  tick = function(e, dt)
    local once = e.params.interval <= 0
    if once or every(e.params.interval, e, dt) > 0 then e:emit("sparks", e.params.impact_count) end
    if once then e:stop() end
  end,

  events = { click = function(e, at) e:emit("sparks", e.params.impact_count, { x = at.x, y = at.y }) end },

  preview = {
    background = "#04030c", bloom = 1.5,
    drive = function(host, t)
      if t == 0 then host:set("interval", PREVIEW_INTERVAL) end
      local b = host.bounds
      host:move_to(math.lerp(b.left, b.right, 0.5 - 0.25 * math.sin(3.8 * t)), (b.top + b.bottom) / 2)
    end,
  },
}
