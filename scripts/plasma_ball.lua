-- A plasma ball: electric arcs from an electrode to points that wander round the glass.
local arc = require "lib.arc"
local fit = require "lib.fit"

local STRANDS = 14

local function radius(e) return e.params.radius * fit(e) end

local function contact(e, strand)
  local wander = 0.9 * fx.noise(e.time * e.params.wander, strand * 7.3)
  return fx.polar(radius(e), 2 * math.pi * strand / STRANDS + wander)
end

-- One sprite at the centre, `width` radii wide.
local function light(name, texture, width, color, intensity)
  return fx.emitter {
    name = name, space = "local", burst = 1, lifetime = math.huge,
    texture = texture, color = color, intensity = intensity, blend = "add",
    update = function(p, dt, e) p.size = width * radius(e) end,
  }
end

return fx.effect {
  params = arc.params {
    radius = { default = 295, min = 40, max = 400 },
    wander = { default = 0.5, min = 0, max = 3 },
    node_radius = { default = 30, min = 1, max = 60 },
    node_speed = { default = 177, min = 10, max = 600 },
    density = { default = 32, min = 1, max = 64 },
    dot_size = { default = 14, min = 2, max = 48 },
  },
  prewarm = 0.5,

  light("gas", "dot", 2.9, "#4018a060", 1),
  light("glass", "images/globe.png", 2.1, "#a080ff", 1),

  arc.beam {
    strands = STRANDS, from = { 0, 0 }, to = contact,
    color = fx.gradient("#ffa0e0", "#d8d0ff", "#d8d0ff", "#ff80c0"), intensity = 1.1, glow = 0.9,
  },

  fx.emitter {
    name = "contacts", space = "local", burst = STRANDS, lifetime = math.huge,
    texture = "glow", color = "#ff58b8", intensity = 2, glow = 0.6, blend = "add",
    update = function(p, dt, e)
      p.x, p.y = contact(e, p.id)
      p.size = radius(e) * fx.random(0.2, 0.3)
    end,
  },

  light("halo", "glow", 1.2, "#ff50c0", 1.5),
  light("electrode", "dot", 0.3, "#ffb0e8", 1.5),

  preview = { background = "#06040e" },
}
