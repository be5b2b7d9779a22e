-- The classic sprite fountain: a small fixed pool of stars that spin, grow, change colour and fade.
local fit = require "lib.fit"

local INTERVAL, LONGEST_LIFE = 0.05, 3

return fx.effect {
  params = {
    interval = { default = INTERVAL, min = 0.01, max = 0.5 },
    gravity = { default = 290, min = -600, max = 600 },
    wind = { default = 0, min = -200, max = 200 },
    vx_min = { default = -170, min = -300, max = 300 },
    vx_max = { default = 170, min = -300, max = 300 },
    vy_min = { default = -420, min = -800, max = 800 },
    vy_max = { default = -300, min = -800, max = 800 },
    fade_start_min = { default = 1.5, min = 0, max = LONGEST_LIFE },
    fade_start_max = { default = 2.25, min = 0, max = LONGEST_LIFE },
    fade_end_min = { default = 2.5, min = 0.1, max = LONGEST_LIFE },
    fade_end_max = { default = LONGEST_LIFE, min = 0.1, max = LONGEST_LIFE },
    start_scale = { default = 0.3, min = 0, max = 3 },
    end_scale = { default = 1.7, min = 0, max = 3 },
    start_color = "#ffd840",
    end_color = "#ff30b0",
    spin = { default = 3, min = 0, max = 12 },
    fit = true,
  },
  prewarm = LONGEST_LIFE,

  fx.emitter {
    name = "stars",
    rate = function(e) return 1 / e.params.interval end,
    max_particles = math.round(LONGEST_LIFE / INTERVAL), overflow = "drop",
    lifetime = function(e) return e.params.fade_end_min, e.params.fade_end_max end,
    gravity = function(e) return e.params.wind, e.params.gravity * fit(e) end,
    spin = function(e) return -e.params.spin, e.params.spin end,
    texture = "images/star.png", size = 48, rotation = fx.range(0, 2 * math.pi), intensity = 1.35, glow = 0.7,
    attrs = { fade_start = 0 },

    spawn = function(p, e)
      local set = e.params
      p.vx, p.vy = fx.random(set.vx_min, set.vx_max) * fit(e), fx.random(set.vy_min, set.vy_max) * fit(e)
      p.size *= fit(e)
      p.fade_start = fx.random(set.fade_start_min, set.fade_start_max)
    end,

    update = function(p, dt, e)
      local from, to = e.params.start_color, e.params.end_color
      local scale = math.lerp(e.params.start_scale, e.params.end_scale, p.t)
      p.scale_x, p.scale_y = scale, scale
      p.r, p.g, p.b = math.lerp(from.r, to.r, p.t), math.lerp(from.g, to.g, p.t), math.lerp(from.b, to.b, p.t)
      if p.age > p.fade_start then p.alpha = 1 - (p.age - p.fade_start) / (p.lifetime - p.fade_start) end
    end,
  },

  preview = {
    background = "#120c2c",
    drive = function(host)
      local b = host.bounds
      host:move_to((b.left + b.right) / 2, math.lerp(b.top, b.bottom, 0.65))
    end,
  },
}
