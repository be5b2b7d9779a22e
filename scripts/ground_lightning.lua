-- Lightning that finds the ground. It feels for the level with a fan of rays, and takes the shortest. Click to aim it.
-- It forks on its way from the top of the bounds, and with nothing in its way it strikes their bottom.
local every = require "lib.every"
local level = require "lib.level"

local RAYS, FAN, REACH, STRAY = 15, 1.1, 900, 80
local FLASH, FORKS = 0.55, 4
local street = level.street()

-- How far a channel strays to its side, `u` of the way along. It is 0 at the channel's start, and at the trunk's end.
local function course(channel, u)
  local pinned = math.min(1, 8 * u, if channel.is_trunk then 6 * (1 - u) else 1)
  return pinned * channel.length * (0.16 * fx.noise(3 * u, channel.seed) + 0.07 * fx.noise(11 * u, channel.seed + 5))
end

local function channel(x, y, angle, length, width)
  return { x = x, y = y, angle = angle, length = length, width = width, seed = fx.random(100), is_trunk = width == 1 }
end

-- The trunk from the sky to the hit, its forks, and a fork of each fork.
local function channels(x, y, hit)
  local list = { channel(x, y, math.atan2(hit.y - y, hit.x - x), fx.length(hit.x - x, hit.y - y), 1) }
  for i = 1, 2 * FORKS do
    local parent = list[if i <= FORKS then 1 else i - FORKS + 1]
    local u = if i <= FORKS then 0.7 * (i - math.random()) / FORKS else fx.random(0.3, 0.6)
    local dx, dy = fx.rotate(u * parent.length, course(parent, u), parent.angle)
    local turn, share = (i % 2 * 2 - 1) * fx.random(0.45, 0.85), (1 - u) * fx.random(0.5, 0.75)
    table.insert(list, channel(parent.x + dx, parent.y + dy, parent.angle + turn, parent.length * share, parent.width * 0.55))
  end
  return list
end

local function strike(e, x)
  local sky = e.bounds.top
  local best = { x = x + fx.random(-STRAY, STRAY), y = e.bounds.bottom, nx = 0, ny = -1, length = math.huge }
  for ray = 1, RAYS do
    local dx, dy = fx.polar(REACH, math.pi / 2 + FAN * ((ray - math.random()) / RAYS - 0.5))
    local hit_x, hit_y, nx, ny = e:raycast(x, sky, x + dx, sky + dy)
    local length = hit_x and fx.length(hit_x - x, hit_y - sky)
    if length and length < best.length then best = { x = hit_x, y = hit_y, nx = nx, ny = ny, length = length } end
  end
  e.state.bolt = { time = e.time, channels = channels(x, sky, best) }
  local x_outside, y_outside = best.x + best.nx, best.y + best.ny
  e:emit("sparks", 90, { x = x_outside, y = y_outside, direction = math.atan2(best.ny, best.nx) })
  e:emit("flashes", 1, { x = best.x, y = best.y, size = 420 })
  e:emit("flashes", 1, { x = x, y = sky, size = 1500, alpha = 0.5 })
  e:signal("thunder", { x = best.x, y = best.y })
end

local function lit_channel(e, strand)
  local bolt = e.state.bolt
  if bolt and e.time - bolt.time < FLASH then return bolt.channels[strand + 1] end
end

-- Draws each channel as a strand, with a trunk that is `width` wide.
local function bolt_beam(name, width, keys)
  keys.name, keys.space, keys.strands, keys.nodes = name, "world", 1 + 2 * FORKS, 24
  keys.spline, keys.density, keys.draw, keys.blend = "line", 1, "ribbon", "add"
  function keys.from(e, strand)
    local lit = lit_channel(e, strand)
    if lit then return lit.x, lit.y end
  end
  function keys.to(e, strand)
    local lit = lit_channel(e, strand)
    if lit then return lit.x + lit.length * math.cos(lit.angle), lit.y + lit.length * math.sin(lit.angle) end
  end
  function keys.update(n, dt, e)
    local lit = lit_channel(e, n.strand)
    if not lit then return end
    local age = e.time - e.state.bolt.time
    n.y = course(lit, n.u) + 7 * fx.noise(23 * n.u, lit.seed, 9 * e.time)
    n.size = width * lit.width * (1 - 0.5 * age / FLASH) * (if lit.is_trunk then 1 else 1 - n.u * n.u)
    n.alpha = (1 - (age / FLASH) ^ (3 * lit.width)) * (0.8 + 0.2 * math.cos(70 * age))
  end
  return fx.beam(keys)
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

  bolt_beam("halo", 34, { color = "#4058ff", alpha = 0.8, glow = 1 }),
  bolt_beam("bolt", 12, { color = "#d8e4ff", intensity = 2, glow = 0.6 }),

  fx.emitter {
    name = "sparks", lifetime = fx.range(0.4, 1.3), speed = fx.range(80, 460), spread = 2.8, gravity = { 0, 900 },
    collide = { bounce = 0.45, friction = 0.2 }, texture = "line", align = "velocity", size = fx.curve(18, 10, 0),
    color = fx.gradient("#ffffff", "#a0b8ff", "#ff9040"), intensity = 2, glow = 0.6, blend = "add",
  },

  preview = level.preview(street, { background = "#070914" }),
}
