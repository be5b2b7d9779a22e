-- A column of smoke, lit from below by the fire that it rises from.
local UP = -math.pi / 2

local function firelight(e) return 2.6 + 0.9 * fx.noise(7 * e.time) end
local function wind(e) return e.params.wind, -70 end

return fx.effect {
  params = { wind = { default = 30, min = -200, max = 200 } },
  prewarm = 5,

  fx.emitter {
    name = "smoke", rate = 9, lifetime = fx.range(4, 5.5), shape = fx.line(-50, -70, 50, -70), direction = UP, spread = 0.6,
    speed = fx.range(70, 130), gravity = wind, drag = 0.7, rotation = fx.range(0, 2 * math.pi), spin = fx.range(-0.5, 0.5),
    texture = "smoke", size = fx.range(180, 250), scale = fx.curve { 0.3, 1.4, ease = "out" }, order = "oldest_in_front",
    color = fx.range("#78747c", "#98949c"), alpha = fx.curve { { 0, 0 }, { 0.1, 1 }, { 0.5, 0.8 }, { 1, 0.15 } },
    fx.turbulence { strength = 30, size = 200 },
    fx.threshold { level = 0.16 },
    fx.lit { at = { 0, -20 }, height = 30, reach = 250, color = "#ff8030", intensity = firelight, ambient = "#484e68" },
  },

  fx.emitter {
    name = "logs", space = "local", burst = 1, lifetime = math.huge, texture = "images/logs.png", size = 240, pivot = { 0.5, 0.35 },
  },

  fx.emitter {
    name = "flames", rate = 110, lifetime = fx.range(0.5, 0.9), shape = fx.box(130, 10), direction = UP, speed = 50, gravity = { 0, -380 },
    size = fx.range(50, 90), scale = fx.curve(0.6, 1, 0.4), color = fx.gradient("#ffc050", "#ff7018", "#d02808"),
    alpha = fx.curve(0, 0.4, 0.5, 0), glow = 0.25, blend = "add",
    fx.attract { strength = 200, at = { 0, -150 } }, fx.turbulence { strength = 260, size = 70, speed = 2 }, fx.stretch { time = 0.15 },
    fx.dissolve { detail = 3, edge = 0 },
  },

  fx.emitter {
    name = "embers", rate = 24, lifetime = fx.range(1.5, 3), shape = fx.box(90, 20), direction = UP, spread = 1, speed = fx.range(120, 300),
    gravity = wind, drag = 0.8, size = fx.range(3, 6), scale = fx.curve(1, 1, 0), color = "#ff9030", intensity = 3, glow = 2, blend = "add",
    fx.turbulence { strength = 300 }, fx.flicker {}, fx.stretch {},
  },

  preview = { background = "#0e1120", drive = function(host) host:move_to(0.45 * host.bounds.right, 0.88 * host.bounds.bottom) end },
}
