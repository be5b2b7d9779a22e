-- Carries particles clockwise round a point, on ground that is seen at a slant. A flipped instance turns the other way.
return fx.behavior {
  name = "orbit",
  params = {
    speed = { default = 2, min = -6 * math.pi, max = 6 * math.pi },
    at = { default = { 0, 0 }, kind = "pair" },
    tilt = { default = 1, min = 0.05, max = 1 },
  },
  update = function(p, dt, e, b)
    local x, y, angle, tilt = b.at[1], b.at[2], b.speed * dt, math.max(b.tilt, 0.001)
    if b.space == "world" then
      x, y = fx.rotate(x * e.facing * e.scale, y * e.scale, e.rotation)
      x, y, angle = e.x + x, e.y + y, angle * e.facing
    end
    local dx, dy = fx.rotate(p.x - x, (p.y - y) / tilt, angle)
    p.x, p.y = x + dx, y + dy * tilt
  end,
}
