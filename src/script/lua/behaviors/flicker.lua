-- Varies each particle's alpha, down from the alpha that it was born with.
return fx.behavior {
  name = "flicker",
  params = {
    amount = { default = 0.7, min = 0, max = 1 },
    frequency = { default = 10, min = 0, max = 60 },
  },
  -- The alpha before flickering. It is below 0 until the first update, so that every spawn rule has had its say.
  attrs = { steady_alpha = -1 },
  update = function(p, dt, e, b)
    if p.steady_alpha < 0 then p.steady_alpha = p.alpha end
    local dip = math.clamp(0.5 + fx.noise(p.age * b.frequency, 100 * fx.hash(p.id, e.seed)), 0, 1)
    p.alpha = p.steady_alpha * (1 - b.amount * dip)
  end,
}
