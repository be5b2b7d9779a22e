local wind = require "lib.wind"

return fx.emitter {
  rate = 100, speed = 40,
  update = function(p, dt) wind.blow(p, dt) end,
}
