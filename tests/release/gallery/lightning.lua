-- An electric arc between two terminals, either side of the instance. Click to move the second one.
local arc = require "lib.arc"

local function terminal(e, which)
  if which == 1 and e.state.target then return e.state.target.x, e.state.target.y end
  local dx, dy = fx.polar((which - 0.5) * e.params.length * e.scale, e.rotation)
  return e.x + dx, e.y + dy
end

return fx.effect {
  params = arc.params { length = { default = 500, min = 50, max = 1600 } },
  prewarm = 0.5,

  arc.beam {
    strands = 6, space = "world", color = "#90a8ff",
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
    color = "#88a8ff", intensity = 2, blend = "add",
  },

  events = { click = function(e, at) e.state.target = at end },

  preview = {
    background = "#05050f", bloom = 2.2,
    drive = function(host, t)
      if t > 0 then return end
      local width = host.bounds.right - host.bounds.left
      host:set("length", 0.72 * width)
      host:set("node_radius", 0.075 * width)
      host:set("node_speed", 0.45 * width)
      host:set("dot_size", 6 + width / 90)
      host:set("density", math.min(width / 12, 128))
    end,
  },
}
