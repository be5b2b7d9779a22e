-- tier: lua, line 4
return function(p, n)
  local sum = 0
  for i = 1, n do sum += i end
  return sum
end
