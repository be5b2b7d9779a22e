-- One formula, which takes the place of the word in capitals. It is a function of a time `t` that is past a week, a seed,
-- the numbers `a` and `b` from 0 to 1, and a whole number `n`. Each particle computes it, and so does each column of a
-- sprite's pixels, which is white where it agrees with the VM.
local WEEK = 604800
local colors, speeds, many_colors = { 0xFF8040FF, 0x80FFFFFF, 0x4080FFC3 }, { 0.3, 1.7, 2.9 }, {}
for i = 1, 64 do many_colors[i] = 0xFEDCBA01 - 0x01020305 * i end
local hit_times = {}
for i = 1, 64 do hit_times[i] = WEEK - 0.013 * i end

local function wave(x, y) return math.sin(x) * math.cos(y) end

local function octaves(x, count)
  local sum, share = 0, 0.5
  for _ = 1, count do
    sum += share * fx.noise(x)
    x, share = x * 2, share / 2
  end
  return sum
end

local function sum_over(first, last, step)
  local sum = 0
  for i = first, last, step do sum += 1 + i % 2 + (i - first) % 5 end
  return sum
end

local function formula(n, a, b, born, e)
  local t, seed = e.time + WEEK, e.seed + 9624893
  return (FORMULA)
end

return fx.effect {
  params = { speed = 1.3, count = 4, color = 0xC08041FD },
  tick = function(e)
    e.state.clock, e.state.wanted = e.time + WEEK, {}
    for n = 0, 63 do e.state.wanted[n + 1] = formula(n, (n + 0.5) / 64, n * 7 % 16 / 16, WEEK - 0.5, e) end
  end,
  fx.emitter {
    name = "particles", burst = 64, lifetime = 9, size = 0, attrs = { a = 0, born = WEEK - 0.5, error = 9 },
    spawn = function(p) p.a = (p.id + 0.5) / 64 end,
    update = function(p, dt, e)
      p.error = formula(p.id, p.a, p.id * 7 % 16 / 16, p.born, e) - e.state.wanted[p.id + 1]
    end,
  },
  fx.emitter {
    name = "pixels", burst = 1, lifetime = 9, size = 64, attrs = { born = WEEK - 0.5 },
    pixel = function(s, p, e)
      local n = math.floor(64 * s.u)
      local got = formula(n, (n + 0.5) / 64, n * 7 % 16 / 16, p.born, e)
      if math.abs(got - e.state.wanted[n + 1]) < 0.001 then return 1, 1, 1 end
    end,
  },
}
