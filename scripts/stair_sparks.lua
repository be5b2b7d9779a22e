-- A grinder's sparks, which bounce down whatever is in their way and shatter when they hit hard. Drag to move it.
-- The bottom of the bounds is a floor too.
local level = require "lib.level"

local SHATTER_SPEED = 420

local stairs = { { 640, 760, 2400, 200, color = "#17151c" }, { 1130, 560, 60, 200, color = "#26222c" } }
for step = 0, 8 do
  local top = 270 + 44 * step
  table.insert(stairs, { 80 * step - 340, (top + 660) / 2, 1400, 660 - top, color = step % 2 == 0 and "#26222c" or "#201d26" })
end

return fx.effect {
  params = { amount = { default = 260, min = 0, max = 2000 }, bounce = { default = 0.55, min = 0, max = 0.9 }, scenery = false },
  prewarm = 3,

  level.scenery(stairs),

  fx.emitter {
    name = "sparks", rate = function(e) return e.params.amount end, lifetime = fx.range(1.5, 3.2),
    direction = -0.35, spread = 0.7, speed = fx.range(90, 430), gravity = { 0, 900 }, drag = 0.25,
    collide = { radius = 1.5, bounce = function(e) return e.params.bounce * 0.6, e.params.bounce end, friction = 0.12 },
    size = fx.range(3, 6), color = fx.gradient("#fffbe0", "#ffc040", "#ff6018", "#80140000"), intensity = 2.2, blend = "add",
    glow = 0.8, trail = { duration = 0.06, width = fx.curve(0.7, 0) },

    update = function(p, dt, e) fx.bounce(p, -math.huge, -math.huge, math.huge, e.bounds.bottom, e.params.bounce) end,

    on_collide = function(p, hit)
      if hit.speed > SHATTER_SPEED then p:emit("chips", 1.5, { direction = math.atan2(hit.ny, hit.nx) }) end
    end,
  },

  fx.emitter {
    name = "chips", lifetime = fx.range(0.12, 0.3), speed = fx.range(80, 260), spread = 2.6, gravity = { 0, 900 },
    texture = "line", align = "velocity", size = fx.curve(10, 0), color = "#ffe0a0", intensity = 2, blend = "add",
  },

  fx.emitter {
    name = "glow", rate = 30, lifetime = 0.1, space = "local", essential = true,
    texture = "glow", size = fx.range(90, 150), color = "#ffa850", alpha = 0.6, intensity = 1.5, blend = "add",
  },

  preview = level.preview(stairs, {
    background = "#09080d",
    drive = function(host, t) host:move_to(340, 190, 0.25 * math.sin(1.3 * t)) end,
  }),
}
