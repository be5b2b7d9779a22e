-- effects/flock.lua by hand, for LuaJIT: FFI arrays, copied in the order of a grid's cells in each step, and a pass that
-- fills sprites. Prints milliseconds a step, then birds.
local ffi = require "ffi"
ffi.cdef [[
  typedef struct { float x, y, vx, vy; } Bird;
  typedef struct { float x, y, w, h, angle, alpha; } Sprite;
]]
local BIRDS, SIGHT, NEIGHBORS, SPEED, DT = 10000, 40, 12, 100, 1 / 60
local SIDE = SIGHT * math.sqrt(math.pi * BIRDS / NEIGHBORS)
-- With room for a border, and for those that have just left the square.
local CELLS = math.ceil(SIDE / SIGHT) + 4
local birds, sorted, sprites = ffi.new("Bird[?]", BIRDS), ffi.new("Bird[?]", BIRDS), ffi.new("Sprite[?]", BIRDS)
local starts, cells, rows = ffi.new("int[?]", CELLS * CELLS + 1), ffi.new("int[?]", BIRDS), ffi.new("int[?]", BIRDS)
local floor, random, sqrt = math.floor, math.random, math.sqrt

for i = 0, BIRDS - 1 do
  local b, heading = birds[i], 2 * math.pi * random()
  b.x, b.y, b.vx, b.vy = SIDE * random(), SIDE * random(), SPEED * math.cos(heading), SPEED * math.sin(heading)
end

local function move_and_sort()
  ffi.fill(starts, ffi.sizeof(starts))
  for i = 0, BIRDS - 1 do
    local b = birds[i]
    b.x, b.y = b.x + b.vx * DT, b.y + b.vy * DT
    cells[i] = (floor(b.y / SIGHT) + 2) * CELLS + floor(b.x / SIGHT) + 2
    starts[cells[i]] = starts[cells[i]] + 1
  end
  for cell = 1, CELLS * CELLS do
    starts[cell] = starts[cell] + starts[cell - 1]
  end
  for i = 0, BIRDS - 1 do
    local row = starts[cells[i]] - 1
    starts[cells[i]], rows[i], sorted[row] = row, row, birds[i]
  end
end

local function steer()
  for i = 0, BIRDS - 1 do
    local b, own = birds[i], rows[i]
    local bx, by = b.x, b.y
    local count, x, y, vx, vy, apart_x, apart_y = 0, 0, 0, 0, 0, 0, 0
    for cell = cells[i] - CELLS, cells[i] + CELLS, CELLS do
      for row = starts[cell - 1], starts[cell + 2] - 1 do
        local q = sorted[row]
        local dx, dy = q.x - bx, q.y - by
        local squared = dx * dx + dy * dy
        if squared <= SIGHT * SIGHT and row ~= own then
          local crowding = 1 / (squared + 1)
          count, x, y, vx, vy = count + 1, x + dx, y + dy, vx + q.vx, vy + q.vy
          apart_x, apart_y = apart_x - dx * crowding, apart_y - dy * crowding
        end
      end
    end
    if count > 0 then
      b.vx = b.vx + (0.5 * x / count + (vx / count - b.vx) + 600 * apart_x) * DT
      b.vy = b.vy + (0.5 * y / count + (vy / count - b.vy) + 600 * apart_y) * DT
    end
    local keep = SPEED / sqrt(b.vx * b.vx + b.vy * b.vy)
    b.x, b.y, b.vx, b.vy = bx % SIDE, by % SIDE, b.vx * keep, b.vy * keep
  end
end

local function fill()
  for i = 0, BIRDS - 1 do
    local b, out = birds[i], sprites[i]
    out.x, out.y, out.w, out.h, out.angle, out.alpha = b.x, b.y, 8, 8, 0, 1
  end
end

local began
for step = 1, 90 do
  if step == 31 then began = os.clock() end
  move_and_sort()
  steer()
  fill()
end
print((os.clock() - began) / 60 * 1000, BIRDS)
