-- A sword slash. It swings once and finishes, unless it is given an interval to repeat at. Click to swing that way.
local every = require "lib.every"
local fit = require "lib.fit"
local preview = require "lib.preview"

local SWING, FADE = 0.2, 0.7 -- seconds until the blade stops, and until the tail has caught it up
local WAIT, PREVIEW_INTERVAL = 0.9, 0.84 -- seconds; it stops when it has waited that long for a click
local SWEEP, SQUASH, TILT, STREAKS = 4.6, 0.52, -0.3, 12

local function swing(e, aim) e.state.began, e.state.aim, e.state.side = e.time, aim, -(e.state.side or -1) end
local function reach(e) return e.params.reach * fit(e) end
local function head(age) return 1 - (1 - math.min(age / SWING, 1)) ^ 2 end

-- A point on the blade's path, `along` from 0 to 1: a circle, seen at a slant.
local function path(e, along, out)
  local x, y = fx.polar(reach(e) * out, (along - 0.5) * SWEEP * e.state.side)
  return fx.rotate(x, y * SQUASH, e.state.aim + TILT * e.state.side)
end

return fx.effect {
  params = { reach = { default = 396, min = 40, max = 500 }, interval = { default = 0, min = 0, max = 3 }, fit = true },

  fx.beam {
    name = "blade", strands = STREAKS, nodes = 0, density = 64, from = { 0, 0 },
    to = function(e) if e.time - e.state.began < FADE then return 1, 0 end end,
    draw = "ribbon", color = "#2870ff", intensity = 2, glow = 0.4, blend = "add",
    point = function(p, e)
      local age, inner = e.time - e.state.began, p.strand / STREAKS
      local tail = math.min((age / FADE) ^ 3 + 0.3 * fx.hash(p.strand) * inner, 1) * head(age)
      local belly = math.sin(math.pi * p.u ^ 2.2) -- a crescent, widest just behind the blade
      p.x, p.y = path(e, math.lerp(tail, head(age), p.u), 1 - 0.42 * inner * belly)
      p.size = reach(e) * belly * (0.03 + 0.09 * fx.hash(p.strand, 1))
      p.alpha = (1 - inner) ^ 2 * p.u * (1 - (age / FADE) ^ 4)
      if p.strand == 0 then p.r, p.g, p.b = 1, 1, 1 end
    end,
  },

  fx.emitter {
    name = "sparks", space = "local", lifetime = fx.range(0.2, 0.7), spread = 0.7, drag = 5,
    texture = "line", align = "velocity", size = fx.range(8, 30), scale = fx.curve(1, 0.7, 0),
    color = fx.gradient("#ffe0a0", "#ff9030", "#ff5010"), intensity = 1.8, glow = 1.5, blend = "add",
  },

  start = function(e) swing(e, 0) end,
  tick = function(e, dt)
    if e.time > dt and every(e.params.interval, e, dt) > 0 then swing(e, 0) end
    local age = e.time - e.state.began
    for _ = 1, age < SWING and math.ceil(500 * dt) or 0 do
      local along = head(age + dt * math.random())
      local x, y = path(e, along, 1)
      local next_x, next_y = path(e, along + 0.01, 1.02)
      local direction = math.atan2(next_y - y, next_x - x)
      e:emit("sparks", 1, { x = x, y = y, direction = direction, speed = reach(e) * fx.random(0.5, 3.5) })
    end
    if age >= WAIT and e.params.interval <= 0 then e:stop() end
  end,

  events = { click = function(e, at) swing(e, math.atan2(at.y - e.y, at.x - e.x) - e.rotation) end },

  preview = {
    background = "#070812",
    drive = function(host, t)
      local b = host.bounds
      if preview.is_due(PREVIEW_INTERVAL, t) then host:send("click", { x = b.right, y = (b.top + b.bottom) / 2 }) end
    end,
  },
}
