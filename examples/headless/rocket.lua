-- A rocket that climbs for a second, bursts into stars, and tells the host to play a sound.
return fx.effect {
  fx.emitter {
    name = "rocket",
    burst = 1, lifetime = 1, direction = -math.pi / 2, speed = 270, size = 4,
    trail = { duration = 1.5 },
    on_death = function(p, e)
      p:emit("stars", 80)
      e:signal("bang", { volume = 0.8 })
    end,
  },
  fx.emitter { name = "stars", lifetime = 1, speed = fx.range(120, 260), gravity = { 0, 100 }, blend = "add" },
}
