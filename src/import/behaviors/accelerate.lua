-- Accelerates a particle away from where its instance was at its birth, and clockwise round that place.
local accelerate = fx.behavior {
  name = "accelerate",
  params = { radial = 0, tangential = 0 },
  attrs = { centre_x = 0, centre_y = 0 },
  spawn = function(p, e) p.centre_x, p.centre_y = e.x, e.y end,
  update = function(p, dt, e, b)
    local x, y = fx.normalize(p.x - p.centre_x, p.y - p.centre_y)
    p.vx += (x * b.radial - y * b.tangential) * dt
    p.vy += (y * b.radial + x * b.tangential) * dt
  end,
}
