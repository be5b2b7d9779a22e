-- Draws a border round the picture. A sprite's texture needs a clear margin for it.
return fx.behavior {
  name = "outline",
  params = { width = { default = 2, min = 0, max = 20 }, color = "#101018" },
  pixel = function(s, p, e, b)
    local red, green, blue, alpha = s:below()
    local du, dv, near = b.width / s.width, b.width / s.height, alpha
    -- Pixel art has borders with no corners.
    for side = 0, if s.cell > 0 then 3 else 7 do
      local x, y = fx.polar(1, side * math.pi / 2 + (if side > 3 then math.pi / 4 else 0))
      local _, _, _, there = s:below(s.u + x * du, s.v + y * dv)
      near = math.max(near, there)
    end
    -- A soft picture is solid from a tenth of the sprite's alpha on, so that its border is a line too.
    local color, full = b.color, math.max(s.alpha, near, 1e-6)
    local function solid(opacity) return math.clamp(8 * (opacity / full - 0.1), 0, 1) end
    local border = math.min(math.max(near - alpha, full * (solid(near) - solid(alpha))), 1 - alpha) * color.a
    local share = border / math.max(alpha + border, 1e-6)
    return math.lerp(red, color.r, share), math.lerp(green, color.g, share), math.lerp(blue, color.b, share), alpha + border
  end,
}
