-- A sword's cut, and the spark where it lands. It plays once and finishes.
local LANDS, HIT = 0.07, fx.line(215, 0, 215, 0)

local function ease_out(from, to)
  return fx.curve { from, to, ease = "out" }
end

-- A crescent that swings clockwise past the target, slows, and is eaten away.
local function crescent(name, color, size, thickness, lifetime)
  return fx.emitter {
    name = name, space = "local", burst = 1, lifetime = lifetime, rotation = -1.9, spin = 22, tilt = 0.62, align = "ground",
    texture = "square", size = size, scale = ease_out(0.85, 1.05), color = color, intensity = 1.5, glow = 0.5,
    fx.dissolve { amount = fx.curve { { 0.3, 0 }, { 1, 1 } }, detail = 5, color = "#2050ff" },
    fx.arc { angle = 3.4, thickness = thickness, taper = 1 },
    fx.spin_drag { drag = 10 },
  }
end

return fx.effect {
  crescent("wake", "#2060e0a0", 540, 0.5, 0.8),
  crescent("blade", "#50c0ff", 560, 0.3, 0.65),
  crescent("edge", "#ffffff", 570, 0.12, 0.5),

  fx.emitter {
    name = "ring", delay = LANDS, burst = 1, shape = HIT, lifetime = 0.45, size = ease_out(40, 380), texture = "square", color = "#ffe0a0",
    alpha = fx.curve(1, 1, 0), blend = "add", fx.arc { angle = 2 * math.pi, thickness = ease_out(0.3, 0) },
  },
  fx.emitter {
    name = "spikes", delay = LANDS, burst = 11, shape = HIT, lifetime = fx.range(0.15, 0.3), rotation = fx.range(0, 2 * math.pi),
    texture = "line", pivot = { 0.1, 0.5 }, size = fx.range(150, 340), scale_x = ease_out(0.3, 1), scale_y = fx.curve(0.55, 0),
    color = "#ffe0a0", intensity = 1.3, glow = 0.3, blend = "add",
  },
  fx.emitter {
    name = "sparks", delay = LANDS, burst = fx.range(40, 55), shape = HIT, lifetime = fx.range(0.4, 1.2), direction = 0.1, spread = 2.6,
    speed = fx.range(200, 1500), drag = 3.5, gravity = { 0, 700 }, size = fx.range(5, 9), scale = fx.curve(1, 1, 0),
    color = fx.gradient("#ffffff", "#ffc040", "#ff5010"), intensity = 1.8, glow = 0.6, blend = "add",
    fx.stretch { time = 0.06 }, fx.flicker { amount = 0.5 },
  },
  fx.emitter {
    name = "flash", delay = LANDS, burst = 1, shape = HIT, lifetime = 0.2, texture = "glow", size = 460, color = "#ffb060",
    alpha = fx.curve(0.8, 0), blend = "add",
  },

  preview = { background = "#0c0e1c" },
}
