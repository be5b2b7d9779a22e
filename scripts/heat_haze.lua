-- A pool of lava, under air that shimmers. The haze reads the scene, so it is a layer above all that it bends.
local farm = require "lib.farm"

local UP, WIDTH = -math.pi / 2, 520
local LAVA = fx.gradient { { 0, "#2a1418" }, { 0.34, "#541c1c" }, { 0.46, "#d8341a" }, { 0.62, "#ff8c20" }, { 0.9, "#ffe880" } }

local function lava(s, p, e)
  local x, y = 2 * s.u - 1, s.v
  local depth = 1 - x ^ 4 - y * y + 0.12 * fx.noise(s.x / 40, s.y / 25)
  local surface = 0.1 + 0.06 * fx.noise(s.x / 55, 0.7 * e.time)
  if depth < 0 or y < surface then return end
  local veins = 1 - math.abs(fx.noise(s.x / 48 + 0.15 * e.time, s.y / 24 - 0.2 * e.time, 0.2 * e.time))
  local heat = (0.35 + 0.4 * veins ^ 3 + 0.4 * (1 - fx.smoothstep(0, 0.3, y - surface))) * fx.smoothstep(0, 0.3, depth)
  local r, g, b = LAVA(heat)
  return r * (1 + 0.5 * heat), g * (1 + 0.3 * heat), b, math.min(depth * 30, 1)
end

local function haze(s, p, e)
  local x = 2 * s.u - 1
  local strength = e.params.haze * (1 - x * x) ^ 2 * s.v * fx.smoothstep(1, 0.94, s.v)
  local rising = s.y / 20 + 4 * e.time
  return s:scene(strength * fx.noise(s.x / 46, rising, e.time), 0.6 * strength * fx.noise(s.x / 30, rising, e.time + 9))
end

return fx.effect {
  params = { haze = { default = 17, min = 0, max = 40 } },
  prewarm = 3,

  fx.emitter {
    name = "glow", rate = 5, lifetime = 1.4, shape = fx.line(-WIDTH / 3, 0, WIDTH / 3, 0),
    size = 460, scale_y = 0.6, color = "#ff5010", alpha = fx.curve { 0, 0.1, 0, ease = "smooth" }, blend = "light",
  },

  fx.emitter {
    name = "drops", rate = 9, lifetime = 0.9, shape = fx.line(-WIDTH / 2.6, 6, WIDTH / 2.6, 6), direction = UP, spread = 0.7,
    speed = fx.range(160, 400), gravity = { 0, 900 }, texture = "disc", size = fx.range(6, 13), align = "velocity", scale_x = 1.4,
    color = fx.gradient("#ffe070", "#ff7820", "#c02818"), intensity = fx.curve(1.6, 1), glow = 1.5,
    update = function(p, dt, e)
      if p.y > e.y + 12 then p:kill() end
    end,
  },

  fx.emitter {
    name = "pool", space = "local", burst = 1, lifetime = math.huge, size = WIDTH, scale_y = 0.19, pivot = { 0.5, 0.13 },
    glow = 0.2, pixel = lava,
  },

  fx.emitter {
    name = "embers", rate = 16, lifetime = fx.range(1.5, 3), shape = fx.line(-WIDTH / 2.4, 0, WIDTH / 2.4, 0), direction = UP,
    speed = fx.range(50, 130), size = fx.range(4, 7), scale = fx.curve(1, 1, 0), color = "#ffa030", intensity = 2, glow = 2,
    update = function(p, dt, e) p.vx += 160 * fx.noise(p.y / 60, p.id) * dt end,
  },

  fx.emitter {
    name = "haze", space = "local", burst = 1, lifetime = math.huge, layer = 1,
    size = 1.5 * WIDTH, scale_y = 0.52, pivot = { 0.5, 0.97 }, pixel = haze,
  },

  preview = farm.preview(0),
}
