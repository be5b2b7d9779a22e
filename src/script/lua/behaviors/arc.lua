-- Bends the picture into part of a ring that faces right and touches the sprite's edges. The picture's left edge goes to
-- the end that is furthest clockwise, and its top to the outside.
return fx.behavior {
  name = "arc",
  params = {
    angle = { default = 2.6, min = 0, max = 2 * math.pi },
    thickness = { default = 0.4, min = 0, max = 1 },
    taper = { default = 0, min = 0, max = 1 },
  },
  pixel = function(s, p, e, b)
    local x, y = 2 * s.u - 1, 2 * s.v - 1
    local along = 0.5 - math.atan2(y, x) / b.angle
    if along < 0 or along > 1 then return end
    local thickness = b.thickness * math.lerp(1, math.sin(math.pi * math.sqrt(along)), b.taper)
    local inward = 1 - fx.length(x, y)
    local cover = math.min(math.min(inward, thickness - inward) / (2 * s.du), 1)
    if cover <= 0 then return end
    local red, green, blue, alpha = s:below(along, inward / thickness)
    return red, green, blue, alpha * cover
  end,
}
