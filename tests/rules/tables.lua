-- Tables that the rule makes, and captured ones read at a place of the particle's own.
local palette = { { r = 1, tags = { 4, 5 } }, { r = 2, tags = { 6, 7 } }, { r = 3, tags = { 8, 9 } } }
local sparse = { [0] = 10, [3] = 13, [30] = 40 }
local names = { "a", "b" }
local weights = { a = 0.5, b = 0.25 }

return function(p, n)
  local entry = palette[n % 3 + 1]
  assert(entry.r == n % 3 + 1 and entry.tags[n % 2 + 1] == 4 + 2 * (n % 3) + n % 2 and #entry.tags == 2)
  assert((sparse[n] or n + 10) == n + 10 and palette[n + 0.5] == nil)
  local list, alias = {}, nil
  for i = 1, 3 do
    if n > i then table.insert(list, i * n) end
  end
  alias = n % 2 == 0 and list or { 1 }
  alias[1] = -1
  assert(n < 2 or (list[1] == -1) == (n % 2 == 0))
  local sum = select("#", table.unpack { 1, 2, 3 })
  for _, value in ipairs(list) do sum += value end
  return sum + #list + weights[names[n % 2 + 1]]
end
