-- What the editor offers to add. The comment above each item is its help.
return fx.effect {
  -- A blank emitter: particles that are born, move and die.
  fx.emitter {
    name = "emitter",
    rate = 20,
    speed = 60,
  },

  -- A blank beam: points along a line between two ends.
  fx.beam {
    name = "beam",
    from = { -150, 0 },
    to = { 150, 0 },
  },

  -- A blank canvas: one picture of several emitters, for liquids and pixel art.
  fx.canvas {
    name = "canvas",
  },

  -- Rising tongues of added light.
  fx.emitter {
    name = "fire",
    rate = 160,
    shape = fx.box(60, 10),
    lifetime = fx.range(0.5, 1),
    speed = fx.range(40, 90),
    direction = -math.pi / 2,
    spread = math.rad(25),
    gravity = { 0, -160 },
    size = fx.range(30, 55),
    scale = fx.curve(0.7, 1, 0.2),
    color = fx.gradient("#ffb050", "#f85010", "#801408"),
    alpha = fx.curve(0.15, 0.4, 0),
    glow = 0.3,
    texture = "smoke",
    blend = "add",
    fx.turbulence { strength = 200, size = 60 },
  },

  -- Slow puffs that grow and thin out.
  fx.emitter {
    name = "smoke",
    rate = 12,
    lifetime = fx.range(2.5, 4),
    speed = fx.range(50, 80),
    direction = -math.pi / 2,
    spread = math.rad(25),
    size = fx.range(100, 150),
    scale = fx.curve(0.3, 1.3),
    rotation = fx.range(0, 2 * math.pi),
    spin = fx.range(math.rad(-30), math.rad(30)),
    color = "#687080",
    alpha = fx.curve { { 0, 0 }, { 0.2, 0.4 }, { 1, 0 } },
    texture = "smoke",
    fx.turbulence { strength = 20 },
  },

  -- A fountain of bright streaks.
  fx.emitter {
    name = "sparks",
    rate = 120,
    lifetime = fx.range(1, 1.8),
    speed = fx.range(250, 450),
    direction = -math.pi / 2,
    spread = math.rad(30),
    gravity = { 0, 600 },
    trail = { duration = 0.12, width = fx.curve(0.25, 0) },
    size = fx.range(10, 20),
    color = fx.gradient("#fff4d0", "#ffa030", "#e03010"),
    glow = 1.5,
    texture = "glow",
    blend = "add",
  },

  -- One burst of stars that slow down.
  fx.emitter {
    name = "burst",
    burst = 60,
    lifetime = fx.range(0.5, 1),
    speed = fx.range(150, 700),
    drag = 4,
    size = fx.range(14, 30),
    scale = fx.curve(1, 0),
    color = fx.range("#80d0ff", "#ff90e0"),
    glow = 2,
    texture = "star",
    blend = "add",
  },

  -- One ring that widens and thins.
  fx.emitter {
    name = "shock_wave",
    burst = 1,
    lifetime = 0.6,
    size = fx.curve { 20, 420, ease = "out" },
    color = "#90d8ff",
    alpha = fx.curve(1, 0),
    texture = "square",
    blend = "add",
    fx.arc { angle = 2 * math.pi, thickness = fx.curve(0.3, 0.02) },
  },

  -- Stones that are thrown up, and land on their shadows.
  fx.emitter {
    name = "debris",
    burst = 20,
    lifetime = fx.range(2, 2.6),
    speed = fx.range(60, 220),
    size = fx.range(8, 18),
    scale = fx.curve { { 0.85, 1 }, { 1, 0 } },
    spin = fx.range(-3 * math.pi, 3 * math.pi),
    color = fx.range("#807868", "#c0b4a0"),
    texture = "square",
    tilt = 0.5,
    shadow = true,
    fx.toss { speed = fx.range(300, 600), gravity = 1400 },
  },

  -- A glowing band of light between two ends.
  fx.beam {
    name = "ray",
    from = { -200, 0 },
    to = { 200, 0 },
    size = fx.curve(4, 16, 4),
    color = "#60c0ff",
    glow = 2,
    blend = "add",
    draw = "ribbon",
  },
}
