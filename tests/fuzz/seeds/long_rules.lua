local function stir(v) for k = 1, 9 do v = fx.noise(v, k) + math.sin(v) ^ 2 end return v end
local function twice(v) return stir(stir(v)) end
local moves, all = {}, {}
for k = 1, 2 do
  all[k] = fx.emitter { name = "e" .. k, burst = 90, size = function(e) return twice(e.time) end, update = function(p)
    for _ = 1, 40 + p.id % 2 do p.x = twice(p.x) end
    for _, move in moves do move(p) end
  end }
end
return fx.effect { all, prewarm = 0.1, tick = function() local n = #moves moves[n + 1] = function(p) p.y += n end end }
