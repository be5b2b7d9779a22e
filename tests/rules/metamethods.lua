local Box = {}
local function box(n) return setmetatable({ n = n }, Box) end
function Box.__eq(a, b) return a.n == b.n end
function Box.__lt(a, b) return a.n < b.n end
function Box.__le(a, b) return a.n <= b.n end
function Box.__len(a) return a.n * 2 end
local seven = box(7)

return function(p, n)
  local own = box(n)
  assert((own == seven) == (n == 7) and (own ~= box(3)) == (n ~= 3) and own ~= { n = n } and not rawequal(own, box(n)))
  assert((own < seven) == (n < 7) and (own >= seven) == (n >= 7) and #own == 2 * n and #seven == 14 and rawlen(own) == 0)
  return #own + math.noise(n / 7, 0.5)
end
