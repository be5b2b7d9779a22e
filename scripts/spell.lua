-- An isometric spell: a circle turns on the ground, runes go round the caster, and each pulse throws up stones.
local preview = require "lib.preview"

local TILT, PULSE, VIOLET = 0.5, 1.4, "#a060ff"

return fx.effect {
  params = { stand_in = false },
  prewarm = 4,

  fx.emitter {
    name = "circle", space = "local", burst = 1, lifetime = math.huge, layer = -3, tilt = TILT, align = "ground", spin = 0.35,
    texture = "images/spell_circle.png", size = 620, color = VIOLET, intensity = 1.1, glow = 0.5, blend = "add",
  },
  fx.emitter {
    name = "pulses", burst = 1, duration = PULSE, loop = true, lifetime = 0.9, layer = -3, tilt = TILT, align = "ground",
    texture = "square", size = fx.curve { 100, 1100, ease = "out" }, color = "#70d8ff", alpha = fx.curve(1, 0), blend = "add",
    fx.arc { angle = 2 * math.pi, thickness = fx.curve(0.12, 0.01) },
  },
  fx.emitter {
    name = "caster", space = "local", lifetime = math.huge, population = function(e) return preview.shows(e, "stand_in") and 1 or 0 end,
    texture = { "images/knight.png", columns = 8 }, frame = 3, filter = "nearest", size = 240, pivot = { 0.5, 0.92 },
  },
  fx.emitter {
    name = "runes", space = "local", rate = 2, lifetime = 4, shape = fx.line(165, 0, 165, 0), z = 115, layer = 1, behind = -1,
    texture = { "images/runes.png", columns = 8 }, frame = fx.range(0, 8), size = 60, color = "#60e0ff", glow = 1.2,
    scale = fx.curve { { 0, 0 }, { 0.06, 1 }, { 0.94, 1 }, { 1, 0 } },
    fx.orbit { speed = math.pi / 2, tilt = TILT },
  },
  fx.emitter {
    name = "motes", rate = 70, lifetime = fx.range(0.6, 1.2), shape = fx.ring(280, 305), tilt = TILT, layer = 1, behind = -1,
    size = fx.curve(9, 0), color = VIOLET, intensity = 2.5, glow = 2, blend = "add", trail = { duration = 0.2, width = fx.curve(0.6, 0) },
    fx.orbit { speed = 0.7, tilt = TILT }, fx.toss { speed = 10, gravity = -300 },
  },
  fx.emitter {
    name = "stones", burst = fx.range(16, 22), duration = PULSE, loop = true, lifetime = fx.range(2.2, 2.8), tilt = TILT,
    shape = fx.ring(110, 200), direction = "outward", speed = fx.range(110, 250), rotation = fx.range(0, 6), spin = fx.range(-9, 9),
    texture = "square", size = fx.range(12, 24), scale_y = fx.range(0.6, 1), scale = fx.curve { { 0.85, 1 }, { 1, 0 } },
    color = fx.range("#8078a0", "#c0b4d8"), shadow = { alpha = 0.85, scale = 2.2 }, layer = 1, behind = -1, order = "lowest_in_front",
    fx.toss { speed = fx.range(380, 680), gravity = 1400, emit = "dust", count = 2 },
  },
  fx.emitter {
    name = "dust", lifetime = 0.5, speed = 40, tilt = TILT, layer = -2, texture = "smoke", size = fx.curve(16, 60),
    color = "#b0a0d0", alpha = fx.curve(0.5, 0),
  },

  preview = { background = "#3c3a58", shared = preview.STAND_INS },
}
