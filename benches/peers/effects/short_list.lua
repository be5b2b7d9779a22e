-- 10,000 particles drawn to a list of 30 wells, whose loop is unrolled; or to a list of 33, whose loop is not.
local function wells(count)
  local list = {}
  for i = 1, count do list[i] = { x = i * 21, y = i * 173 % 720 } end
  return list
end
local short, longer = wells(30), wells(33)

local function pull(p, dt, list)
  for _, well in ipairs(list) do
    local x, y = well.x - p.x, well.y - p.y
    local strength = 3000 * dt / (x * x + y * y + 100)
    p.vx, p.vy = p.vx + x * strength, p.vy + y * strength
  end
end

return fx.effect {
  params = { longer = false },
  fx.emitter {
    population = 10000, lifetime = fx.range(1, 3), shape = fx.box(1280, 720),
    update = function(p, dt, e)
      if e.params.longer then pull(p, dt, longer) else pull(p, dt, short) end
    end,
  },
}
