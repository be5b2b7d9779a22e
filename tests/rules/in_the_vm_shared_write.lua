-- tier: lua, line 4
local calls = 0
return function(p, n)
  calls += 1
  assert((calls - 1) % 40 == n)
  return calls
end
