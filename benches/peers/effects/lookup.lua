-- 50 particles that index a table of 4,096 items. lookup_with_tick.lua adds a tick.
local heights = {}
for i = 1, 4096 do heights[i] = math.sin(i / 40) * 100 end

return fx.emitter {
  population = 50, lifetime = fx.range(1, 3), speed = 100,
  update = function(p) p.y = 360 + heights[math.floor(p.x) % 4096 + 1] end,
}
