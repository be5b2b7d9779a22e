@[deprecated { use = "new" }]
local function old() return 1e_2 + 0x_F + 0b1_0 + 1_0.0_ end
@native
local function new(n: number): number return n + #"\u{e9}\x41\65\z
   b" end
type Pair<T = number> = { [number]: T, read first: T? }
export type function same(t) return t end
return function(p, n)
  assert(old() == 127 and (new(n) :: any) == n + 5)
  return new(n)
end
