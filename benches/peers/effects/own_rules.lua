-- The lines of the behaviors in `behaviors.lua`, written in the emitter's own rule.
local SWIRL = fx.curve(0, 300)

return fx.effect {
  params = { rate = 50000 },
  fx.emitter {
    rate = fx.param "rate", lifetime = 2, speed = fx.range(50, 300), spin = 9, max_particles = 200000,
    attrs = { pull = 0, steady_alpha = -1 },
    spawn = function(p) p.pull = fx.random(100, 300) end,
    update = function(p, dt, e)
      local x, y = fx.normalize(e.x - p.x, e.y - p.y)
      local push = p.pull * dt * e.scale
      p.vx, p.vy = p.vx + x * push, p.vy + y * push

      local size = math.max(math.abs(90 * e.scale), 0.001)
      x, y = fx.curl(p.x / size, p.y / size, e.time * 0.5)
      push = SWIRL(p.t) * e.scale * dt
      p.vx, p.vy = p.vx + x * push, p.vy + y * push

      if p.steady_alpha < 0 then p.steady_alpha = p.alpha end
      local dip = math.clamp(0.5 + fx.noise(p.age * 10, 100 * fx.hash(p.id, e.seed)), 0, 1)
      p.alpha = p.steady_alpha * (1 - 0.7 * dip)

      p.spin *= math.exp(-3 * dt)
    end,
  },
}
