-- A torch's flame, behind the hero, and the light that it throws on everything.
local UP = -math.pi / 2

return fx.effect {
  prewarm = 1,

  fx.emitter {
    name = "flame", rate = 90, lifetime = fx.range(0.3, 0.6), layer = -1,
    shape = fx.box(10, 2), direction = UP, spread = 0.5, speed = fx.range(10, 35), gravity = { 0, -150 },
    size = fx.range(12, 20), scale = fx.curve(0.8, 1, 0.2), alpha = 0.6, blend = "add", glow = 0.5,
    color = fx.gradient("#ffb050", "#ff6818", "#b0200800"),
  },

  fx.emitter {
    name = "embers", rate = 6, lifetime = fx.range(1, 2), layer = -1,
    direction = UP, spread = 1, speed = fx.range(40, 90), drag = 0.5, collide = { bounce = 0.4 },
    size = 2.5, color = fx.gradient("#ffd080", "#ff602000"), blend = "add", glow = 1,
    update = function(p, dt, e)
      if e.shared.wind then p.vx = p.vx + 0.3 * e.shared.wind(p.x, p.y) * dt end
    end,
  },

  fx.emitter {
    name = "light", burst = 1, lifetime = math.huge, layer = 1, size = 340, color = "#ffa050", blend = "light",
    intensity = function(e) return 0.9 + 0.25 * fx.noise(6 * e.time, e.x) end,
  },
}
