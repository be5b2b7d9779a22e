-- Accelerates particles clockwise round a point. A flipped instance turns the other way.
return fx.behavior {
  name = "vortex",
  params = {
    strength = { default = 200, min = -2000, max = 2000 },
    at = { default = { 0, 0 }, kind = "pair" },
  },
  update = function(p, dt, e, b)
    local x, y, push = b.at[1], b.at[2], b.strength * dt
    if b.space == "world" then
      x, y = fx.rotate(x * e.facing * e.scale, y * e.scale, e.rotation)
      x, y, push = e.x + x, e.y + y, push * e.scale * e.facing
    end
    x, y = fx.normalize(p.x - x, p.y - y)
    p.vx, p.vy = p.vx - y * push, p.vy + x * push
  end,
}
