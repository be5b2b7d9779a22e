-- A flock at dusk. Each bird steers by its neighbours, keeps clear of the level, and flees a hawk: the game's shared
-- `hawk`, or else an unseen hawk that circles the instance.
local fit = require "lib.fit"
local level = require "lib.level"

local SIGHT, ELBOW_ROOM = 42, 15
local CLEARANCE, FEAR = 70, 170
local street = level.street()

local function steer_by_neighbors(p, dt, e)
  local count, x, y, vx, vy, apart_x, apart_y = 0, 0, 0, 0, 0, 0, 0
  for q in p:neighbors() do
    local dx, dy = q.x - p.x, q.y - p.y
    local distance = math.max(fx.length(dx, dy), 1)
    local crowding = math.max(ELBOW_ROOM / distance - 1, 0) / distance
    count, x, y, vx, vy = count + 1, x + dx, y + dy, vx + q.vx, vy + q.vy
    apart_x, apart_y = apart_x - dx * crowding, apart_y - dy * crowding
  end
  if count == 0 then return end
  p.vx += (e.params.cohesion * x / count + e.params.alignment * (vx / count - p.vx) + 420 * apart_x) * dt
  p.vy += (e.params.cohesion * y / count + e.params.alignment * (vy / count - p.vy) + 420 * apart_y) * dt
end

local function hawk(e)
  if e.shared.hawk then return e.shared.hawk.x, e.shared.hawk.y end
  return e.x + 480 * math.sin(0.7 * e.time - 1.4), e.y + 110 * math.sin(1.9 * e.time - 3.8)
end

local function keep_clear(p, dt, e)
  local distance, nx, ny = e:nearest(p.x, p.y, CLEARANCE)
  if distance then
    local urge = 1500 * (1 - distance / CLEARANCE) * dt
    p.vx, p.vy = p.vx + nx * urge, p.vy + ny * urge
  end
  local hawk_x, hawk_y = hawk(e)
  local away_x, away_y = fx.normalize(p.x - hawk_x, p.y - hawk_y)
  local urge = 1400 * fx.smoothstep(FEAR, 0, fx.length(p.x - hawk_x, p.y - hawk_y)) * dt
  p.vx, p.vy = p.vx + away_x * urge, p.vy + away_y * urge
end

return fx.effect {
  params = {
    birds = { default = 1100, min = 1, max = 5000 }, speed = { default = 190, min = 20, max = 500 },
    cohesion = { default = 3, min = 0, max = 20 }, alignment = { default = 4, min = 0, max = 12 }, scenery = false, fit = true,
  },
  prewarm = 2,

  level.scenery(street),

  fx.emitter {
    name = "birds", population = function(e) return e.params.birds end, lifetime = math.huge,
    shape = fx.box(800, 240), speed = 150, neighbors = { radius = SIGHT, max = 12 }, collide = { radius = 2, bounce = 0.5 },
    texture = "disc", align = "velocity", size = fx.range(6, 10), color = fx.range("#14101f", "#7c64ac"),

    spawn = function(p, e) p.size *= math.sqrt(fit(e)) end,

    update = function(p, dt, e)
      steer_by_neighbors(p, dt, e)
      keep_clear(p, dt, e)
      local curl_x, curl_y = fx.curl(p.x / 420, p.y / 420, e.time / 6)
      p.vx += (0.45 / fit(e) ^ 2 * (e.x - p.x) + 70 * curl_x) * dt
      p.vy += (2.6 / fit(e) ^ 2 * (e.y - p.y) + 70 * curl_y) * dt
      local speed = fx.length(p.vx, p.vy)
      local keep = math.lerp(1, e.params.speed / math.max(speed, 1), math.min(4 * dt, 1))
      p.vx, p.vy = p.vx * keep, p.vy * keep
      p.scale_y = 0.45 + 0.25 * math.sin(16 * p.age + p.id)
    end,
  },

  preview = level.preview(street, { background = "#d08868", drive = function(host) host:move_to(700, 240) end }),
}
