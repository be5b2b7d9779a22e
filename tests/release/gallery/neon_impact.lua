-- A neon shooter's bullet impact. It goes off once and finishes, unless it is given an interval to repeat at.
local every = require "lib.every"
local impact = require "lib.impact"
local spark = require "lib.spark"

local PREVIEW_INTERVAL = 0.145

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
    background = "#04030c", bloom = 6,
    drive = function(host, t)
      if t == 0 then
        host:set("interval", PREVIEW_INTERVAL)
        host:set("brightness", 1.25) -- any more, and the pale blue washes out to white
      end
      local b = host.bounds
      local x, y = fx.polar(0.18, 7 * t)
      host:move_to(math.lerp(b.left, b.right, 0.5 + x), math.lerp(b.top, b.bottom, 0.5 + y))
    end,
  },
}
