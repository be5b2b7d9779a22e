-- Lightning that finds the ground. It feels for the level with a fan of rays, and takes the shortest. Click to aim it.
-- It comes from the top of the bounds, and with nothing in its way it strikes their bottom.
local every = require "lib.every"
local level = require "lib.level"

local RAYS, FAN, REACH, STRAY = 15, 1.1, 900, 80
local FLASH = 0.45
local street = level.street()

local function strike(e, x)
  local sky = e.bounds.top
  local best = { x = x + fx.random(-STRAY, STRAY), y = e.bounds.bottom, nx = 0, ny = -1, length = math.huge }
  for ray = 1, RAYS do
    local dx, dy = fx.polar(REACH, math.pi / 2 + FAN * ((ray - math.random()) / RAYS - 0.5))
    local hit_x, hit_y, nx, ny = e:raycast(x, sky, x + dx, sky + dy)
    local length = hit_x and fx.length(hit_x - x, hit_y - sky)
    if length and length < best.length then best = { x = hit_x, y = hit_y, nx = nx, ny = ny, length = length } end
  end
  e.state.bolt = { time = e.time, from = x, sky = sky, x = best.x, y = best.y }
  local x_outside, y_outside = best.x + best.nx, best.y + best.ny
  e:emit("sparks", 90, { x = x_outside, y = y_outside, direction = math.atan2(best.ny, best.nx) })
  e:emit("flashes", 1, { x = best.x, y = best.y, size = 420 })
  e:emit("flashes", 1, { x = x, y = sky, size = 1500, alpha = 0.5 })
  e:signal("thunder", { x = best.x, y = best.y })
end

local function lit_bolt(e)
  local bolt = e.state.bolt
  if bolt and e.time - bolt.time < FLASH then return bolt end
end

return fx.effect {
  params = { interval = { default = 0.6, min = 0.1, max = 5 }, width = { default = 900, min = 0, max = 2000 }, scenery = false },
  prewarm = 0.25,

  level.scenery(street),

  tick = function(e, dt)
    if every(e.params.interval, e, dt) == 0 then return end
    local width = math.min(e.params.width, 0.7 * (e.bounds.right - e.bounds.left))
    strike(e, e.x + width * fx.random(-0.5, 0.5))
  end,
  events = { click = function(e, at) strike(e, at.x) end },

  fx.emitter {
    name = "flashes", lifetime = FLASH, texture = "glow", color = "#6880ff", alpha = fx.curve(1, 0.4, 0.6, 0), blend = "add",
  },

  fx.beam {
    name = "bolt", space = "world", strands = 3, nodes = 40, spline = "line", density = 1,
    draw = "ribbon", color = "#8098ff", intensity = 2.2, glow = 1.2, blend = "add",
    from = function(e)
      local bolt = lit_bolt(e)
      if bolt then return bolt.from, bolt.sky end
    end,
    to = function(e)
      local bolt = lit_bolt(e)
      if bolt then return bolt.x, bolt.y end
    end,
    update = function(n, dt, e)
      local bolt = lit_bolt(e)
      if not bolt then return end
      local seed, pinned = 7 * bolt.time % 100, math.min(1, 6 * (1 - n.u))
      local course = 70 * fx.noise(3 * n.u, seed) + 45 * n.strand * fx.noise(4 * n.u, seed, 9 * n.strand)
      n.y = pinned * (course + 20 * fx.noise(19 * n.u, seed + 5 * n.strand, 8 * e.time))
      n.size = n.strand == 0 and 11 or 4
      n.alpha = (1 - (e.time - bolt.time) / FLASH) * (0.75 + 0.25 * math.cos(70 * (e.time - bolt.time)))
    end,
  },

  fx.emitter {
    name = "sparks", lifetime = fx.range(0.4, 1.3), speed = fx.range(80, 460), spread = 2.8, gravity = { 0, 900 },
    collide = { bounce = 0.45, friction = 0.2 }, texture = "line", align = "velocity", size = fx.curve(18, 10, 0),
    color = fx.gradient("#ffffff", "#a0b8ff", "#ff9040"), intensity = 2, glow = 0.6, blend = "add",
  },

  preview = level.preview(street, { background = "#070914" }),
}
