-- Swings particles from side to side, across their direction of travel.
return fx.behavior {
  name = "wave",
  params = {
    amplitude = { default = 12, min = 0, max = 200 },
    frequency = { default = 1.5, min = 0, max = 20 },
    phase = fx.range(0, 2 * math.pi),
  },
  -- How far the wave has moved the particle. Each step moves it by the change.
  attrs = { wave_x = 0, wave_y = 0 },
  update = function(p, dt, e, b)
    local swing = b.amplitude * (math.sin(2 * math.pi * b.frequency * p.age + b.phase) - math.sin(b.phase) / (1 + 4 * p.age))
    if b.space == "world" then swing *= e.scale end
    local x, y = fx.normalize(p.vx, p.vy)
    if x == 0 and y == 0 then y = -1 end
    x, y = -y * swing, x * swing
    p.x, p.y = p.x + x - p.wave_x, p.y + y - p.wave_y
    p.wave_x, p.wave_y = x, y
  end,
}
