-- A pool of lava in a ring of rocks, under air that shimmers. The haze reads the scene, so it is a layer above all that it bends.
local UP, WIDTH, TILT, ROCKS = -math.pi / 2, 680, 0.2, 46
local LAVA = fx.gradient { { 0, "#2a1418" }, { 0.3, "#641c18" }, { 0.44, "#d8341a" }, { 0.62, "#ff8c20" }, { 0.9, "#ffe880" } }

-- Plates of crust that drift on the melt, which is hottest in the middle.
local function lava(s, p, e)
  local x, y = 2 * s.u - 1, 2 * s.v - 1
  local depth = 1 - x * x - y * y
  if depth < 0 then return end
  local veins = 1 - math.abs(fx.noise(5 * x + 0.12 * e.time, 4 * y, 0.15 * e.time))
  local r, g, b = LAVA(0.15 + 0.5 * veins ^ 4 + 0.38 * depth)
  return 1.3 * r, 1.15 * g, b
end

local function firelight(e) return 2.2 + 0.4 * fx.noise(2 * e.time) end

return fx.effect {
  params = { haze = { default = 14, min = 0, max = 40 } },
  prewarm = 3,

  fx.emitter {
    name = "glow", rate = 5, lifetime = 1.4, shape = fx.line(-WIDTH / 3, -40, WIDTH / 3, -40), layer = -2,
    size = 700, color = "#ff6020", alpha = fx.curve { 0, 0.3, 0, ease = "smooth" }, blend = "light",
  },

  fx.emitter {
    name = "pool", space = "local", burst = 1, lifetime = math.huge, layer = -2, size = WIDTH, scale_y = TILT, glow = 0.25, pixel = lava,
  },

  fx.emitter {
    name = "rocks", space = "local", burst = ROCKS, essential = true, lifetime = math.huge, layer = 1, behind = -1, order = "lowest_in_front",
    texture = "disc", size = fx.range(44, 84), scale_y = fx.range(0.45, 0.7), rotation = fx.range(-0.3, 0.3), color = "#70585c",
    spawn = function(p) p.x, p.y = WIDTH / 2 * math.cos(2 * math.pi * p.index / ROCKS), TILT * WIDTH / 2 * math.sin(2 * math.pi * p.index / ROCKS) end,
    fx.lit { at = { 0, 0 }, height = 25, reach = 400, color = "#ff7830", intensity = firelight, ambient = "#504458" },
  },

  fx.emitter {
    name = "drops", rate = 10, lifetime = 1.1, shape = fx.circle(0.36 * WIDTH), tilt = TILT, speed = fx.range(0, 70),
    texture = "disc", size = fx.range(6, 14), scale = fx.curve(1, 1, 1, 0), color = fx.gradient("#ffe070", "#ff7820", "#c02818"),
    intensity = fx.curve(1.6, 1), glow = 1.5,
    fx.toss { speed = fx.range(200, 480), bounce = 0 }, fx.stretch { time = 0.02 },
  },

  fx.emitter {
    name = "embers", rate = 22, lifetime = fx.range(2, 4), shape = fx.ellipse(0.8 * WIDTH, 60), direction = UP, speed = fx.range(50, 130),
    gravity = { 0, -50 }, drag = 0.5, size = fx.range(4, 7), scale = fx.curve(1, 1, 0), color = "#ffa030", intensity = 2, glow = 2,
    fx.turbulence { strength = 110 }, fx.flicker {},
  },

  fx.emitter {
    name = "haze", space = "local", burst = 1, lifetime = math.huge, layer = 2, size = 1.5 * WIDTH, scale_y = 0.55, pivot = { 0.5, 0.92 },
    fx.refract { strength = fx.param "haze", size = 30, speed = 3 },
  },

  preview = {
    backdrop = "images/cavern.png", background = "#160e1c",
    drive = function(host) host:move_to(host.bounds.right / 2, host.bounds.bottom / 2 + 255) end,
  },
}
