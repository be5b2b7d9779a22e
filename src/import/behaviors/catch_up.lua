-- Moves a newborn that has been given an age as far as its velocity would have taken it.
local catch_up = fx.behavior {
  name = "catch_up",
  spawn = function(p) p.x, p.y = p.x + p.vx * p.age, p.y + p.vy * p.age end,
}
