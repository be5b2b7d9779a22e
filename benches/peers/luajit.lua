-- effects/spark.lua by hand, for LuaJIT: structs in an FFI array, the last moved into each gap, and a second pass
-- that fills sprites. Prints milliseconds a step, then particles.
local ffi = require "ffi"
ffi.cdef [[
  typedef struct { float x, y, vx, vy, age, life, alpha, angle, stretch; } Spark;
  typedef struct { float x, y, w, h, angle, alpha; } Sprite;
]]
local ROOM, RATE, DT = 120000, 50000, 1 / 60
local sparks, sprites = ffi.new("Spark[?]", ROOM), ffi.new("Sprite[?]", ROOM)
local live, born = 0, 0
local abs, atan2, min, random, sqrt = math.abs, math.atan2, math.min, math.random, math.sqrt

---@param count integer
local function emit(count)
  for i = live, live + count - 1 do
    local s, heading, speed = sparks[i], 2 * math.pi * random(), 60 + 940 * random()
    s.x, s.y, s.vx, s.vy = 1280 * random(), 720 * random(), speed * math.cos(heading), speed * math.sin(heading)
    s.age, s.life = 0, 1 + 2 * random()
  end
  live, born = live + count, born + count
end

local function move()
  for i = live - 1, 0, -1 do
    local s = sparks[i]
    local vx, vy = s.vx, s.vy
    local x, y, age = s.x + vx * DT, s.y + vy * DT, s.age + DT
    local speed = sqrt(vx * vx + vy * vy) / 60
    local fade = min(1, 2 - 2 * age / s.life, speed)
    s.x, s.y, s.age, s.alpha, s.angle = x, y, age, fade * fade, atan2(vy, vx)
    s.stretch = min(1, 0.1 + 0.1 * speed, fade * fade)
    if x > 1280 then vx = -abs(vx) elseif x < 0 then vx = abs(vx) end
    if y > 720 then vy = -abs(vy) elseif y < 0 then vy = abs(vy) end
    s.vx, s.vy = 0.96 * vx, 0.96 * vy
    if age >= s.life then
      live = live - 1
      sparks[i] = sparks[live]
    end
  end
end

local function fill()
  for i = 0, live - 1 do
    local s, out = sparks[i], sprites[i]
    out.x, out.y, out.w, out.h, out.angle, out.alpha = s.x, s.y, 8 * s.stretch, 1, s.angle, s.alpha
  end
end

local began
for step = 1, 320 do
  if step == 201 then began = os.clock() end
  emit(math.floor(step * RATE * DT) - born)
  move()
  fill()
end
print((os.clock() - began) / 120 * 1000, live)
