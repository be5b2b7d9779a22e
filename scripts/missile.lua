-- Homing missiles. Each ends in blast.lua, played small as a child where it hits the level or the bottom of
-- the bounds. Click to aim.
local fit = require "lib.fit"
local level = require "lib.level"

local SPEED, TURN = 620, 2.6
local WIDEST_LEFT = 3 -- under half a turn, so that a missile with its target dead astern always turns right
local street = level.street()

return fx.effect {
  params = { rate = { default = 1.5, min = 0, max = 20 }, scenery = false, fit = true },
  children = { boom = "blast.lua" },
  prewarm = 2.2,

  level.scenery(street),

  fx.emitter {
    name = "smoke", lifetime = fx.range(0.7, 1.2), speed = fx.range(0, 18), rotation = fx.range(0, 6), gravity = { 0, -18 },
    texture = "smoke", size = fx.curve(12, 46), color = fx.gradient("#ffb060", "#a8a0b0", "#787088"), alpha = fx.curve(0.6, 0.25, 0),
  },

  fx.emitter {
    name = "missiles", rate = function(e) return e.params.rate end, lifetime = 3, essential = true,
    direction = -0.9, spread = 0.7, speed = SPEED, collide = { radius = 4, kill = true }, attrs = { aim = 0 },
    texture = "line", align = "velocity", size = 34, color = "#fff0d0", intensity = 2, glow = 2, blend = "add",
    trail = { duration = 0.14, width = fx.curve(0.3, 0), alpha = fx.curve(1, 0) },

    spawn = function(p, e) p.aim, p.scale_y = math.lerp(e.x, e.bounds.right, fx.random(0.3, 0.88)), 1.6 end,

    update = function(p, dt, e)
      local target = e.state.target or { x = p.aim, y = e.bounds.bottom }
      local heading = math.atan2(p.vy, p.vx)
      local turn = (math.atan2(target.y - p.y, target.x - p.x) - heading + WIDEST_LEFT) % (2 * math.pi) - WIDEST_LEFT
      p.vx, p.vy = fx.polar(SPEED * fit(e), heading + math.clamp(turn, -TURN * dt, TURN * dt) * math.min(2 * p.age, 1))
      p:emit("smoke", 120 * dt * e.quality, { on_path = true })
      if fx.bounce(p, -math.huge, -math.huge, math.huge, e.bounds.bottom) then p:kill() end
    end,

    on_death = function(p, e) p:play("boom", { rotation = 0, scale = 0.4 * fit(e), params = { on_ground = false } }) end,
  },

  events = { click = function(e, at) e.state.target = at end },

  preview = level.preview(street, { background = "#2a2848", drive = function(host) host:move_to(150, 420) end }),
}
