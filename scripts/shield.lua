-- A shield of hexagons that ripples where it is hit. Send it `click`, with the place that the shot comes from.
local fit = require "lib.fit"
local preview = require "lib.preview"

local RADIUS, CELLS, SHOT_SPEED = 200, 5.5, 1100
local RIPPLE_TIME, RIPPLE_SPEED = 1.1, 2.3 -- seconds, and radii a second
local PREVIEW_INTERVAL = 0.62

-- The centre of the hexagon that a point is in, and how far the point is from its edge.
local function hexagon(x, y)
  local tall = math.sqrt(3)
  local ax, ay = x % 1 - 0.5, y % tall - tall / 2
  local bx, by = (x - 0.5) % 1 - 0.5, (y - tall / 2) % tall - tall / 2
  if bx * bx + by * by < ax * ax + ay * ay then ax, ay = bx, by end
  return x - ax, y - ay, 0.5 - math.max(math.abs(ax), (math.abs(ax) + tall * math.abs(ay)) / 2)
end

local function bubble(s, p, e)
  local x, y = 2 * s.u - 1, 2 * s.v - 1
  local out = fx.length(x, y)
  if out > 1 then return end
  -- Cells crowd towards the rim, as on a ball.
  local bulge = CELLS * (1 + 0.45 * out ^ 3)
  local cell_x, cell_y, inset = hexagon(x * bulge, y * bulge)

  local ripple, cell_light, burn = 0, 0, 0
  for _, hit in ipairs(e.state.hits) do
    local age = e.time - hit.time
    local left = age > 0 and math.max(1 - age / RIPPLE_TIME, 0) or 0
    local distance = fx.length(x - hit.x, y - hit.y)
    local past = distance - RIPPLE_SPEED * age
    ripple += left * math.sin(22 * past) * fx.smoothstep(0.3, 0, math.abs(past))
    cell_light += left * fx.smoothstep(0.3, 0, math.abs(fx.length(cell_x / bulge - hit.x, cell_y / bulge - hit.y) - RIPPLE_SPEED * age))
    burn += left ^ 4 * fx.smoothstep(0.6, 0, distance)
  end

  local edge = fx.smoothstep(0.07, 0.01, inset)
  local rim = out ^ 7 + fx.smoothstep(0.965, 1, out)
  local shimmer = math.max(fx.noise(cell_x * 0.4, cell_y * 0.4, 0.7 * e.time), 0)
  local light = 0.07 + 0.6 * rim + edge * (0.08 + 0.5 * shimmer + 1.3 * cell_light) + 0.5 * cell_light * (1 - inset) + burn
  local white = 0.9 * burn * burn + 0.3 * edge * cell_light
  local r, g, b = s:scene(11 * ripple * x - 16 * x * out ^ 4, 11 * ripple * y - 16 * y * out ^ 4)
  return r + s.r * light + white, g + s.g * light + white, b + s.b * light + white, math.min((1 - out) * 120, 1)
end

local function radius(e) return RADIUS * math.sqrt(fit(e)) end
local function shrink(p, e) p.size *= radius(e) / RADIUS end

local function shoot(e, x, y)
  local dx, dy = fx.normalize(x - e.x, y - e.y)
  local flight = math.max((fx.length(x - e.x, y - e.y) - radius(e)) / SHOT_SPEED, 0.01)
  e:emit("shots", 1, { x = x, y = y, vx = -dx * SHOT_SPEED, vy = -dy * SHOT_SPEED, lifetime = flight })
  -- The oldest makes way, so that the list keeps its length.
  table.remove(e.state.hits, 1)
  table.insert(e.state.hits, { x = dx, y = dy, time = e.time + flight })
end

local function tint(e)
  return fx.rgb(e.params.color)
end

return fx.effect {
  params = { color = "#30b0ff", stand_in = false, fit = true },

  start = function(e)
    e.state.hits = table.create(4, { x = 0, y = 0, time = -RIPPLE_TIME })
    e.state.hits[4] = { x = 0, y = 1, time = 0 } -- it powers up with a ripple from below
  end,
  events = { click = function(e, at) shoot(e, at.x, at.y) end },

  fx.emitter {
    name = "stars", population = function(e) return preview.shows(e, "stand_in") and 500 or 0 end, lifetime = math.huge,
    shape = fx.box(1400, 800), size = fx.range(3, 7), alpha = fx.range(0.2, 1), color = fx.range("#a0c0ff", "#ffe0c0"),
  },

  fx.emitter {
    name = "ship", space = "local", population = function(e) return preview.shows(e, "stand_in") and 1 or 0 end, lifetime = math.huge,
    texture = "images/ship.png", size = 192, rotation = -math.pi / 2, filter = "nearest", spawn = shrink,
  },

  fx.emitter {
    name = "bubble", space = "local", burst = 1, lifetime = math.huge, size = 2 * RADIUS, color = tint, layer = 1,
    glow = 0.35, spawn = shrink, pixel = bubble,
  },

  fx.emitter {
    name = "shots", layer = 1, texture = "glow", size = 46, color = "#ff8040", intensity = 2.5, glow = 1, blend = "add",
    trail = { duration = 0.1, width = fx.curve(0.4, 0) },
    on_death = function(p) p:emit("sparks", 36, { direction = math.atan2(-p.vy, -p.vx), spread = 3.2 }) end,
  },

  fx.emitter {
    name = "sparks", layer = 1, lifetime = fx.range(0.2, 0.55), speed = fx.range(150, 700), drag = 4,
    texture = "line", align = "velocity", size = fx.curve(34, 4), color = fx.gradient("#ffffff", "#ff9850"),
    intensity = 2, glow = 1, blend = "add",
  },

  preview = {
    background = "#070a1a", shared = preview.STAND_INS,
    drive = function(host, t)
      if t > 0 and not preview.is_due(PREVIEW_INTERVAL, t) then return end
      local b = host.bounds
      local x, y = fx.polar(360, 2.4 * t / PREVIEW_INTERVAL)
      host:send("click", { x = (b.left + b.right) / 2 + x, y = (b.top + b.bottom) / 2 + y })
    end,
  },
}
