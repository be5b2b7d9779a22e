-- break, continue and return, each leaving at a pass of the particle's own.
local function first_factor(n)
  for factor = 2, 7 do
    for times = 2, 20 do
      if factor * times > n then break end
      if factor * times == n then return factor end
    end
  end
  return 0
end

return function(p, n)
  local sum, passes = 0, 0
  for i = 10, 1, -1 do
    if i % 2 == 0 then continue end
    if i < n then break end
    sum += i
  end
  for _ = 0, 1, 0.1 do passes += 1 end
  assert(passes == 11 and (n ~= 6 or sum == 16) and (n ~= 15 or first_factor(n) == 3))
  return sum * 10 + first_factor(n)
end
