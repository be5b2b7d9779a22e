-- The `fx` functions, and the methods of `p` and `e`. The rule compiler inlines this file like any script, so it
-- keeps to what compiles, and it uses no globals after these first lines: scripts may replace those.
local native = ...
local draw, hash, noise, parse_color = native.draw, native.hash, native.noise, native.parse_color
local emit, field = native.emit, native.field
local abs, atan2, ceil, cos, floor = math.abs, math.atan2, math.ceil, math.cos, math.floor
local max, min, sin, sqrt = math.max, math.min, math.sin, math.sqrt
local error, ipairs, pairs, setmetatable, tostring, type = error, ipairs, pairs, setmetatable, tostring, type

local fx = { effect = native.effect, emitter = native.emitter, beam = native.beam, canvas = native.canvas, path = native.path }

local function expect(ok, message)
  if not ok then error(message, 0) end
end

-- Random numbers

local function truncate(n)
  return n < 0 and ceil(n) or floor(n)
end

local function random(m, n)
  local u = draw()
  if m == nil then return u end
  if n == nil then m, n = 1, m end
  m, n = truncate(m), truncate(n)
  expect(m <= n, "invalid argument to 'random' (interval is empty)")
  return min(m + floor(u * (n - m + 1)), n)
end

function fx.random(a, b)
  if b == nil then a, b = 0, a or 1 end
  local u, epsilon = draw()
  local low, high = min(a, b), max(a, b)
  -- Rounding could reach the upper bound, so stop one representable number short of it.
  return max(min(a + (b - a) * u, high - abs(high) * epsilon - 1e-37), low)
end

function fx.pick(list)
  expect(type(list) == "table" and #list > 0, "fx.pick needs a list with at least one item")
  return list[random(#list)]
end

function fx.hash(a, b, c)
  return hash(a, b or 0, c or 0)
end

function fx.noise(x, y, z)
  return noise(x, y or 0, z or 0)
end

function fx.curl(x, y, z)
  local h = 1 / 32
  z = z or 0
  return (noise(x, y + h, z) - noise(x, y - h, z)) * 16, (noise(x - h, y, z) - noise(x + h, y, z)) * 16
end

-- Geometry

function fx.polar(length, angle)
  return length * cos(angle), length * sin(angle)
end

function fx.length(x, y)
  return sqrt(x * x + y * y)
end

function fx.normalize(x, y)
  -- Dividing by the larger part first keeps the squares within what a 32-bit float holds.
  local largest = max(abs(x), abs(y))
  if largest == 0 then return 0, 0 end
  x, y = x / largest, y / largest
  local length = sqrt(x * x + y * y)
  return x / length, y / length
end

function fx.rotate(x, y, angle)
  local c, s = cos(angle), sin(angle)
  return x * c - y * s, x * s + y * c
end

function fx.smoothstep(a, b, x)
  local t = min(max(0, (x - a) / (b - a)), 1)
  return t * t * (3 - 2 * t)
end

function fx.bounce(p, left, top, right, bottom, restitution)
  local keep, hit = restitution or 1, false
  if p.x < left then
    p.x, p.vx, hit = left, abs(p.vx) * keep, true
  elseif p.x > right then
    p.x, p.vx, hit = right, -abs(p.vx) * keep, true
  end
  if p.y < top then
    p.y, p.vy, hit = top, abs(p.vy) * keep, true
  elseif p.y > bottom then
    p.y, p.vy, hit = bottom, -abs(p.vy) * keep, true
  end
  return hit
end

-- Colours

local function rgba(color)
  if type(color) == "string" then return parse_color(color) end
  expect(type(color) == "table", 'a color is "#rrggbb" or { r, g, b }')
  if color.r then return color.r, color.g, color.b, color.a or 1 end
  local r, g, b, a = color[1], color[2], color[3], color[4] or 1
  expect(type(r) == "number" and type(g) == "number" and type(b) == "number", 'a color is "#rrggbb" or { r, g, b }')
  expect(max(r, g, b, a) <= 1, 'the parts of a color are from 0 to 1; for 0 to 255, write "#rrggbb"')
  return r, g, b, a
end

function fx.rgb(color)
  local r, g, b = rgba(color)
  return r, g, b
end

function fx.hsv(h, s, v)
  local sixths = (h - floor(h)) * 6
  local function channel(amount)
    return v - v * s * min(max(0, amount), 1)
  end
  return channel(2 - abs(sixths - 3)), channel(abs(sixths - 2) - 1), channel(abs(sixths - 4) - 1)
end

-- Curves and gradients

local EASES = {
  linear = function(t) return t end,
  smooth = function(t) return t * t * (3 - 2 * t) end,
  ["in"] = function(t) return t * t end,
  out = function(t) return t * (2 - t) end,
}

-- Fails if a table has a field that is neither one of its items nor `allowed`.
local function expect_no_other_field(list, allowed, where)
  for name in pairs(list) do
    if name ~= allowed and not (type(name) == "number" and name >= 1 and name <= #list and name % 1 == 0) then
      error("unknown key '" .. tostring(name) .. "' " .. where, 0)
    end
  end
end

local function expect_ease(ease)
  expect(ease == nil or ease == "step" or EASES[ease], '\'ease\' must be "linear", "smooth", "in", "out" or "step"')
end

-- The times and values of keys, and their ease, which is a list if any key has its own. The keys are the arguments, or
-- else the items of one table, which has an `ease` if they are not placed.
local function keys(usage, is_table, ...)
  local list, times, values = { ... }, {}, {}
  if is_table then
    expect(#list == 1, "a table of keys must be the only argument; put 'ease' inside the table")
    list = list[1]
    expect_no_other_field(list, "ease", "in a curve or gradient, which takes only its keys and 'ease'")
  end
  local ease = is_table and list.ease or nil
  local eases, has_own = {}, false
  expect_ease(ease)
  expect(#list > 0, usage)
  local placed = is_table and (ease == nil or type(list[1]) == "table" and #list[1] == 2)
  for i, key in ipairs(list) do
    if placed then
      expect(type(key) == "table" and type(key[1]) == "number" and #key == 2, usage)
      expect_no_other_field(key, "ease", "in a key of a curve or gradient, which is { time, value } and perhaps an 'ease'")
      expect_ease(key.ease)
      eases[i], has_own = key.ease or ease or "linear", has_own or key.ease ~= nil
      expect(i == 1 or key[1] >= times[i - 1], "the keys of a curve or gradient must be in order of time")
      -- From 0 to -0 would be a step backwards.
      times[i], values[i] = key[1] == 0 and 0 or key[1], key[2]
    else
      times[i], values[i] = (i - 1) / max(#list - 1, 1), key
    end
  end
  return times, values, if has_own then eases else ease
end

local function sample(times, values, t, eases)
  local sum = values[1]
  for i = 2, #times do
    local ease = if type(eases) == "table" then eases[i - 1] else eases
    local share = min(max(0, (t - times[i - 1]) * (1 / (times[i] - times[i - 1]))), 1)
    if ease == "step" then
      share = t >= times[i] and 1 or 0
    elseif ease then
      share = EASES[ease](share)
    end
    sum = sum + (values[i] - values[i - 1]) * share
  end
  return sum
end

local Curve = {
  __call = function(curve, t)
    return sample(curve.times, curve.values, t, curve.ease)
  end,
}

local Gradient = {
  __call = function(gradient, t)
    local times, ease = gradient.times, gradient.ease
    return sample(times, gradient.r, t, ease), sample(times, gradient.g, t, ease), sample(times, gradient.b, t, ease),
      sample(times, gradient.a, t, ease)
  end,
}

function fx.curve(first, ...)
  local usage = "fx.curve takes numbers, as in fx.curve(0, 1, 0), or placed keys, as in fx.curve { { 0, 1 }, { 0.5, 0 } }"
  local times, values, ease = keys(usage, type(first) == "table", first, ...)
  for _, value in ipairs(values) do
    expect(type(value) == "number", usage)
  end
  return setmetatable({ kind = "curve", times = times, values = values, ease = ease }, Curve)
end

function fx.gradient(first, ...)
  local usage = 'fx.gradient takes colors, as in fx.gradient("#fff", "#f80"), or placed keys, as in fx.gradient { { 0, "#fff" } }'
  local is_table = type(first) == "table" and (type(first[1]) == "table" or first.ease ~= nil)
  expect(is_table or type(first) ~= "table" or type(first[1]) ~= "string", usage)
  local times, colors, ease = keys(usage, is_table, first, ...)
  local r, g, b, a = {}, {}, {}, {}
  for i, color in ipairs(colors) do
    r[i], g[i], b[i], a[i] = rgba(color)
  end
  return setmetatable({ kind = "gradient", times = times, r = r, g = g, b = b, a = a, ease = ease }, Gradient)
end

-- Values for keys. They are checked where they are used, so that the error can name the key.

for _, kind in ipairs { "range", "circle", "ring", "box", "line", "ellipse", "polygon", "mask", "field", "param" } do
  fx[kind] = function(...)
    return { kind = kind, ... }
  end
end

-- Behaviors

function fx.behavior(definition)
  definition = native.behavior(definition)
  return function(values) return native.use(values or {}, definition) end
end

local built_ins = {}
for number, name in ipairs(native.BUILT_INS) do
  fx[name] = function(values)
    local file, body = native.built_in(number - 1)
    built_ins[file] = built_ins[file] or body()
    return built_ins[file](values)
  end
end

-- Methods

local function emit_some(source, name, count, values)
  if type(count) ~= "number" then
    error('emit needs a colon, a name and a count, as in p:emit("sparks", 10) or e:emit("sparks", 10)', 0)
  end
  local whole = floor(count)
  emit(source, name, draw() < count - whole and whole + 1 or whole, values)
end

-- The function that stands for a shared field, by its number and how many numbers it has in a cell.
local function make_field(number, count)
  if count == 1 then
    return function(x, y) return (field(number, x, y)) end
  elseif count == 2 then
    return function(x, y)
      local a, b = field(number, x, y)
      return a, b
    end
  elseif count == 3 then
    return function(x, y)
      local a, b, c = field(number, x, y)
      return a, b, c
    end
  end
  return function(x, y) return field(number, x, y) end
end

return {
  fx = fx,
  make_field = make_field,
  metatables = { curve = Curve, gradient = Gradient },
  bit = make_bit(),
  compose = make_compose(native, rgba),
  math = {
    random = random,
    noise = fx.noise,
    atan = function(y, x) return atan2(y, x or 1) end,
  },
  particle = { kill = native.kill, teleport = native.teleport, emit = emit_some, play = native.play, neighbors = native.neighbors },
  instance = {
    emit = emit_some, play = native.play, signal = native.signal, stop = native.stop,
    raycast = native.raycast, nearest = native.nearest,
  },
}
