-- tier: lua, line 4
return function(p, n)
  local sum = 0
  for _ = 1, 4097 do sum += n end
  return sum
end
