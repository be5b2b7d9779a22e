-- Rain on wet ground, with splashes and ripples. Nearer drops are larger, faster and land lower. Click to splash.
local GROUND = 0.3 -- its share of the height
local FALL_SPEED = 1100

local function splash(source, x, y, depth, droplets)
  source:emit("ripples", 1, { x = x, y = y, size = 70 * depth, scale_y = 0.26, alpha = depth })
  source:emit("droplets", droplets, { x = x, y = y, size = 4 * depth, ground = y })
end

return fx.effect {
  params = { amount = { default = 0.8, min = 0, max = 3 }, slant = { default = 0.18, min = -0.6, max = 0.6 } },
  prewarm = 2,

  fx.emitter {
    name = "mist", rate = 10, lifetime = 3, direction = 0, speed = fx.range(10, 40),
    texture = "smoke", color = "#48688c", alpha = fx.curve(0, 0.08, 0), rotation = fx.range(-0.1, 0.1),
    spawn = function(p, e)
      local b = e.bounds
      p.x, p.y = fx.random(b.left, b.right), math.lerp(b.bottom, b.top, GROUND * fx.random(0.3, 1.1))
      p.size, p.scale_y = 0.9 * (b.right - b.left), 0.35
    end,
  },

  fx.emitter {
    name = "ripples", lifetime = fx.range(0.5, 0.8), texture = "ring", scale = fx.curve(0.1, 0.6, 0.85, 1),
    color = "#98bce8", alpha = fx.curve(1, 0.45, 0), blend = "add",
  },

  fx.emitter {
    name = "droplets", direction = -math.pi / 2, spread = 1.8, speed = fx.range(60, 190), gravity = { 0, 900 },
    color = "#c0dcff", alpha = 0.8, blend = "add", attrs = { ground = 0 },
    update = function(p) if p.y > p.ground then p:kill() end end,
  },

  fx.emitter {
    name = "drops", lifetime = 10,
    rate = function(e) return e.params.amount * (e.bounds.right - e.bounds.left) end,
    texture = "line", align = "velocity", pivot = { 1, 0.5 }, color = "#b0ccf0", blend = "add", attrs = { depth = 0 },

    spawn = function(p, e)
      local b, slant = e.bounds, e.params.slant
      local drift = slant * (b.bottom - b.top)
      p.depth = 0.3 + 0.7 * math.random() ^ 2
      p.x, p.y = fx.random(b.left - math.max(drift, 0), b.right - math.min(drift, 0)), b.top
      p.vx, p.vy = slant * FALL_SPEED * p.depth ^ 0.5, FALL_SPEED * p.depth ^ 0.5
      p.size, p.scale_y, p.alpha = 64 * p.depth, 0.4, 0.1 + 0.5 * p.depth
    end,

    update = function(p, dt, e)
      local ground = math.lerp(e.bounds.bottom, e.bounds.top, GROUND * (1 - p.depth) / 0.7)
      if p.y < ground then return end
      if math.random() < 0.5 then splash(p, p.x, ground, p.depth, 4 * p.depth) end
      p:kill()
    end,
  },

  events = { click = function(e, at) splash(e, at.x, at.y, 1.6, 40) end },

  preview = { background = "#0a101c" },
}
