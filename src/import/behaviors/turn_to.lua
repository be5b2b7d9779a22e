-- Spins a particle so that it has an angle at the end of its life.
local turn_to = fx.behavior {
  name = "turn_to",
  params = { angle = 0 },
  spawn = function(p, e, b) p.spin = (b.angle - p.rotation) / p.lifetime end,
}
