-- Both tiers make the same draws, however the branches fall, and none reaches its upper bound.
return function(p, n)
  local sum = 0
  for _ = 1, 20 do
    assert(fx.random(1e6, 1e6 + 0.25) < 1e6 + 0.25)
    if math.random() < 0.5 then sum += math.random(3, 5) end
  end
  assert(fx.random(n, n) == n)
  return sum + fx.pick { 100, 200, 300 } + fx.random(-1, 1)
end
