-- Birds that wrap round a square, which is as large as gives each about 12 neighbours.
local SIGHT, NEIGHBORS, SPEED = 40, 12, 100

local function side(e)
  return SIGHT * math.sqrt(math.pi * e.params.birds / NEIGHBORS)
end

return fx.effect {
  params = { birds = 10000 },
  fx.emitter {
    population = function(e) return e.params.birds end, max_particles = 1e6, lifetime = math.huge, speed = SPEED,
    neighbors = { radius = SIGHT }, attrs = { seen = 0 },
    spawn = function(p, e) p.x, p.y = fx.random(side(e)), fx.random(side(e)) end,
    update = function(p, dt, e)
      local count, x, y, vx, vy, apart_x, apart_y = 0, 0, 0, 0, 0, 0, 0
      for q in p:neighbors() do
        local dx, dy = q.x - p.x, q.y - p.y
        local crowding = 1 / (dx * dx + dy * dy + 1)
        count, x, y, vx, vy = count + 1, x + dx, y + dy, vx + q.vx, vy + q.vy
        apart_x, apart_y = apart_x - dx * crowding, apart_y - dy * crowding
      end
      if count > 0 then
        p.vx += (0.5 * x / count + (vx / count - p.vx) + 600 * apart_x) * dt
        p.vy += (0.5 * y / count + (vy / count - p.vy) + 600 * apart_y) * dt
      end
      local keep = SPEED / fx.length(p.vx, p.vy)
      p.x, p.y, p.vx, p.vy, p.seen = p.x % side(e), p.y % side(e), p.vx * keep, p.vy * keep, count
    end,
  },
}
