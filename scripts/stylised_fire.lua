-- A cartoon fire. The flame is one sprite: rising noise eats into a teardrop, and its heat is cut into flat bands.
local fit = require "lib.fit"

local UP = -math.pi / 2
local BANDS = fx.gradient { { 0, "#c8202c" }, { 0.1, "#ff5a1c" }, { 0.3, "#ffa428" }, { 0.54, "#ffe464" }, { 0.76, "#fffce8" }, ease = "step" }

-- Fits a newborn of world space to the bounds.
local function shrink(p, e)
  p.x, p.y = math.lerp(e.x, p.x, fit(e)), math.lerp(e.y, p.y, fit(e))
  p.vx, p.vy, p.size = p.vx * fit(e), p.vy * fit(e), p.size * fit(e)
end

local function shrink_in_place(p, e) p.size *= fit(e) end

local function banded(heat, softness)
  if heat < 0 then return end
  local r, g, b = BANDS(heat)
  return r, g, b, heat / softness
end

local function flame(s, p, e)
  local up, time = 1 - s.v, e.params.speed * e.time % 1000
  local x = 2 * s.u - 1 + 0.3 * up * fx.noise(2.2 * up - 1.5 * time, 0.4 * time) - e.params.wind * up * up
  local tongues = fx.noise(3.2 * x, 3 * up - 2.8 * time, 0.5 * time) + 0.4 * fx.noise(6.5 * x, 6 * up - 5 * time, 7)
  local height = up - 0.2
  local drop = 1 - fx.length(x * (1.55 + 1.1 * math.max(height, 0)), height * (height > 0 and 1.42 or 5.4))
  return banded((drop + 0.62 * tongues * math.sqrt(up)) * fx.smoothstep(1, 0.9, up) - 0.01, 0.012)
end

local function wisp(s, p)
  local x, y = 2 * s.u - 1, 2 * s.v - 1
  x += 0.3 * math.sin(3 * y + 9 * p.age + p.id) * (1 - s.v)
  return banded(0.5 * (0.9 - fx.length(x * (1.7 - 0.8 * y), y) - 0.8 * p.t), 0.03)
end

return fx.effect {
  params = { speed = { default = 1, min = 0.2, max = 3 }, wind = { default = 0.08, min = -0.5, max = 0.5 }, fit = true },
  prewarm = 2,

  fx.emitter {
    name = "glow", rate = 8, lifetime = fx.range(0.4, 0.8), shape = fx.line(0, -90, 0, -50), spawn = shrink,
    texture = "dot", size = fx.range(600, 760), color = "#e03820", alpha = fx.curve { 0, 0.11, 0, ease = "smooth" }, blend = "screen",
  },

  fx.emitter {
    name = "wisps", rate = 9, lifetime = fx.range(0.6, 1), shape = fx.polygon { -72, -96, 72, -96, 0, -200 },
    direction = UP, spread = 0.4, speed = fx.range(130, 210), gravity = function(e) return 700 * e.params.wind, -60 end,
    size = fx.range(28, 50), scale_y = 1.8, spawn = shrink, pixel = wisp,
  },

  fx.emitter {
    name = "flame", space = "local", burst = 1, lifetime = math.huge,
    size = 330, scale_y = 1.14, pivot = { 0.5, 0.95 }, glow = 0.1, spawn = shrink_in_place, pixel = flame,
  },

  fx.emitter {
    name = "logs", space = "local", burst = 1, lifetime = math.huge,
    texture = "images/logs.png", size = 250, pivot = { 0.5, 0.4 }, spawn = shrink_in_place,
  },

  fx.emitter {
    name = "embers", rate = 14, lifetime = fx.range(1, 2), shape = fx.ellipse(180, 64), direction = UP, spread = 0.7,
    speed = fx.range(160, 330), texture = "square", size = fx.range(5, 9), scale = fx.curve(1, 1, 0), spin = fx.range(-5, 5),
    color = "#ffb838", intensity = 1.6, glow = 1.5, spawn = shrink, gravity = function(e) return 500 * e.params.wind, 0 end,
    fx.turbulence { strength = 150, size = 70 },
  },

  preview = {
    background = "#181026",
    drive = function(host)
      local b = host.bounds
      host:move_to((b.left + b.right) / 2, math.lerp(b.top, b.bottom, 0.75))
    end,
  },
}
