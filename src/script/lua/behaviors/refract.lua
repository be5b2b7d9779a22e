-- Shows the scene behind, bent where the picture is opaque: by moving ripples, and by a lens that pushes it outward.
return fx.behavior {
  name = "refract",
  params = {
    strength = { default = 6, min = 0, max = 60 },
    size = { default = 24, min = 2, max = 200 },
    speed = { default = 2, min = 0, max = 10 },
    lens = { default = 0, min = -100, max = 100 },
    tint = { default = 0, min = 0, max = 1 },
  },
  pixel = function(s, p, e, b)
    local red, green, blue, alpha = s:below()
    if alpha <= 0 then return end
    local x, y, time = s.x / b.size, s.y / b.size + e.time * b.speed, 0.3 * e.time * b.speed
    local out_x, out_y = s:turn(2 * s.u - 1, 2 * s.v - 1)
    local dx = b.strength * fx.noise(x, y, time) - b.lens * math.clamp(out_x, -1, 1)
    local dy = b.strength * fx.noise(x + 40, y, time) - b.lens * math.clamp(out_y, -1, 1)
    local scene_red, scene_green, scene_blue = s:scene(dx * alpha, dy * alpha)
    local tint = b.tint * alpha
    -- Where the picture is faint the scene is hardly moved, so the sprite can be opaque almost to its edge.
    return math.lerp(scene_red, red, tint), math.lerp(scene_green, green, tint), math.lerp(scene_blue, blue, tint),
      math.min(8 * alpha, 1)
  end,
}
