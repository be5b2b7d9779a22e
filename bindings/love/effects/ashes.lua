-- A sprite that burns away. The game gives its pixels as a mask, so each flake starts in the place and colour of a pixel.
return fx.emitter {
  burst = 500, lifetime = fx.range(0.5, 1.3), speed = fx.range(0, 25), drag = 1,
  texture = "square", filter = "nearest", size = 3, scale = fx.curve(1, 1, 0), glow = 0.25,
  update = function(p, dt, e)
    local x, y = fx.curl(p.x / 40, p.y / 40, e.time)
    p.vx, p.vy = p.vx + 300 * x * p.t * dt, p.vy + (300 * y - 700) * p.t * dt
    local heat = 3 * dt
    p.r, p.g, p.b = math.lerp(p.r, 1, heat), math.lerp(p.g, 0.45, heat), math.lerp(p.b, 0.1, heat)
  end,
}
