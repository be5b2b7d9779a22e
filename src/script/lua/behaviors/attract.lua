-- Accelerates particles towards a point. A negative strength repels them.
return fx.behavior {
  name = "attract",
  params = {
    strength = { default = 300, min = -2000, max = 2000 },
    at = { default = { 0, 0 }, kind = "pair" },
  },
  update = function(p, dt, e, b)
    local x, y, push = b.at[1], b.at[2], b.strength * dt
    if b.space == "world" then
      x, y = fx.rotate(x * e.facing * e.scale, y * e.scale, e.rotation)
      x, y, push = e.x + x, e.y + y, push * e.scale
    end
    x, y = fx.normalize(x - p.x, y - p.y)
    p.vx, p.vy = p.vx + x * push, p.vy + y * push
  end,
}
