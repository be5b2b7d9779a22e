-- Luau's own functions, as the compiler reads them. This file never runs in the VM, and has no upvalues: a global here
-- is the built-in of that name, or else one of the compiler's primitives. An error hands the particle to the VM, which
-- says what is wrong.

function next(t, key)
  local is_due = key == nil
  for k, v in pairs(t) do
    if is_due then return k, v end
    is_due = k == key
  end
  assert(is_due)
  return nil
end

function table.find(t, wanted, from)
  from = from or 1
  assert(from >= 1)
  for i, item in ipairs(t) do
    if i >= from and item == wanted then return i end
  end
  return nil
end

function table.pack(...)
  return { n = select("#", ...), ... }
end

function table.create(count, value)
  local list = {}
  assert(count >= 0)
  if value ~= nil then
    for i = 1, count do list[i] = value end
  end
  return list
end

-- bit32. `shift_left` and `shift_right` give 0 for a negative count.

function bit32.bnot(n)
  return bit32.bxor(n, 0xffffffff)
end

function bit32.btest(...)
  return bit32.band(...) ~= 0
end

function bit32.lshift(n, by)
  return bit32.bor(shift_left(n, by), shift_right(n, -by))
end

function bit32.rshift(n, by)
  return bit32.lshift(n, -by)
end

function bit32.arshift(n, by)
  local shifted = bit32.rshift(n, by)
  if by < 1 or shift_right(n, 31) == 0 then return shifted end
  return bit32.bor(shifted, bit32.bnot(shift_right(0xffffffff, by)))
end

function bit32.lrotate(n, by)
  by = bit32.band(by, 31)
  return bit32.bor(shift_left(n, by), shift_right(n, 32 - by))
end

function bit32.rrotate(n, by)
  return bit32.lrotate(n, -by)
end

function field_mask(first, width)
  first, width = math.modf(first), math.modf(width or 1)
  assert(first >= 0 and width > 0 and first + width <= 32)
  return shift_right(0xffffffff, 32 - width)
end

function bit32.extract(n, first, width)
  return bit32.band(shift_right(n, first), field_mask(first, width))
end

function bit32.replace(n, value, first, width)
  local mask = shift_left(field_mask(first, width), first)
  return bit32.bor(bit32.band(n, bit32.bnot(mask)), bit32.band(shift_left(value, first), mask))
end

function bit32.byteswap(n)
  return bit32.bor(bit32.band(bit32.lrotate(n, 8), 0x00ff00ff), bit32.band(bit32.rrotate(n, 8), 0xff00ff00))
end

function bit32.countlz(n)
  local length = 0
  for _, by in ipairs { 16, 8, 4, 2, 1 } do
    if shift_right(n, length + by) ~= 0 then length += by end
  end
  return 32 - length - shift_right(n, length)
end

function bit32.countrz(n)
  n = bit32.bor(n)
  return 32 - bit32.countlz(bit32.band(n - 1, bit32.bnot(n)))
end

-- vector. `as_vector` fails for anything else.

function vector.dot(a, b)
  a, b = as_vector(a), as_vector(b)
  return vector.create(a.x * b.x + a.y * b.y + a.z * b.z, 0).x
end

function vector.magnitude(v)
  return vector.create(math.sqrt(vector.dot(v, v)), 0).x
end

function vector.normalize(v)
  return v * (1 / vector.magnitude(v))
end

function vector.cross(a, b)
  a, b = as_vector(a), as_vector(b)
  return vector.create(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
end

function vector.angle(a, b, axis)
  local cross = vector.cross(a, b)
  local angle = math.atan2(vector.magnitude(cross), vector.dot(a, b))
  return if axis ~= nil and vector.dot(cross, axis) < 0 then -angle else angle
end

function each_part(apply, v)
  v = as_vector(v)
  return vector.create(apply(v.x), apply(v.y), apply(v.z))
end

function vector.floor(v)
  return each_part(math.floor, v)
end

function vector.ceil(v)
  return each_part(math.ceil, v)
end

function vector.abs(v)
  return each_part(math.abs, v)
end

function vector.sign(v)
  return each_part(math.sign, v)
end

function fold_parts(combine, result, ...)
  result = as_vector(result)
  for i = 1, select("#", ...) do
    local v = as_vector((select(i, ...)))
    result = vector.create(combine(result.x, v.x), combine(result.y, v.y), combine(result.z, v.z))
  end
  return result
end

function vector.min(...)
  return fold_parts(math.min, ...)
end

function vector.max(...)
  return fold_parts(math.max, ...)
end

function vector.clamp(v, low, high)
  v, low, high = as_vector(v), as_vector(low), as_vector(high)
  return vector.create(math.clamp(v.x, low.x, high.x), math.clamp(v.y, low.y, high.y), math.clamp(v.z, low.z, high.z))
end

function vector.lerp(a, b, t)
  a, b = as_vector(a), as_vector(b)
  return vector.create(math.lerp(a.x, b.x, t), math.lerp(a.y, b.y, t), math.lerp(a.z, b.z, t))
end
