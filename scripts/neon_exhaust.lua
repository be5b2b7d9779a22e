-- A neon shooter's engine flame. Move the instance with the ship: it burns away from the way that it last moved.
local exhaust = require "lib.exhaust"
local spark = require "lib.spark"

local SHIP_SPEED = 8 / spark.FRAME

return fx.effect {
  params = spark.params(exhaust.params, { fit = false }),

  spark.emitter { glow = 0.5 },

  tick = function(e, dt) exhaust.emit(e, dt, e) end,

  preview = {
    background = "#04030c",
    -- A figure of eight made of two circles, so that the speed never changes.
    drive = function(host, t)
      local b = host.bounds
      local radius = math.max(math.min((b.right - b.left) / 5, (b.bottom - b.top) / 3), 1)
      local angle = (t - 1) * SHIP_SPEED / radius + 1.2
      local side = angle % (4 * math.pi) < 2 * math.pi and 1 or -1
      local x, y = side * radius * (1 - math.cos(angle)), -radius * math.sin(angle)
      host:move_to((b.left + b.right) / 2 + x, (b.top + b.bottom) / 2 + y)
    end,
  },
}
