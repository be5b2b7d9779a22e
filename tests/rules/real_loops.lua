-- while, repeat and for, each with a count of the particle's own.
local function collatz(n)
  local steps = 0
  while n > 1 do
    n = n % 2 == 0 and n // 2 or 3 * n + 1
    steps += 1
  end
  return steps
end

local function first_divisor(n)
  for divisor = 2, n do
    if n % divisor == 0 then return divisor end
  end
end

return function(p, n)
  local triangle, digits, rest, long, odd = 0, 0, n * 37, 0, 0
  for i = 1, n do
    for _ = i, 1, -1 do triangle += 1 end
  end
  repeat
    local left = rest // 10
    rest, digits = left, digits + 1
  until left == 0
  for _ = 1, 5000 do long += n end
  local i = 0
  while true do
    i += 1
    if i > n then break end
    if i % 2 == 0 then continue end
    odd += 1
  end
  assert(triangle == n * (n + 1) / 2 and long == 5000 * n and odd == math.ceil(n / 2))
  assert(n ~= 27 or (collatz(n) == 111 and digits == 3 and first_divisor(n) == 3))
  assert((first_divisor(n) == nil) == (n < 2))
  return collatz(n) + digits + (first_divisor(n) or 0)
end
