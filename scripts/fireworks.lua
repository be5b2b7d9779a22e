-- Fireworks in three stages: a rocket bursts into stars, and the stars end in a crackle. Click to aim one.
local CLIMB = 1.1 -- seconds

local function height(e) return e.bounds.bottom - e.bounds.top end

return fx.effect {
  params = { launches = { default = 2.6, min = 0, max = 10 }, crackle = { default = 3, min = 0, max = 10 } },
  prewarm = 3,

  fx.emitter {
    name = "rockets", rate = function(e) return e.params.launches end, lifetime = CLIMB,
    size = 7, color = "#ffd8a0", intensity = 2.5, glow = 2, blend = "add", attrs = { aimed = false },
    trail = { duration = 0.25, width = fx.curve(0.5, 0), alpha = fx.curve(0.5, 0) },
    -- Born at its target, then put on the ground with the velocity that gets it back there.
    spawn = function(p, e)
      local b, x, y = e.bounds, p.x, p.y
      if not p.aimed then
        x = math.lerp(b.left, b.right, 0.15 + 0.7 * (p.id * 0.382 % 1))
        y = b.top + height(e) * fx.random(0.28, 0.55)
      end
      p.x, p.y = math.lerp(x, e.x, 0.4), b.bottom
      p.vx, p.vy = (x - p.x) / CLIMB, 2 * (y - p.y) / CLIMB
    end,
    update = function(p, dt)
      p.vy = p.vy * math.max(1 - dt / (CLIMB - p.age + dt), 0)
      p:emit("crackle", 40 * dt)
    end,
    on_death = function(p, e)
      local r, g, b = fx.hsv(p.id * 0.29, 0.75, 1)
      local r2, g2, b2 = fx.hsv(p.id * 0.29 + 0.15, 0.5, 1)
      local stars, speed = height(e) / 5, height(e) * fx.random(0.65, 0.95)
      p:emit("stars", stars, { speed = speed, r = r, g = g, b = b })
      p:emit("stars", stars / 3, { speed = speed * 0.45, r = r2, g = g2, b = b2 })
      p:emit("flash", 1, { size = height(e), r = r, g = g, b = b })
      e:signal("bang", { x = p.x, y = p.y })
    end,
  },

  fx.emitter { name = "flash", lifetime = 0.9, texture = "glow", alpha = fx.curve(0.6, 0.2, 0.08, 0), blend = "add" },

  fx.emitter {
    name = "stars", lifetime = fx.range(1.3, 1.8), drag = 2.2, gravity = function(e) return 0, height(e) / 8 end,
    size = 6, alpha = fx.curve(1, 1, 0.8, 0.1), intensity = 1.8, glow = 0.7, blend = "add",
    trail = { duration = 0.55, width = fx.curve(0.7, 0.2), alpha = fx.curve(0.7, 0) },
    spawn = function(p)
      local seen = math.sqrt(1 - math.random() ^ 2) -- a sphere of stars, seen from the side
      p.vx, p.vy = p.vx * seen, p.vy * seen
    end,
    on_death = function(p, e) p:emit("crackle", e.params.crackle) end,
  },

  fx.emitter {
    name = "crackle", lifetime = fx.range(0.2, 0.7), speed = fx.range(10, 60), drag = 2, gravity = { 0, 60 },
    texture = "star", size = fx.range(7, 15), scale = fx.curve(1, 0.3), color = "#ffd090", intensity = 2, glow = 2, blend = "add",
    fx.flicker { amount = 1, frequency = 30 },
  },

  events = { click = function(e, at) e:emit("rockets", 1, { x = at.x, y = at.y, aimed = true }) end },

  preview = { background = "#040510" },
}
