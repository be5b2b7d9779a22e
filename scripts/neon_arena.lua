-- A neon shooter that plays itself: exhaust, impacts and explosions in one pool of sparks. Click to blow things up.
local every = require "lib.every"
local exhaust = require "lib.exhaust"
local explosion = require "lib.explosion"
local fit = require "lib.fit"
local grid = require "lib.grid"
local impact = require "lib.impact"
local spark = require "lib.spark"

local TURN_RATE = 5
local BULLET_SPEED, BULLET_FAN, MUZZLE = 900, 0.05, 24

local params = spark.params(explosion.params, impact.params, exhaust.params, {
  ship_speed = { default = 8, min = 0, max = 16 },
  shot_interval = { default = 0.18, min = 0, max = 1 },
  explosion_interval = { default = 0.45, min = 0, max = 3 },
  explosion_count = { default = 205, min = 1, max = 2000 },
})

local function explode(e, x, y)
  explosion.emit(e, x, y)
  grid.blast(e, x, y)
end

-- The ship chases a point that loops round the instance.
local function fly(e, dt, ship)
  local b = e.bounds
  local goal_x = e.x + 0.36 * (b.right - b.left) * math.sin(1.1 * e.time)
  local goal_y = e.y + 0.28 * (b.bottom - b.top) * math.sin(2.2 * e.time)
  local off = (math.atan2(goal_y - ship.y, goal_x - ship.x) - ship.heading + math.pi) % (2 * math.pi) - math.pi
  ship.heading = ship.heading + math.clamp(off, -TURN_RATE * dt, TURN_RATE * dt)
  ship.vx, ship.vy = fx.polar(e.params.ship_speed * fit(e) / spark.FRAME, ship.heading)
  ship.x, ship.y = ship.x + ship.vx * dt, ship.y + ship.vy * dt
end

local function shoot(e, ship)
  local dx, dy = fx.polar(MUZZLE, ship.heading)
  for side = -1, 1, 2 do
    local vx, vy = fx.polar(BULLET_SPEED, ship.heading + side * BULLET_FAN)
    e:emit("bullets", 1, { x = ship.x + dx, y = ship.y + dy, vx = vx, vy = vy })
  end
end

return fx.effect {
  params = params,
  prewarm = 2.85,

  grid.beam,
  spark.emitter(impact.keys),

  fx.emitter {
    name = "bullets", lifetime = 10,
    texture = "line", align = "velocity", size = 32, color = "#ffd040", intensity = 1.8, glow = 2, blend = "add",
    update = function(p, dt, e)
      local b = e.bounds
      if fx.bounce(p, b.left, b.top, b.right, b.bottom) then
        p:emit("sparks", e.params.impact_count)
        p:kill()
      end
    end,
  },

  fx.emitter {
    name = "ship", burst = 1, lifetime = math.huge,
    texture = "images/ship.png", size = 56, color = "#50e0ff", intensity = 1.6, glow = 1.5, blend = "add",
    update = function(p, dt, e)
      local ship = e.state.ship
      p.x, p.y, p.rotation = ship.x, ship.y, ship.heading
    end,
  },

  start = function(e)
    e.state.ship = { x = e.x, y = e.y, heading = 0 }
    grid.start(e)
  end,

  tick = function(e, dt)
    local ship, b = e.state.ship, e.bounds
    fly(e, dt, ship)
    exhaust.emit(e, dt, ship)
    if every(e.params.shot_interval, e, dt) > 0 then shoot(e, ship) end
    if every(e.params.explosion_interval, e, dt) > 0 then
      explode(e, math.lerp(b.left, b.right, fx.random(0.15, 0.85)), math.lerp(b.top, b.bottom, fx.random(0.2, 0.8)))
    end
  end,

  events = { click = function(e, at) explode(e, at.x, at.y) end },

  preview = { background = "#04030c" },
}
