-- 10,000 particles drawn to a list of wells. It holds 40, or if it is changing, from 20 to 60.
local all = {}
for i = 1, 60 do all[i] = { x = i * 21, y = i * 173 % 720 } end

return fx.effect {
  params = { changing = false, pairs = false },
  tick = function(e)
    local count = e.params.changing and 20 + math.round(e.time * 60) % 41 or 40
    e.state.wells = e.state.wells or {}
    local wells = e.state.wells
    while #wells < count do table.insert(wells, all[#wells + 1]) end
    while #wells > count do table.remove(wells) end
  end,
  fx.emitter {
    population = 10000, lifetime = fx.range(1, 3), shape = fx.box(1280, 720),
    update = function(p, dt, e)
      local function pull(well)
        local x, y = well.x - p.x, well.y - p.y
        local strength = 3000 * dt / (x * x + y * y + 100)
        p.vx, p.vy = p.vx + x * strength, p.vy + y * strength
      end
      if e.params.pairs then
        for _, well in pairs(e.state.wells) do pull(well) end
      else
        for _, well in ipairs(e.state.wells) do pull(well) end
      end
    end,
  },
}
