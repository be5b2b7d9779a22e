-- Rain that lands on the level: it splashes where it strikes, and runs down slopes. It lands on the
-- bottom of the bounds too. The wind comes in gusts, unless the game shares a `wind`.
local level = require "lib.level"

local FALL_SPEED = 1000
local street = level.street()

local function splash(p, nx, ny)
  p:emit("spray", 3, { direction = math.atan2(ny, nx) })
  p:emit("glints", 1, { rotation = math.atan2(nx, -ny), scale_y = 0.3 })
end

return fx.effect {
  params = { amount = { default = 0.7, min = 0, max = 3 }, scenery = false },
  prewarm = 1.5,

  level.scenery(street),

  fx.emitter {
    name = "drops", collide = { kill = true },
    rate = function(e) return e.params.amount * (e.bounds.right - e.bounds.left) end,
    texture = "line", align = "velocity", pivot = { 1, 0.5 }, color = "#b0ccf0", alpha = fx.range(0.15, 0.55),
    size = fx.range(26, 52), blend = "add",

    spawn = function(p, e)
      local b, wind = e.bounds, e.shared.wind or 180 + 220 * math.sin(0.5 * e.time - 0.75)
      local drift = wind / FALL_SPEED * (b.bottom - b.top)
      p.x, p.y = fx.random(b.left - math.max(drift, 0), b.right - math.min(drift, 0)), b.top
      p.vx, p.vy, p.scale_y = wind, FALL_SPEED * fx.random(0.8, 1.1), 0.4
      p.lifetime = math.max(b.bottom - b.top, 1) / p.vy
    end,

    on_collide = function(p, hit)
      splash(p, hit.nx, hit.ny)
      if math.abs(hit.nx) > 0.3 and hit.ny < 0 then p:emit("runoff", 0.5) end
    end,

    on_death = function(p) if p.t == 1 then splash(p, 0, -1) end end,
  },

  fx.emitter {
    name = "spray", lifetime = fx.range(0.2, 0.45), speed = fx.range(50, 190), spread = 2.2, gravity = { 0, 900 },
    collide = { kill = true }, size = fx.range(2, 4), color = "#c0dcff", alpha = fx.curve(0.9, 0.6, 0), blend = "add",
  },

  fx.emitter {
    name = "glints", lifetime = 0.25, texture = "glow", size = fx.curve(14, 34),
    color = "#88b0e8", alpha = fx.curve(0.5, 0), blend = "add",
  },

  fx.emitter {
    name = "runoff", lifetime = 1.6, gravity = { 0, 700 }, collide = { radius = 1.5, friction = 0.1 },
    size = 4, color = "#a8ccff", alpha = fx.curve(0.8, 0.8, 0), blend = "add",
    trail = { duration = 0.08, width = fx.curve(0.6, 0) },
  },

  preview = level.preview(street, { background = "#0a101c" }),
}
