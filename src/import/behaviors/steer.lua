-- Makes a particle's velocity its pace along its heading, plus its wind and its fall.
local function set_velocity(p)
  local x, y = fx.polar(p.pace, p.heading)
  p.vx, p.vy = x + p.wind, y + p.fall
end

local steer = fx.behavior {
  name = "steer", attrs = { heading = 0, pace = 0, wind = 0, fall = 0 }, spawn = set_velocity, update = set_velocity,
}
