-- tier: lua, line 3
return function(p, n)
  local first, second = #{ n, nil, 3 }, #{ n > 5 and 1 or nil, 2, 3 }
  assert(first == 3 and second == 3)
  return first + second
end
