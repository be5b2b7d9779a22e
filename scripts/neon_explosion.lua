-- A neon shooter's explosion. It goes off once and finishes, unless it is given an interval to repeat at.
-- Click for another.
local every = require "lib.every"
local explosion = require "lib.explosion"
local preview = require "lib.preview"
local spark = require "lib.spark"

local WAIT = 0.4 -- seconds for which it waits for a click, before it stops
local PREVIEW_INTERVAL = 0.36

local function explode(e, x, y)
  explosion.emit(e, x, y)
  e.state.latest = e.time
end

return fx.effect {
  params = spark.params(explosion.params, { interval = { default = 0, min = 0, max = 3 } }),

  spark.emitter { glow = 2.5 },

  tick = function(e, dt)
    if not e.state.latest or every(e.params.interval, e, dt) > 0 then explode(e, e.x, e.y) end
    if e.params.interval <= 0 and e.time > e.state.latest + WAIT then e:stop() end
  end,

  events = { click = function(e, at) explode(e, at.x, at.y) end },

  preview = {
    background = "#04030c",
    drive = function(host, t)
      if not preview.is_due(PREVIEW_INTERVAL, t) then return end
      local b = host.bounds
      host:send("click", { x = math.lerp(b.left, b.right, 0.5 + 0.17 * math.sin(5 * t)), y = (b.top + b.bottom) / 2 })
    end,
  },
}
