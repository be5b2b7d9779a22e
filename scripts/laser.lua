-- A cutting laser with a core that scrolls. It fires along the instance's rotation, until it meets a collider or
-- the edge of the bounds.
local level = require "lib.level"

local RANGE, WIDTH = 1600, 130
local street = level.street()

local function beam(s, p, e)
  local across = 2 * s.v - 1
  local along = s.distance - 900 * e.time % 1e5
  local swell = fx.smoothstep(-25, 70, s.distance) * (1 + 0.22 * fx.noise(along / 70, 3 * e.time))
  local core = fx.smoothstep(0.13, 0.08, math.abs(across) / swell)
  local sheath = fx.smoothstep(0.3, 0.2, math.abs(across) / swell + 0.16 * fx.noise(along / 90, 9 * across))
  local wave = 0.42 * swell * math.sin(along / 46)
  local coils = fx.smoothstep(0.045, 0, math.abs(math.abs(across) - math.abs(wave))) * (0.6 + 0.4 * math.cos(along / 46))
  local halo = 0.4 * (1 - math.abs(across)) ^ 3 * swell
  local tinted, white = halo + 0.9 * sheath + 1.2 * coils, 1.1 * core + 0.25 * coils
  return s.r * tinted + white, s.g * tinted + white, s.b * tinted + white
end

-- Where a ray from the instance leaves the bounds, and the normal there. Nothing, if that is out of its reach.
local function edge(e, dx, dy)
  local b = e.bounds
  local to_side = dx == 0 and math.huge or ((dx > 0 and b.right or b.left) - e.x) / dx
  local to_top_or_bottom = dy == 0 and math.huge or ((dy > 0 and b.bottom or b.top) - e.y) / dy
  local share = math.min(to_side, to_top_or_bottom)
  if share < 0 or share > 1 then return end
  local x, y = e.x + share * dx, e.y + share * dy
  if share == to_side then return x, y, -math.sign(dx), 0 end
  return x, y, 0, -math.sign(dy)
end

local function tint(e)
  return fx.rgb(e.params.color)
end

return fx.effect {
  params = { color = "#ff2c78", scenery = false },
  prewarm = 1,

  start = function(e) e.state.x, e.state.y = e.x, e.y end,

  tick = function(e, dt)
    local dx, dy = fx.polar(RANGE, e.rotation)
    local x, y, nx, ny = e:raycast(e.x, e.y, e.x + dx, e.y + dy)
    if not x then x, y, nx, ny = edge(e, dx, dy) end
    e.state.x, e.state.y = x or e.x + dx, y or e.y + dy
    e:emit("flares", 40 * dt, { scale = 0.7 })
    if x then
      e:emit("flares", 60 * dt, { x = x, y = y })
      e:emit("light", 30 * dt, { x = x, y = y })
      e:emit("burns", 60 * dt, { x = x, y = y })
      e:emit("sparks", 260 * dt, { x = x + 2 * nx, y = y + 2 * ny, direction = math.atan2(ny, nx), spread = 2.6 })
    end
  end,

  level.scenery(street),

  fx.emitter { name = "light", lifetime = 0.15, size = 800, color = tint, intensity = 0.5, alpha = fx.curve(1, 0), blend = "light" },

  fx.emitter {
    name = "burns", lifetime = 1.6, size = fx.curve(16, 7), alpha = fx.curve(1, 1, 0), additive = fx.curve(1, 0),
    color = fx.gradient("#ffe0a0", "#ff5018", "#501010", "#000000"),
  },

  fx.beam {
    name = "beam", space = "world", nodes = 0, density = 1, draw = "ribbon", size = WIDTH, color = tint, blend = "add",
    glow = 0.35, pixel = beam,
    from = function(e) return e.x, e.y end,
    to = function(e) return e.state.x, e.state.y end,
  },

  fx.emitter {
    name = "flares", lifetime = 0.12, texture = { "star", "glow" }, frame = fx.range(0, 2), rotation = fx.range(0, 6),
    size = fx.range(120, 220), alpha = fx.curve(1, 0), color = tint, intensity = 1.3, glow = 0.4, blend = "add",
  },

  fx.emitter {
    name = "sparks", lifetime = fx.range(0.3, 0.9), speed = fx.range(150, 650), gravity = { 0, 1100 }, drag = 1, collide = { bounce = 0.4 },
    size = fx.curve(5, 1), color = fx.gradient("#ffffff", "#ffc060", "#ff5030"), intensity = 2, glow = 1.5, blend = "add",
    trail = { duration = 0.05, width = fx.curve(1, 0) },
  },

  preview = level.preview(street, {
    background = "#0a0a1a",
    drive = function(host, t) host:move_to(130, 90, 0.47 + 0.17 * math.sin(0.9 * t - 0.9)) end,
  }),
}
