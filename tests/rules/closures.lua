-- Closures made by the rule and before it, methods, metamethods and varargs.
local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
Vector.__add = function(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector:dot(other) return self.x * other.x + self.y * other.y end

local function twice(f) return function(...) return f(f(...)) end end
local add_four = twice(twice(function(v) return v + 1 end))
local origin = vector(1, 2)

return function(p, n: number): number
  local count = 0
  local function bump() count += 1 end
  if n > 2 then bump() end
  bump()
  assert(count == (n > 2 and 2 or 1) and add_four(n) == n + 4)
  return (origin + vector(n, 1)):dot(origin)
end
