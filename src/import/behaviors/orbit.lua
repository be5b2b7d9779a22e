-- Keeps a particle at its radius from the instance, or from where the instance was at the particle's birth.
local function place_on_orbit(p, e, b)
  local x, y = fx.polar(p.radius, b.angle + b.turning * p.age)
  if b.follows then p.x, p.y = e.x - x, e.y - y else p.x, p.y = p.centre_x - x, p.centre_y - y end
end

local orbit = fx.behavior {
  name = "orbit",
  params = { angle = 0, turning = 0, follows = false },
  attrs = { radius = 0, centre_x = 0, centre_y = 0 },
  spawn = function(p, e, b)
    p.centre_x, p.centre_y = e.x, e.y
    place_on_orbit(p, e, b)
  end,
  update = function(p, dt, e, b) place_on_orbit(p, e, b) end,
}
