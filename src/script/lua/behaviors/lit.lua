-- Shades the picture by one light. With no normal map, a sprite is shaded as a lumpy ball.
return fx.behavior {
  name = "lit",
  params = {
    -- A sheet with the frames of the texture. Green is up.
    normals = { kind = "image" },
    columns = { default = 1, min = 1, max = 32 },
    rows = { default = 1, min = 1, max = 32 },
    -- The light is at `at` from the instance, unless `shared` names a shared value that has its x and y in the world.
    at = { default = { -150, -200 }, kind = "pair" },
    shared = { kind = "string" },
    height = { default = 80, min = 0, max = 500 },
    reach = { default = 600, min = 1, max = 2000 },
    color = "#fff2dc",
    intensity = { default = 1.2, min = 0, max = 10 },
    ambient = "#383c50",
  },
  pixel = function(s, p, e, b)
    local red, green, blue, alpha = s:below()
    local x, y, z
    if b.normals then
      local u, v = math.clamp(s.u, s.du, 1 - s.du), math.clamp(s.v, s.dv, 1 - s.dv)
      x, y, z = s:sample(b.normals, (s.frame % b.columns + u) / b.columns, (s.frame // b.columns + v) / b.rows)
      x, y, z = 2 * x - 1, 1 - 2 * y, 2 * z - 1
    else
      local seed = if p then p.id % 256 else 0
      x, y = 2 * s.u - 1 + 0.4 * fx.noise(4 * s.u, 4 * s.v, seed), 2 * s.v - 1 + 0.4 * fx.noise(4 * s.u + 9, 4 * s.v, seed)
      z = math.sqrt(math.max(1 - x * x - y * y, 0.05))
    end
    x, y = s:turn(x, y)

    local light = b.shared and e.shared[b.shared]
    local light_x, light_y = e.x + b.at[1] * e.scale, e.y + b.at[2] * e.scale
    if light then light_x, light_y = light.x or light[1], light.y or light[2] end
    local dx, dy, dz = light_x - s.x, light_y - s.y, b.height * e.scale
    local distance, reach = dx * dx + dy * dy, b.reach * e.scale
    local facing = (x * dx + y * dy + z * dz) / math.sqrt((x * x + y * y + z * z) * (distance + dz * dz) + 1e-6)
    local lit = math.max(facing, 0) * b.intensity / (1 + distance / (reach * reach))
    local color, ambient = b.color, b.ambient
    return red * (ambient.r + color.r * lit), green * (ambient.g + color.g * lit), blue * (ambient.b + color.b * lit), alpha
  end,
}
