-- A million stars on a real GPU, and fewer, larger ones without. Click to send a ripple through them.
-- Each follows an ellipse that is turned a little further than the one inside it. The arms are where those crowd.
local fit = require "lib.fit"

local RADIUS, TILT = 520, 0.56
local starlight = fx.gradient { { 0, "#ffd9a0" }, { 0.16, "#ffb878" }, { 0.42, "#9fa8ff" }, { 1, "#4f8dff" } }

local function full_count(e) return e.gpu and 1000000 or 25000 end
local function count(e) return full_count(e) * fit(e) end
-- Fewer stars are each larger and brighter, so that the whole gives the same light.
local function share(e) return 1000000 / full_count(e) end

local function orbit(p, dt, e)
  p.angle += e.params.speed * dt * 60 / (p.radius + 70)
  local x, y = fx.polar(p.radius, p.angle)
  x, y = fx.rotate(x, y * (1 - e.params.arms), p.radius * 0.0125 + e.time * 0.04)
  x, y = fx.rotate((x + p.drift_x) * fit(e), (y + p.drift_y) * (TILT * fit(e)), -0.3)

  local ripple = e.state.ripple
  local dx, dy, since = e.x + x - ripple.x, e.y + y - ripple.y, e.time - ripple.time
  local behind = (since * 320 - fx.length(dx, dy)) / 45
  local push = 34 * math.exp(-behind * behind - since)
  dx, dy = fx.normalize(dx, dy)
  p.x, p.y = x + dx * push, y + dy * push
end

-- `scatter` is how far each strays from its ellipse.
local function place(p, radius, scatter)
  p.radius, p.angle = radius, fx.random(2 * math.pi)
  p.drift_x, p.drift_y = fx.polar(scatter * math.random() ^ 1.5, fx.random(2 * math.pi))
end

local function stars(keys)
  keys.attrs = { radius = 0, angle = 0, drift_x = 0, drift_y = 0 }
  keys.lifetime, keys.space, keys.blend, keys.update = math.huge, "local", "add", orbit
  return fx.emitter(keys)
end

return fx.effect {
  params = { speed = { default = 1, min = 0, max = 5 }, arms = { default = 0.22, min = 0, max = 0.5 }, fit = true },
  start = function(e) e.state.ripple = { x = 0, y = 0, time = -100 } end,
  events = {
    click = function(e, at) e.state.ripple = { x = at.x, y = at.y, time = e.time } end,
  },

  fx.emitter { name = "core", population = 1, lifetime = math.huge, space = "local", blend = "add",
    texture = "glow", size = 420, scale_y = 0.62, rotation = -0.3, color = "#ffc890", alpha = 0.55,
    spawn = function(p, e) p.size *= fit(e) end },
  stars {
    name = "stars", population = count, max_particles = 1000000,
    size = function(e) return 1.8 * share(e) ^ 0.2 * math.sqrt(fit(e)) end,
    alpha = function(e) return 0.17 * share(e) ^ 0.4 end,
    spawn = function(p)
      local out = math.random() ^ 0.9 * (1 - 0.3 * math.random() ^ 2)
      place(p, RADIUS * out, 16 + 60 * out)
      p.r, p.g, p.b = starlight(out + fx.random(-0.1, 0.1))
      p.alpha *= 1.1 - out ^ 2
    end,
  },
  stars {
    name = "nebulae", population = 500, texture = "glow", size = fx.range(6, 22), color = fx.range("#ff5c9a", "#b8d8ff"),
    alpha = fx.range(0.1, 0.6), glow = 5,
    spawn = function(p, e)
      place(p, fx.random(0.25, 0.9) * RADIUS, 8)
      p.size *= fit(e)
    end,
  },

  preview = { background = "#03030a" },
}
