-- An electric arc between two terminals, either side of the instance. Click to move the second one.
local arc = require "lib.arc"
local fit = require "lib.fit"

local function terminal(e, which)
  if which == 1 and e.state.target then return e.state.target.x, e.state.target.y end
  local dx, dy = fx.polar((which - 0.5) * e.params.length * fit(e) * e.scale, e.rotation)
  return e.x + dx, e.y + dy
end

return fx.effect {
  params = arc.params { length = { default = 920, min = 50, max = 1600 } },
  prewarm = 0.5,

  arc.beam {
    strands = 6, space = "world", color = "#90a8ff", glow = 1.3,
    from = function(e) return terminal(e, 0) end,
    to = function(e) return terminal(e, 1) end,
  },

  fx.emitter {
    name = "terminals", burst = 2, lifetime = math.huge,
    texture = "glow", color = "#5878ff", intensity = 1.5, blend = "add",
    update = function(p, dt, e)
      local x0, y0 = terminal(e, 0)
      local x1, y1 = terminal(e, 1)
      p.x, p.y, p.size = math.lerp(x0, x1, p.id), math.lerp(y0, y1, p.id), fx.random(110, 150)
      p:emit("sparks", 50 * dt)
    end,
  },

  fx.emitter {
    name = "sparks", lifetime = fx.range(0.2, 0.6), speed = fx.range(80, 340), gravity = { 0, 500 }, drag = 2,
    texture = "line", align = "velocity", size = fx.range(8, 18), scale = fx.curve(1, 1, 0),
    color = "#88a8ff", intensity = 2, glow = 2, blend = "add",
  },

  events = { click = function(e, at) e.state.target = at end },

  preview = { background = "#05050f" },
}
