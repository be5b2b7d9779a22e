return fx.emitter {
  burst = 24, lifetime = 3, space = "local",
  attrs = { angle = 0 },
  spawn = function(p) p.angle = p.index / 24 * 2 * math.pi end,
  update = function(p, dt)
    p.angle = p.angle + 2 * dt
    p.x, p.y = fx.polar(120 * p.t, p.angle)
  end,
}
