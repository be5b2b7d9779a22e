-- A neon shooter's explosion. It goes off once and finishes, unless it is given an interval to repeat at.
local every = require "lib.every"
local explosion = require "lib.explosion"
local spark = require "lib.spark"

local PREVIEW_INTERVAL = 0.36

return fx.effect {
  params = spark.params(explosion.params, { interval = { default = 0, min = 0, max = 3 } }),

  spark.emitter(),

  tick = function(e, dt)
    local once = e.params.interval <= 0
    if once or every(e.params.interval, e, dt) > 0 then explosion.emit(e, e.x, e.y) end
    if once then e:stop() end
  end,

  events = { click = function(e, at) explosion.emit(e, at.x, at.y) end },

  preview = {
    background = "#04030c", bloom = 4,
    drive = function(host, t)
      local b = host.bounds
      if t == 0 then
        host:set("interval", PREVIEW_INTERVAL)
        local fit = math.min((b.bottom - b.top) / 720, 1)
        host:set("explosion_speed", fit * explosion.params.explosion_speed.default)
      end
      host:move_to(math.lerp(b.left, b.right, 0.5 + 0.17 * math.sin(5 * t)), (b.top + b.bottom) / 2)
    end,
  },
}
