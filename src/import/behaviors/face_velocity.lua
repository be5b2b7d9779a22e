-- Points a newborn the way that it sets off, or the opposite way.
local face_velocity = fx.behavior {
  name = "face_velocity",
  params = { reversed = false },
  spawn = function(p, e, b) p.rotation = if b.reversed then math.atan2(-p.vy, -p.vx) else math.atan2(p.vy, p.vx) end,
}
