-- The arena's floor: a grid over the bounds that ripples outward from the latest blasts.
local M = {}

local CELLS, SMALLEST_CELL, BLASTS = 28, 40, 3
local WAVE_SPEED, WAVE_WIDTH, WAVE_HEIGHT, WAVE_DECAY = 520, 70, 34, 1.8

-- Even strands run down and odd ones across. `far` is 0 for a line's start and 1 for its end.
local function line_end(e, strand, far)
  local b = e.bounds
  local cell = math.max((b.right - b.left) / CELLS, (b.bottom - b.top) / CELLS, SMALLEST_CELL)
  local offset = (math.floor(strand / 2) + 0.5) * cell
  if strand % 2 == 0 then
    if b.left + offset < b.right then return b.left + offset, math.lerp(b.top, b.bottom, far) end
  elseif b.top + offset < b.bottom then
    return math.lerp(b.left, b.right, far), b.top + offset
  end
end

function M.start(e)
  e.state.blasts = {}
  for i = 1, BLASTS do e.state.blasts[i] = { x = 0, y = 0, time = -100 } end
end

function M.blast(e, x, y)
  table.remove(e.state.blasts, 1)
  table.insert(e.state.blasts, { x = x, y = y, time = e.time })
end

M.beam = fx.beam {
  name = "grid", space = "world", strands = 2 * CELLS, nodes = 0, spline = "line", density = 56,
  from = function(e, strand) return line_end(e, strand, 0) end,
  to = function(e, strand) return line_end(e, strand, 1) end,
  draw = "ribbon", size = 2.5, color = "#3848ff", blend = "add",

  point = function(p, e)
    local x, y, light = p.x, p.y, 0.3
    for _, blast in ipairs(e.state.blasts) do
      local age, dx, dy = e.time - blast.time, x - blast.x, y - blast.y
      local distance = fx.length(dx, dy)
      local wave = math.exp(-((distance - WAVE_SPEED * age) / WAVE_WIDTH) ^ 2 - WAVE_DECAY * age)
      local push = WAVE_HEIGHT * wave / (distance + WAVE_WIDTH)
      p.x, p.y, light = p.x + dx * push, p.y + dy * push, light + 1.5 * wave
    end
    p.alpha = math.min(light, 1)
  end,
}

return M
