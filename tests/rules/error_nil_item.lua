-- error: line 4, attempt to perform arithmetic
local sizes = { 4, 5 }
return function(p, n)
  return 2 * sizes[n + 1]
end
