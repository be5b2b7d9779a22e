-- A campfire with smoke and embers. Click to stir it.
local UP = -math.pi / 2

-- For `gravity`: the wind, and so much lift.
local function draught(lift)
  return function(e) return e.params.wind, -lift end
end

return fx.effect {
  params = { wind = { default = 25, min = -300, max = 300 }, fuel = { default = 1, min = 0, max = 2 } },
  prewarm = 4,

  fx.emitter {
    name = "smoke", rate = function(e) return 14 * e.params.fuel end, lifetime = fx.range(3, 4.5),
    shape = fx.line(-20, -90, 20, -90), direction = UP, spread = 0.4, speed = fx.range(70, 100),
    gravity = draught(45), drag = 0.6, rotation = fx.range(0, 2 * math.pi), spin = fx.range(-0.6, 0.6),
    texture = "smoke", size = fx.range(130, 190), scale = fx.curve(0.4, 1, 1.4),
    color = fx.gradient("#a05830", "#504c54", "#343844"), alpha = fx.curve { { 0, 0 }, { 0.2, 0.3 }, { 1, 0 } },
    fx.turbulence { strength = 20, size = 70, speed = 1.5 },
  },

  fx.emitter {
    name = "firelight", rate = 14, lifetime = fx.range(0.4, 0.8), shape = fx.line(-10, -20, 10, -20),
    texture = "glow", size = fx.range(600, 800), color = "#ff5818", alpha = fx.curve(0, 0.11, 0), blend = "add",
  },

  fx.emitter {
    name = "logs", space = "local", burst = 1, lifetime = math.huge,
    texture = "images/logs.png", size = 200, pivot = { 0.5, 0.35 },
  },

  fx.emitter {
    name = "flames", rate = function(e) return 330 * e.params.fuel end, lifetime = fx.range(0.5, 1.15),
    shape = fx.box(100, 14), direction = UP, spread = 0.5, speed = fx.range(20, 70), gravity = draught(120), drag = 1,
    texture = "smoke", size = fx.range(28, 56), scale = fx.curve(0.7, 1, 0.6, 0.15), align = "velocity", blend = "add",
    color = fx.gradient("#ffb050", "#ff7818", "#f04008", "#901808"), alpha = fx.curve(0.08, 0.22, 0.3, 0.4, 0), glow = 0.3,
    scale_x = fx.curve(1, 2.6),
    fx.turbulence { strength = 240, size = 70, speed = 1.5 },
    fx.attract { strength = 520, at = { 0, -170 } }, -- so that the fire comes to a point
  },

  fx.emitter {
    name = "embers", rate = function(e) return 34 * e.params.fuel end, lifetime = fx.range(1, 3),
    shape = fx.box(70, 20), direction = UP, spread = 1, speed = fx.range(90, 260), gravity = draught(90), drag = 1,
    size = fx.range(2.5, 5), color = fx.gradient("#ffd080", "#ff7020", "#c02808"), alpha = fx.curve(1, 1, 0),
    intensity = 3, blend = "add",
    fx.turbulence { strength = 260, size = 110 }, fx.flicker { frequency = 5 },
  },

  events = { click = function(e) e:emit("embers", 120) end },

  preview = {
    background = "#08070c",
    drive = function(host) host:move_to(host.bounds.right / 2, 0.76 * host.bounds.bottom) end,
  },
}
