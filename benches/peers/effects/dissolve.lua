-- 500 puffs of smoke that burn away from the inside.
local EMBER = 0.08

return fx.emitter {
  rate = 250, lifetime = 2, shape = fx.box(1200, 640), texture = "smoke", size = 64, color = "#a0a0b0",
  pixel = function(s, p)
    local r, g, b, a = s:texture()
    local left = fx.noise(s.u * 4, s.v * 4, p.id) * 0.5 + 0.5 - p.t
    if left < 0 then return end
    local ember = 1 - fx.smoothstep(0, EMBER, left)
    return math.lerp(r * s.r, 1, ember), math.lerp(g * s.g, 0.5, ember), b * s.b * (1 - ember), a * s.alpha
  end,
}
