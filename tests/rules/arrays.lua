-- Outside tables of any size and layout, at an index that varies.
local Well = {}
Well.__index = Well
function Well:pull(n) return self.mass * n end

local squares, from_zero, sparse, grid, wells, mixed = {}, {}, {}, {}, {}, {}
for i = 1, 10000 do squares[i] = i % 1000 * (i % 1000) end
for i = 0, 63 do
  from_zero[i] = i * 3
  sparse[i * 7] = i
  wells[i + 1] = setmetatable({ mass = i, name = i % 2 == 0 and "even" or "odd" }, Well)
  mixed[i + 1] = ({ i, true, "text" })[i % 3 + 1]
  grid[i + 1] = {}
  for column = 1, i % 5 + 1 do grid[i + 1][column] = i * 10 + column end
end

return function(p, n)
  assert(squares[9000 + n + 1] == (n + 1) ^ 2 and #squares == 10000)
  assert(squares[-n] == nil and squares[n + 0.5] == nil and squares[10001 + n] == nil and squares[n / 0] == nil)
  assert(from_zero[n] == n * 3 and sparse[n] == (n % 7 == 0 and n / 7 or nil))
  assert(wells[n + 1]:pull(2) == 2 * n and (wells[n + 1].name == "odd") == (n % 2 == 1) and not wells[n + 1].none)
  assert(type(mixed[n + 1]) == ({ "number", "boolean", "string" })[n % 3 + 1])
  local row, sum = grid[n + 1], 0
  for _, cell in ipairs(row) do sum += cell end
  assert(#row == n % 5 + 1 and row[1] == n * 10 + 1 and row[#row + 1] == nil)
  return sum
end
