-- Accelerates particles along a swirling flow.
return fx.behavior {
  name = "turbulence",
  params = {
    strength = { default = 200, min = 0, max = 2000 },
    size = { default = 90, min = 10, max = 500 },
    speed = { default = 0.5, min = 0, max = 5 },
  },
  update = function(p, dt, e, b)
    local scale = if b.space == "world" then e.scale else 1
    local size = math.max(math.abs(b.size * scale), 0.001)
    local x, y = fx.curl(p.x / size, p.y / size, e.time * b.speed)
    local push = b.strength * scale * dt
    p.vx, p.vy = p.vx + x * push, p.vy + y * push
  end,
}
