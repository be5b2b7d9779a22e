-- An explosion on the ground, which goes off once and finishes: a fireball that cools to smoke and dissolves, debris,
-- light, and a shock wave that bends the scene. With `on_ground` off it raises no dust, and its debris falls freely.
local farm = require "lib.farm"

local UP = -math.pi / 2
local FIRE = fx.gradient { { 0, "#7a1c18" }, { 0.18, "#e8401c" }, { 0.4, "#ff9420" }, { 0.68, "#ffdc58" }, { 0.95, "#fffbe0" }, ease = "step" }

-- A lumpy ball, lit from the top left in three tones. Its fire shrinks to its core, and then holes eat it away.
local function puff(s, p)
  local x, y = 2 * s.u - 1, 2 * s.v - 1
  local lumps = math.abs(fx.noise(1.7 * x + 9 * p.id, 1.7 * y + p.t, p.id))
  local fine = fx.noise(3.5 * x, 3.5 * y + 2 * p.t, p.id + 50)
  local body = 0.62 - x * x - y * y + 0.42 * lumps
  local left = body * (1 - 0.55 * p.t) + 0.3 * fine * p.t - 0.62 * p.t ^ 2.2
  if left < 0 then return end
  local cover = math.min(left * 45, 1)

  local heat = body + 0.12 * fine + p.heat - 2.6 * p.age
  if heat > 0 then
    local r, g, b = FIRE(heat * 0.75)
    local glow = 1 + 0.45 * fx.smoothstep(0.5, 1.2, heat)
    return r * glow, g * glow, b * glow, cover
  end
  local facing = 0.9 * lumps - 0.5 * x - 0.7 * y
  local tone = 0.72 + 0.28 * fx.smoothstep(0, 0.04, facing) + 0.26 * fx.smoothstep(0.62, 0.66, facing)
  return s.r * tone, s.g * tone, s.b * tone, cover
end

local function shock_wave(s, p)
  local x, y = 2 * s.u - 1, 2 * s.v - 1
  local across = (fx.length(x, y) - 0.86) / 0.13
  if math.abs(across) > 1 then return end
  local strength = (1 - across * across) ^ 2 * (1 - p.t)
  local r, g, b = s:scene(-90 * x * across * strength, -90 * y * across * strength)
  return r + 0.16 * strength, g + 0.15 * strength, b + 0.12 * strength
end

local function grow(from, to)
  return fx.curve { from, to, ease = "out" }
end

return fx.effect {
  params = { on_ground = true },

  fx.emitter {
    name = "light", burst = 1, lifetime = 0.9, size = 1400, blend = "light",
    color = "#ff7018", alpha = fx.curve { 0.6, 0, ease = "out" },
  },

  fx.emitter {
    name = "trails", lifetime = fx.range(0.5, 1), speed = fx.range(0, 16), gravity = { 0, -30 }, attrs = { heat = -0.1 },
    size = fx.range(16, 28), scale = grow(0.6, 1.4), color = "#6a6268", order = "oldest_in_front", pixel = puff,
  },

  fx.emitter {
    name = "dust", burst = function(e) return e.params.on_ground and 26 or 0 end,
    lifetime = fx.range(1, 1.7), drag = 3.4, attrs = { heat = -1 },
    size = fx.range(60, 110), scale = grow(0.4, 1.2), color = fx.range("#b89c78", "#d0b890"), pixel = puff,
    spawn = function(p) p.vx, p.vy = fx.random(250, 1250) * (p.index % 2 * 2 - 1), fx.random(-130, -30) end,
  },

  fx.emitter {
    name = "fireball", burst = { { count = 22 }, { time = 0.05, count = 14 }, { time = 0.12, count = 8 } },
    shape = fx.ellipse(70, 30), direction = UP, spread = 2.3, speed = fx.range(120, 1000), drag = 4.6, gravity = { 0, -330 },
    lifetime = fx.range(1.3, 2.3), size = fx.range(130, 220), scale = fx.curve { { 0, 0.25 }, { 0.14, 1 }, { 1, 1.25 }, ease = "out" },
    color = fx.gradient("#30242c", "#544c56", "#8c8790"), attrs = { heat = 0 }, pixel = puff,
    glow = function(e) return 0.15 * fx.smoothstep(0.7, 0.2, e.time) end, -- the fire glows, and its smoke doesn't
    spawn = function(p) p.heat = 1.75 - fx.length(p.vx, p.vy) / 800 end,
  },

  fx.emitter {
    name = "debris", burst = 34, direction = UP, spread = 2, speed = fx.range(400, 1050), gravity = { 0, 1400 },
    lifetime = fx.range(1.6, 2.3), rotation = fx.range(0, 6), spin = fx.range(-12, 12),
    texture = "square", size = fx.range(6, 15), scale_y = fx.range(0.5, 1), scale = fx.curve { { 0.85, 1 }, { 1, 0 } },
    color = fx.range("#3a2c28", "#7a5638"),
    update = function(p, dt, e)
      if p.id < 7 and p.age < 0.69 then p:emit("trails", 2, { on_path = true, scale = 1.9 - 2 * p.age }) end
      local ground = e.params.on_ground and e.y + 8 * e.scale or math.huge
      if fx.bounce(p, -math.huge, -math.huge, math.huge, ground, 0.35) then p.vx, p.spin = 0.5 * p.vx, 0.3 * p.spin end
    end,
  },

  fx.emitter {
    name = "sparks", burst = 70, direction = UP, spread = 2.9, speed = fx.range(500, 1700), drag = 2.2, gravity = { 0, 600 },
    lifetime = fx.range(0.3, 1), size = fx.curve(6, 2), color = "#ffd070", intensity = fx.curve(2.5, 1), glow = 1,
    trail = { duration = 0.05, width = fx.curve(1, 0), color = fx.gradient("#ffffff", "#ff5010") },
  },

  fx.emitter {
    name = "flash", burst = 1, lifetime = 0.1, texture = "glow", size = grow(400, 900), blend = "screen",
    color = "#fff0c8", alpha = fx.curve(1, 0),
  },

  fx.emitter { name = "shock", burst = 1, lifetime = 0.75, size = grow(100, 1700), layer = 1, pixel = shock_wave },

  preview = farm.preview(12),
}
