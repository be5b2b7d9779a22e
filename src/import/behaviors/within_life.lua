-- Leaves a newborn that has been given an age at least a moment to live.
local within_life = fx.behavior {
  name = "within_life",
  spawn = function(p) p.age = math.min(p.age, p.lifetime - 0.001) end,
}
