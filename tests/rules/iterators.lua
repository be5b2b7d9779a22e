-- Every way to go through a table gives the same sums, whether it is short or long.
local short, long, named = { 4, 5, 6 }, {}, { a = 1, b = 20, c = 300 }
for i = 1, 100 do long[i] = { weight = i, is_even = i % 2 == 0 } end

local function upto(limit, at)
  if at < limit then return at + 1, at * 2 end
end

return function(p, n)
  local by_ipairs, by_pairs, by_next, plain, by_index = 0, 0, 0, 0, 0
  for i, item in ipairs(long) do
    if i > n then break end
    by_ipairs += item.is_even and item.weight or 0
  end
  for i, item in pairs(long) do by_pairs += i <= n and item.is_even and item.weight or 0 end
  for i, item in next, long do by_next += i <= n and item.is_even and item.weight or 0 end
  for i, item in long do plain += i <= n and item.is_even and item.weight or 0 end
  for i = 2, n, 2 do by_index += long[i].weight end
  assert(by_ipairs == n // 2 * (n // 2 + 1) and by_pairs == by_ipairs and by_next == by_ipairs)
  assert(plain == by_ipairs and by_index == by_ipairs)

  local small, doubles = 0, 0
  for i, value in pairs(short) do small += i * value end
  for key, value in pairs(named) do small += key == "b" and 0 or value end
  for _, double in upto, n, 0 do doubles += double end
  assert(small == 32 + 301 and doubles == n * (n - 1) and next(short) == 1 and next({}) == nil)
  return by_ipairs + doubles
end
