-- Water that pours down a level. Its drops are drawn into a canvas, where they merge. Drag to move the spout.
local level = require "lib.level"

local ledges = {
  { 640, 760, 2400, 200, color = "#33384c" }, { 130, 150, 260, 46, color = "#596078", ghost = true },
  { 390, 300, 260, 40, angle = 0.14, color = "#454c66" }, { 790, 470, 320, 40, angle = -0.2, color = "#454c66" },
  { 330, 620, 44, 90, color = "#454c66" }, { 960, 530, 44, 270, color = "#454c66" },
}

return fx.effect {
  params = { flow = { default = 330, min = 0, max = 1200 }, scenery = false },
  prewarm = 6,

  level.scenery(ledges),

  fx.canvas {
    name = "water", layer = -2,
    fx.emitter {
      name = "drops", rate = fx.param "flow", lifetime = fx.range(5.5, 7), shape = fx.line(0, -12, 0, 12),
      direction = 0, spread = 0.25, speed = fx.range(130, 210), gravity = { 0, 900 }, drag = 0.15,
      collide = { radius = fx.range(0, 20), bounce = fx.range(0, 0.55) },
      size = fx.range(22, 40), scale = fx.curve { { 0.8, 1 }, { 1, 0.2 } }, color = fx.range("#1c78e0", "#48b8ff"),
      fx.turbulence { strength = 160, size = 60 }, fx.stretch { time = 0.03 },
    },
    fx.threshold { level = 0.5 },
    fx.outline { width = 3, color = "#d8f4ff" },
  },

  preview = level.preview(ledges, { background = "#151a2c", drive = function(host) host:move_to(255, 150) end }),
}
