local grid = table.create(200, table.create(200, 1))
local words = table.create(100, { name = ("a"):rep(100), rest = table.create(100) })
return fx.effect {
  tick = function(e) table.insert(grid, table.create(100, e.time)) end,
  fx.emitter { burst = 20, update = function(p)
    p.x = grid[p.id + 1][p.id + 1]
    for _, word in words do if word.name == "b" or word.rest[p.id] then p:kill() end end
  end },
}
