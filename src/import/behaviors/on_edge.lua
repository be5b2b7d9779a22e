-- Puts a newborn on the edge of an ellipse, with its heading outward.
local on_edge = fx.behavior {
  name = "on_edge",
  params = { width = 0, height = 0, angle = fx.range(0, 2 * math.pi) },
  attrs = { heading = 0 },
  spawn = function(p, e, b)
    p.heading = b.angle
    p.x, p.y = p.x + math.cos(b.angle) * b.width / 2, p.y + math.sin(b.angle) * b.height / 2
  end,
}
