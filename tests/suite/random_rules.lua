-- What surrounds a random rule, which takes the place of the call in capitals.
local bit = require "bit"
local list, rows, long, sparse, growing = { 3, 1, 4, 1 }, { { v = 5 }, { v = 9 } }, {}, { [0] = 8, [5] = 2, [40] = 1 }, {}
local modes, ranks = { "rise", "hang", "fall" }, { rise = 1, fall = 3 }
local wind, shared = vector.create(1, 2, 3), 0
local scratch, sum, lowest, highest = {}, 0, 50, nil
for i = 1, 70 do long[i] = i * 37 % 64 end

local function pick(x, y) if x > y then return x - 1 end return y end
local function maybe(x) if x % 3 == 0 then return x end end
local function several(x) if x % 2 == 0 then return x end return x, 2 end

local Box = {
  __eq = function(x, y) return x.n == y.n end,
  __lt = function(x, y) return x.n < y.n end,
  __le = function(x, y) return x.n <= y.n end,
  __len = function(x) return x.n % 7 end,
}
local function box(n) return setmetatable({ n = n }, Box) end
local five = box(5)

return fx.effect {
  params = { n = 2 },
  start = function(e) e.state.count = 0 end,
  tick = function(e)
    shared += 1
    e.state.n, long[shared] = shared * 2, shared
    table.insert(growing, { v = shared * 3 })
    e:signal("outside", { forgotten or -1, scratch, e.state.count, sum, lowest, highest or -1 })
  end,
  fx.emitter { name = "child", attrs = { one = 0 } },
  fx.emitter {
    burst = 37, rate = 60, attrs = { one = 1, two = 2, flag = false, mode = "rise" },
    update = function(p, dt, e)
      local a, b, t, own = p.id % 5, 1, { 2, x = p.id }, { 1, 2 }
      local function set(v) b = v return 1 end
      RULE()
      p.y = a + b + t.x + #own
    end,
  },
}
