return fx.effect {
  fx.emitter { rate_over_distance = 0.2, lifetime = 0.6, draw = "ribbon", size = fx.curve(24, 0) },
  preview = {
    bloom = 0.5,
    drive = function(host, t)
      local x, y = fx.polar(150, 4 * t)
      host:move_to(host.bounds.right / 2 + x, host.bounds.bottom / 2 + y)
    end,
  },
}
