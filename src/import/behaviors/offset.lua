-- Moves a newborn.
local offset = fx.behavior {
  name = "offset",
  params = { x = 0, y = 0 },
  spawn = function(p, e, b) p.x, p.y = p.x + b.x, p.y + b.y end,
}
