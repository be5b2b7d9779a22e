-- A neon shooter's bullet impact. It goes off once and finishes, unless it is given an interval to repeat at.
-- Click for another.
local every = require "lib.every"
local fit = require "lib.fit"
local impact = require "lib.impact"
local preview = require "lib.preview"
local spark = require "lib.spark"

local WAIT = 0.35 -- seconds for which it waits for a click, before it stops
local PREVIEW_INTERVAL = 0.3

local function strike(e, x, y)
  e:emit("sparks", e.params.impact_count, { x = x, y = y })
  if e.params.flash then
    for _, name in ipairs { "flash", "ring" } do e:emit(name, 1, { x = x, y = y, scale = fit(e) }) end
    e:emit("rays", 7, { x = x, y = y, scale = fit(e) })
  end
  e.state.latest = e.time
end

return fx.effect {
  params = spark.params(impact.params, { interval = { default = 0, min = 0, max = 3 }, flash = true, fit = false }),

  spark.emitter(impact.keys, { glow = 5 }),

  fx.emitter {
    name = "flash", lifetime = 0.4, texture = "glow", size = 360, color = fx.gradient("#e0f8ff", "#2070ff", "#6020e0"),
    alpha = fx.curve(1, 0.7, 0), intensity = 1.6, blend = "add",
  },
  fx.emitter {
    name = "ring", lifetime = 0.7, texture = "square", size = fx.curve { 20, 300, ease = "out" },
    color = fx.gradient("#c0f8ff", "#20b0ff", "#c030ff"), intensity = 1.5, glow = 1.5, blend = "add",
    fx.arc { angle = 2 * math.pi, thickness = fx.curve { 0.22, 0, ease = "out" } },
  },
  fx.emitter {
    name = "rays", lifetime = fx.range(0.2, 0.4), rotation = fx.range(0, 2 * math.pi), texture = "line", pivot = { 0.05, 0.5 },
    size = fx.range(120, 260), scale_x = fx.curve { 0.3, 1, ease = "out" }, scale_y = fx.curve(0.45, 0),
    color = "#70d0ff", intensity = 1.8, glow = 1, blend = "add",
  },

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
