-- error: line 4, 'size' must be a number, not a boolean
return function(p, n)
  p.size = 3
  if n == 39 and p.age > 0.02 then p.size = n > 1 end
  return 0
end
