-- A portal: wisps circle a rim and are torn off it by curl noise. Click to make it flare.
local fit = require "lib.fit"

local function rim_radius(e) return e.params.radius * fit(e) end

local function on_rim(p, e)
  p.x, p.y = fx.polar(rim_radius(e) * fx.random(0.96, 1.04), fx.random(0, 2 * math.pi))
end

-- Round the centre, outward by `pull` (inward if negative), and ever more with the noise as the particle ages.
local function flow(p, e, pull)
  local radius, spin = rim_radius(e), e.params.spin
  local x, y = fx.curl(1.8 * p.x / radius, 1.8 * p.y / radius, 0.4 * e.time)
  local stray = e.params.turbulence * radius * p.t
  p.vx, p.vy = pull * p.x - spin * p.y + stray * x, pull * p.y + spin * p.x + stray * y
end

return fx.effect {
  params = {
    radius = { default = 187, min = 20, max = 300 },
    spin = { default = 0.8, min = -4, max = 4 },
    turbulence = { default = 1.1, min = 0, max = 2 },
    fit = true,
  },
  prewarm = 2,

  fx.emitter {
    name = "haze", space = "local", rate = 60, lifetime = 1.5, rotation = fx.range(0, 2 * math.pi),
    texture = "smoke", color = fx.gradient("#6030ff", "#2010a0"), alpha = fx.curve(0, 0.16, 0), blend = "add",
    spawn = function(p, e)
      on_rim(p, e)
      p.size = rim_radius(e)
    end,
    update = function(p, dt, e) flow(p, e, -0.2) end,
  },

  fx.emitter {
    name = "vortex", space = "local", rate = function(e) return 5 * rim_radius(e) end,
    lifetime = fx.range(1.2, 2),
    texture = "line", align = "velocity", size = fx.range(12, 26), scale = fx.curve(1, 0.4),
    color = fx.gradient("#40e0ff", "#4060ff", "#8030ff"), alpha = fx.curve(0, 0.6, 0.4, 0), blend = "add",
    spawn = on_rim,
    update = function(p, dt, e) flow(p, e, -0.9) end,
  },

  fx.emitter {
    name = "wisps", space = "local", rate = function(e) return 0.26 * rim_radius(e) ^ 2 end,
    lifetime = fx.range(0.5, 2), max_particles = 30000,
    texture = "line", align = "velocity", size = fx.range(10, 22), scale = fx.curve(1, 0.6),
    color = fx.gradient("#70f0ff", "#4080ff", "#a040ff", "#ff40b0"), alpha = fx.curve(0, 0.3, 0.4, 0.5, 0),
    intensity = 1.4, glow = 0.6, blend = "add", attrs = { pull = 0.18 },
    spawn = on_rim,
    update = function(p, dt, e) flow(p, e, p.pull) end,
  },

  events = { click = function(e) e:emit("wisps", 2000, { pull = 0.8 }) end },

  preview = { background = "#05030e" },
}
