-- What the hero leaves behind: dust from the feet, and afterimages in a dash. The game gives the afterimages their texture.
local FEET = 14

return fx.effect {
  params = { isDashing = false, isOnGround = false },

  fx.emitter {
    name = "afterimages", rate_over_distance = function(e) return e.params.isDashing and 0.05 or 0 end,
    lifetime = 0.35, layer = -1, filter = "nearest", monochrome = true, blend = "add", glow = 1,
    color = fx.gradient("#80e0ff", "#6040ff00"),
  },

  fx.emitter {
    name = "dust", rate_over_distance = function(e) return e.params.isOnGround and 0.08 or 0 end,
    lifetime = fx.range(0.3, 0.6), shape = fx.line(-4, FEET, 4, FEET), direction = -math.pi / 2, spread = 2.6,
    speed = fx.range(10, 30), drag = 4, spin = fx.range(-2, 2),
    texture = "smoke", size = fx.range(10, 16), scale = fx.curve(0.5, 1.3), color = "#a0a8c0", alpha = fx.curve(0.5, 0),
  },

  events = {
    land = function(e, landing) e:emit("dust", landing.speed / 40, { speed = fx.range(40, landing.speed / 4) }) end,
  },
}
