-- A rule with noise, branches and captured tables, on 20,000 particles.
local wells = { { x = 300, y = 200, pull = 9000 }, { x = 900, y = 500, pull = -4000 } }
local palette = { { 1, 0.3, 0.2 }, { 0.2, 1, 0.4 }, { 0.3, 0.4, 1 }, { 1, 1, 0.5 } }

return fx.emitter {
  max_particles = 24000, rate = 10000, lifetime = fx.range(1, 3), shape = fx.box(1280, 720), drag = 1,
  update = function(p, dt, e)
    local gust = fx.noise(p.x / 200, p.y / 200, e.time)
    if gust > 0 then p.vx = p.vx + 300 * gust * dt else p.vy = p.vy + 300 * gust * dt end
    for _, well in ipairs(wells) do
      local dx, dy = well.x - p.x, well.y - p.y
      local squared = dx * dx + dy * dy
      if squared > 100 then
        p.vx, p.vy = p.vx + well.pull * dx / squared * dt, p.vy + well.pull * dy / squared * dt
      end
    end
    local color = palette[p.id % #palette + 1]
    p.r, p.g, p.b = color[1], color[2], color[3]
  end,
}
