local radial, tangential = -120, 200

return fx.emitter {
  rate = 300, lifetime = 2, speed = fx.range(80, 140),
  update = function(p, dt, e)
    local x, y = fx.normalize(p.x - e.x, p.y - e.y)
    p.vx = p.vx + (radial * x - tangential * y) * dt
    p.vy = p.vy + (radial * y + tangential * x) * dt
  end,
}
