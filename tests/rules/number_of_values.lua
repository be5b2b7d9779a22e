local function one_or_two(n)
  if n % 2 == 0 then return 1 end
  return 1, 2
end
return function(p, n)
  local count = select("#", one_or_two(n))
  assert(count == n % 2 + 1 and #{ one_or_two(n) } == count and select("#", 0, one_or_two(n)) == count + 1)
  return count
end
