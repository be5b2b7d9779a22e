-- tier: lua, line 3
local function triangle(n)
  return n == 0 and 0 or n + triangle(n - 1)
end
return function(p, n)
  assert(triangle(n) == n * (n + 1) / 2)
  return triangle(n)
end
