-- Erodes the picture by noise, and colours the edge of each hole.
return fx.behavior {
  name = "dissolve",
  params = {
    amount = fx.curve(0, 1),
    detail = { default = 4, min = 1, max = 30 },
    edge = { default = 0.08, min = 0, max = 0.5 },
    color = "#ff9030",
    intensity = { default = 2, min = 0, max = 10 },
  },
  pixel = function(s, p, e, b)
    local red, green, blue, alpha = s:below()
    local u, v, seed = b.detail * s.u, b.detail * s.v, if p then p.id % 256 else 0
    local noise = math.clamp(0.5 + 0.6 * fx.noise(u, v, seed) + 0.2 * fx.noise(2.7 * u, 2.7 * v, seed), 0.001, 0.999)
    local left = noise - (b.amount * (1 + b.edge) - b.edge)
    if left <= 0 then return end
    local color, burning = b.color, b.color.a * (1 - fx.smoothstep(0.6 * b.edge, b.edge + 1e-4, left))
    return math.lerp(red, color.r * b.intensity, burning), math.lerp(green, color.g * b.intensity, burning),
      math.lerp(blue, color.b * b.intensity, burning), alpha * math.min(left / (b.detail * s.du), 1)
  end,
}
